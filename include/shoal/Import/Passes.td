#ifndef SHOAL_IMPORT_PASSES_TD
#define SHOAL_IMPORT_PASSES_TD

include "mlir/Pass/PassBase.td"

class ImportPass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect",
    "::shoal::prim::PrimDialect"
  ];
}

def FunctionOption : Option<"function", "function", "std::string", "",
  "The step's function; by default `main`, or else the only public one">;

def ReadShardingsPass : Pass<"shoal-read-shardings", "::mlir::ModuleOp"> {
  let summary = "Turn JAX's sharding constraints into pins";
  let description = [{
    Expects StableHLO. A `sdy.sharding_constraint`, or an argument's `sdy.sharding`, pins each axis of
    the mesh that its own mesh has by the same name. Constraints on parts of an axis are ignored.

    {{example test/Import/read-shardings.mlir}}
  }];
  let dependentDialects = ["::shoal::spmd::SpmdDialect"];
  let options = [Option<"mesh", "mesh", "std::string", "", "The mesh, such as data=4,model=2">];
}

def ImportStableHloPass : ImportPass<"shoal-import-stablehlo"> {
  let summary = "Translate StableHLO and CHLO into upstream dialects and prim";
  let description = [{
    Keeps one function, with its calls inlined, and names it `main`. Flattens tuples, drops tokens
    and sharding annotations, and makes integers signless. Ops of other dialects are copied.

    Each op is checked before it is translated. Ops and types that have no translation are listed
    in one error. Partitioned IR is left alone.

    {{example test/Import/import-stablehlo.mlir}}
  }];
  let options = [FunctionOption];
}

def NormalizePass : ImportPass<"shoal-normalize"> {
  let summary = "Bring a function in upstream dialects into the core form";
  let description = [{
    Keeps one function, with its calls inlined, and names it `main`. Rewrites named `linalg` ops,
    arithmetic on tensors, the `tensor` ops and scalar arguments and carries into the core form.

    A `while` with a constant trip count becomes an `scf.for`, and counters become functions of its
    induction variable. Tiny loops of elementwise work are unrolled, so that they fuse. Carries that
    never change, and all that no result needs, are removed.

    Ops of other dialects pass through. Partitioned IR is left alone.

    {{example test/Import/normalize.mlir}}
  }];
  let options = [FunctionOption];
}

def SimplifyPass : ImportPass<"shoal-simplify"> {
  let summary = "Fold constants and data movement into the ops that use them";
  let description = [{
    Expects the core form. Folds splats, transposes and broadcasts into generics, and a transpose of
    a contraction or convolution into that op. Removes ops that change nothing. A gather or scatter
    at one index becomes a slice, and a window that covers every prefix becomes a scan. An iota in
    an index vector becomes a batching dimension, and a loop over chunks indexes a dimension of its own.

    It merges no equal values, since the batch analysis ties dimensions through shared ones, and it
    fuses no arithmetic. Partitioned IR is left alone.

    {{example test/Import/simplify.mlir}}
  }];
}

#endif // SHOAL_IMPORT_PASSES_TD
