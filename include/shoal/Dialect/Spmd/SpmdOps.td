#ifndef SHOAL_DIALECT_SPMD_SPMDOPS_TD
#define SHOAL_DIALECT_SPMD_SPMDOPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "shoal/Dialect/Spmd/CollectiveInterface.td"
include "shoal/Dialect/Spmd/SpmdAttrs.td"

def Spmd_Bits : ConfinedAttr<I64Attr, [IntIsOneOf<[4, 8]>]>;

class Spmd_Op<string mnemonic, list<Trait> traits = []> : Op<Spmd_Dialect, mnemonic, traits> {
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// On whole tensors
//===----------------------------------------------------------------------===//

def Spmd_PinOp : Spmd_Op<"pin", [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "Ask for a value to have a layout";
  let description = [{
    The result has the given placement along each axis that is not `?`.

    ```mlir
    %y = spmd.pin %x <?, shard(1)> : tensor<8x4xf32>
    ```
  }];
  let arguments = (ins AnyStaticShapeTensor:$input, Spmd_LayoutAttr:$layout);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$input $layout attr-dict `:` type($input)";
}

def Spmd_RedistributeOp : Spmd_Op<"redistribute", [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "The same value in another layout";
  let description = [{
    Any layout can become any other. One that changes nothing folds away, and two in a row become
    one.

    ```mlir
    %y = spmd.redistribute %x from <partial(sum)> to <shard(0)> : tensor<8x4xf32>
    ```

    With `bits`, its sums and gathers are quantized, and the value is only nearly the same.

    Constraints: neither layout has a `?`; `from` is the input's layout, where the IR states one;
    only `f32`, `bf16` and `f16` are quantized.
  }];
  let arguments = (ins AnyStaticShapeTensor:$input, Spmd_LayoutAttr:$from, Spmd_LayoutAttr:$to,
                       OptionalAttr<Spmd_Bits>:$bits, UnitAttr:$feedback);
  let builders = [OpBuilder<(ins "::mlir::Value":$input, "LayoutAttr":$from, "LayoutAttr":$to), [{
    build($_builder, $_state, input, from, to, ::mlir::IntegerAttr(), ::mlir::UnitAttr());
  }]>];
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = [{
    $input `from` $from `to` $to (`bits` $bits^)? (`feedback` $feedback^)? attr-dict `:` type($input)
  }];
  let hasFolder = 1;
}

//===----------------------------------------------------------------------===//
// On one rank's shards
//===----------------------------------------------------------------------===//

def Spmd_RankIndexOp : Spmd_Op<"rank_index", [Pure]> {
  let summary = "This rank's number within its group";
  let description = [{
    ```mlir
    %i = spmd.rank_index over ["data"]
    ```

    Constraints, here and on every op with axes: they are axes of the mesh, in its order, and there
    is at least one.
  }];
  let arguments = (ins StrArrayAttr:$axes);
  let results = (outs Index:$result);
  let assemblyFormat = "`over` $axes attr-dict";
}

def Spmd_LocalSliceOp : Spmd_Op<"local_slice", [Pure, SameOperandsAndResultElementType]> {
  let summary = "Keep this rank's piece, with no communication";
  let description = [{
    Of `[1, 2, 3, 4]`, rank 0 keeps `[1, 2]` and rank 1 keeps `[3, 4]`. A slice of an all-reduce
    over the same axes becomes a reduce-scatter, and a slice of an all-gather becomes its input.

    Constraints: `dim` is in range; the input is the result with `dim` times the group size.
  }];
  let arguments = (ins AnyStaticShapeTensor:$input, StrArrayAttr:$axes, I64Attr:$dim);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = [{
    $input `over` $axes `dim` $dim attr-dict `:` type($input) `->` type($result)
  }];
  let hasCanonicalizeMethod = 1;
}

// The effect keeps collectives in order, and keeps CSE from merging the backward pass's gather of
// a weight into the forward pass's.
def Spmd_Network : Resource<"::shoal::spmd::Network">;

class Spmd_CollectiveOp<string mnemonic, dag attributes, string before, string after>
    : Spmd_Op<mnemonic, [Spmd_CollectiveOpInterface, MemoryEffects<[MemWrite<Spmd_Network>]>]> {
  let arguments = !con((ins Variadic<AnyStaticShapeTensor>:$inputs, StrArrayAttr:$axes),
                       attributes, (ins UnitAttr:$start));
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
  let assemblyFormat = "(`start` $start^)? " # before # " $inputs `over` $axes " # after #
                       " attr-dict `:` type($inputs) `->` type($results)";
  let hasCanonicalizeMethod = 1;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::canonicalize($cppClass op, ::mlir::PatternRewriter &rewriter) {
      return detail::canonicalizeCollective(op, rewriter);
    }
  }];
}

def Spmd_AllReduceOp : Spmd_CollectiveOp<"all_reduce",
    (ins Spmd_Reduction:$reduction), "$reduction", ""> {
  let summary = "Give every rank the reduction of all ranks' tensors";
  let description = [{
    With rank 0 holding `[1, 2]` and rank 1 holding `[3, 4]`, a sum gives both `[4, 6]`. 16-bit
    floats are combined in f32. `max` and `min` keep a NaN, and read integers as signed.

    Constraints: each result has its input's type; the reduction suits the element type (`avg` is
    for floats, `umax` and `umin` for integers, and `i1` takes only those two).
  }];
}

def Spmd_AllGatherOp : Spmd_CollectiveOp<"all_gather",
    (ins DenseI64ArrayAttr:$dims), "", "`dims` $dims"> {
  let summary = "Give every rank the concatenation of all ranks' pieces";
  let description = [{
    With rank 0 holding `[1, 2]` and rank 1 holding `[3, 4]`, both get `[1, 2, 3, 4]`.

    Constraints: `dims` has one dimension of each input; the result is the input with that dimension
    times the group size.
  }];
}

def Spmd_ReduceScatterOp : Spmd_CollectiveOp<"reduce_scatter",
    (ins Spmd_Reduction:$reduction, DenseI64ArrayAttr:$dims), "$reduction", "`dims` $dims"> {
  let summary = "Give each rank its piece of the reduction";
  let description = [{
    With rank 0 holding `[1, 2]` and rank 1 holding `[3, 4]`, a sum gives them `[4]` and `[6]`.

    Constraints: the reduction is as for `all_reduce`, and the shapes are those of `all_gather`
    reversed.
  }];
}

def Spmd_AllToAllOp : Spmd_CollectiveOp<"all_to_all",
    (ins DenseI64ArrayAttr:$dims), "", "`dims` $dims"> {
  let summary = "Send piece j of each rank to rank j";
  let description = [{
    With rank 0 holding `[1, 2]` and rank 1 holding `[3, 4]`, they get `[1, 3]` and `[2, 4]`.

    Constraints: each result has its input's type; the group size divides the dimension.
  }];
}

def Spmd_BroadcastOp : Spmd_CollectiveOp<"broadcast", (ins I64Attr:$root), "", "`root` $root"> {
  let summary = "Give every rank the root's tensor";
  let description = "Constraints: each result has its input's type; `root` is in the group.";
}

def Spmd_ReduceOp : Spmd_CollectiveOp<"reduce",
    (ins Spmd_Reduction:$reduction, I64Attr:$root), "$reduction", "`root` $root"> {
  let summary = "Give the root the reduction, and the other ranks zeros";
  let description = "Constraints: those of `all_reduce`; `root` is in the group.";
}

def Spmd_ScatterOp : Spmd_CollectiveOp<"scatter",
    (ins DenseI64ArrayAttr:$dims, I64Attr:$root), "", "`dims` $dims `root` $root"> {
  let summary = "Give each rank its piece of the root's tensor";
  let description = "Constraints: the shapes of `reduce_scatter`; `root` is in the group.";
}

def Spmd_GatherOp : Spmd_CollectiveOp<"gather",
    (ins DenseI64ArrayAttr:$dims, I64Attr:$root), "", "`dims` $dims `root` $root"> {
  let summary = "Give the root the concatenation of all pieces, and the other ranks zeros";
  let description = "Constraints: the shapes of `all_gather`; `root` is in the group.";
}

def Spmd_PermuteOp : Spmd_CollectiveOp<"permute",
    (ins DenseI64ArrayAttr:$sources), "", "`sources` $sources"> {
  let summary = "Give rank i the tensor of rank `sources[i]`, or zeros where that is -1";
  let description = [{
    Constraints: each result has its input's type; `sources` has one entry for each rank of the
    group, and names no rank twice.
  }];
}

class Spmd_QuantizedOp<string mnemonic, dag attributes, string format>
    : Spmd_Op<mnemonic, [SameOperandsAndResultElementType,
                         MemoryEffects<[MemWrite<Spmd_Network>]>]> {
  let arguments = !con((ins StaticShapeTensorOf<[F32, BF16, F16]>:$input, StrArrayAttr:$axes,
                            I64Attr:$dim, Spmd_Bits:$bits), attributes);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$input `over` $axes `dim` $dim `bits` $bits " # format #
                       " attr-dict `:` type($input) `->` type($result)";
}

def Spmd_QuantizedReduceScatterOp : Spmd_QuantizedOp<"quantized_reduce_scatter",
    (ins UnitAttr:$feedback), "(`feedback` $feedback^)?"> {
  let summary = "Give each rank nearly its piece of the sum, sending a few bits an element";
  let description = [{
    Ranks exchange quantized pieces along the last axis, which stands for a host, and add them up in
    f32; then they do the same along the other axes. With `feedback`, each hop adds to what it sends
    some of what it missed in earlier steps.

    Constraints: the shapes of `reduce_scatter`.
  }];
}

def Spmd_QuantizedAllGatherOp : Spmd_QuantizedOp<"quantized_all_gather", (ins), ""> {
  let summary = "Give every rank nearly the concatenation of all pieces, and all the same bits";
  let description = "Constraints: the shapes of `all_gather`.";
}

def Spmd_TreeReduceOp : Spmd_Op<"tree_reduce", [SameOperandsAndResultElementType,
                                                MemoryEffects<[MemWrite<Spmd_Network>]>]> {
  let summary = "Reduce aligned runs of a rank's chunks, each by a balanced tree";
  let description = [{
    The result has the total of each run along a new first dimension. A run is the largest power of
    two that divides the number of chunks: of 6 chunks, the totals are 0 + 1, 2 + 3 and 4 + 5.

    Constraints: the mesh has chunks; the result has an entry of the input's type for each run.
  }];
  let arguments = (ins AnyStaticShapeTensor:$input, Spmd_Reduction:$reduction);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$reduction $input attr-dict `:` type($input) `->` type($result)";
}

def Spmd_WaitOp : Spmd_Op<"wait", [MemoryEffects<[MemWrite<Spmd_Network>]>]> {
  let summary = "Complete a collective that was started";
  let description = [{
    ```mlir
    %pending = spmd.all_reduce start sum %x over ["data"] : tensor<4xf32> -> tensor<4xf32>
    %sum = spmd.wait %pending : tensor<4xf32> -> tensor<4xf32>
    ```

    Constraints: the operands are all the results, in order, of one started collective in the same
    block.
  }];
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$inputs);
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
  let assemblyFormat = "$inputs attr-dict `:` type($inputs) `->` type($results)";
}

#endif // SHOAL_DIALECT_SPMD_SPMDOPS_TD
