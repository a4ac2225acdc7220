#ifndef SHOAL_CODEGEN_PASSES_TD
#define SHOAL_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

class CodegenPass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect", "::shoal::kernel::KernelDialect",
    "::shoal::prim::PrimDialect"
  ];
}

def CleanUpPass : CodegenPass<"codegen-clean-up"> {
  let summary = "Merge equal computations and drop unused ones";
  let description = [{
    Expects per-rank IR in core form. Tensors with no elements, and operands that a generic does not
    read, become `tensor.empty`; copies of a splat become splats. Unused collectives go. No two
    collectives merge, and no op moves.
  }];
}

def MatchAttentionPass : CodegenPass<"codegen-match-attention"> {
  let summary = "Turn attention that is written out into prim.attention and its gradient";
  let description = [{
    Expects per-rank IR in core form. It finds a softmax of a product that is scaled, masked or
    biased, and proves by algebra that each product which follows gives the output or a gradient. A
    query that sees no key keeps its equal weights. Attention stays as it is if anything else needs
    its weights, as dropout or a learned bias does.
  }];
  let options = [Option<"leastKeys", "least-keys", "int64_t", "64", "Of attention that is matched">];
}

def NarrowMasksPass : CodegenPass<"codegen-narrow-masks"> {
  let summary = "Take causal and window masks out of attention's bias";
  let description = [{
    Where a bias is 0 or -inf, its comparisons of positions become the op's `causal` and `window`.
    What remains has only the dimensions that it depends on, such as the batch and keys of padding.
  }];
}

def ChunkRowsPass : CodegenPass<"codegen-chunk-rows"> {
  let summary = "Run what surrounds a large product on some of its rows at a time";
  let description = [{
    Expects per-rank IR in core form. From a product with a large result, it follows all values that
    are as large, by the ops' sharding rules. If none of them has to be whole, the ops between them
    are repeated for up to eight chunks: sums over the rows accumulate, and other results are
    concatenated. So a loss head never holds all logits, and no product is computed twice.
  }];
  let options = [
    Option<"leastElements", "least-elements", "int64_t", "1 << 22", "Of the product's result">,
    Option<"leastRows", "least-rows", "int64_t", "512", "Of a chunk">
  ];
}

def DecomposePass : CodegenPass<"codegen-decompose"> {
  let summary = "Express the rarer ops through the common ones";
  let description = [{
    Windows and integer convolutions become generics, `spmd.local_slice` a slice, and a long
    concatenation a tree of short ones or, if it is large, a chain of `tensor.insert_slice`. Every branch becomes an `scf.index_switch` with
    cases 0, 1, .... A generic with no reduction ends with one result, an identity map for it, and
    no read of its output operand.
  }];
  let options = [Option<"gathersSelected", "gather-selected", "bool", "false",
                        "Decompose select_and_scatter without a scatter">];
}

def LowerAttentionPass : CodegenPass<"codegen-lower-attention"> {
  let summary = "Turn attention and its gradient into kernel.attention";
  let description = [{
    Transposes, reshapes and slices around it fold into strides, so heads are read where a projection
    left them, and written where the next reads. Three gradients that are concatenated are one result.
  }];
}

def LowerContractionsPass : CodegenPass<"codegen-lower-contractions"> {
  let summary = "Turn floating-point contractions into kernel.matmul";
  let description = [{
    Expects decomposed IR. Transposes, reshapes, broadcasts and slices before a contraction, and
    transposes and reshapes after it, fold into strides. An operand is copied only if no strides
    fit. Dot products and outer products stay generics.

    For a GPU the batch has one stride, so that one call does it all. Where tensor cores would meet
    rows that are not aligned to 16 bytes, a large product is padded with zeros, and cut back after.
  }];
  let options = [Option<"isForGpu", "gpu", "bool", "false", "Suit a GPU's library">];
}

def LowerReductionsPass : CodegenPass<"codegen-lower-reductions"> {
  let summary = "Turn simple reductions into an elementwise generic and kernel.reduce";
  let description = [{
    Expects decomposed IR. A long reduction with few results is cut into blocks of a fixed size, so
    that threads can share it and the answer does not depend on their number. Reductions that must
    keep their order, and small sliding windows, stay generics.
  }];
  let options = [Option<"cutsBlocks", "cut-blocks", "bool", "true", "Cut long reductions for a CPU">];
}

def AccumulateInPlacePass : CodegenPass<"codegen-accumulate-in-place"> {
  let summary = "Let a matmul or scatter add to the tensor that its result is added to";
  let description = [{
    `x + scatter_add(zeros, ...)` becomes `scatter_add(x, ...)`. `x + matmul` becomes a matmul with
    an addend, if `x` is in memory by then and has no other use.
  }];
}

def GpuLowerConvolutionsPass : CodegenPass<"codegen-gpu-lower-convolutions"> {
  let summary = "Turn convolutions into kernel.convolution_pass";
  let description = [{
    Expects decomposed IR. It recognizes the two gradients by their shape, so that tensors which
    have their channels last are not copied. Other layouts are transposed, channels are padded to 16
    bytes for tensor cores, and padding that removes elements is made explicit. More than three
    spatial dimensions stay as they are.
  }];
}

def GpuFoldEpiloguesPass : CodegenPass<"codegen-gpu-fold-epilogues"> {
  let summary = "Let a matmul add its bias, and write 16-bit floats";
  let description = [{
    Expects lowered contractions. It folds the rounding of a product to its operands' type, and the
    addition of a vector along n, if nothing else uses the product. It looks through reshapes,
    slices and transposes.
  }];
}

def GpuSpreadPass : CodegenPass<"codegen-gpu-spread"> {
  let summary = "Rewrite the ops that would keep few of a GPU's threads busy";
  let description = [{
    Expects lowered reductions. A long reduction, argmax or associative scan with few lines works on
    pieces first, and then on their totals; squared deviations down a column are taken from each
    piece's first element, so that they need not wait for the mean. A sort too long for one block sorts runs and merges them.
    A scatter whose windows may often meet sorts them by target and is marked `kernel.sorted`; the
    updates of each element keep their order. Only shapes decide, so results repeat bit for bit.
  }];
}

def FusePass : CodegenPass<"codegen-fuse"> {
  let summary = "Group computations into kernels, and outline each distinct kernel once";
  let description = [{
    Expects the output of the passes before it. A kernel is a private function in which each op that
    is computed once for all its users has `kernel.root`; any other op is computed wherever a root
    needs it. The step is left with calls, library ops, collectives, control flow and views. No
    kernel gathers roots from both sides of a barrier or loop. A root moves ahead of a library call
    only if that takes no more memory. For a GPU, sums down columns share the kernel that passes over
    their operand. A cheap activation is computed again for its late uses, if they read its source
    anyway.
  }];
  let options = [Option<"isForGpu", "gpu", "bool", "false", "Suit a GPU's kernels">];
}

def FreeEarlyPass : CodegenPass<"codegen-free-early"> {
  let summary = "Run a library call sooner if it frees much more than it makes";
  let description = [{
    Expects fused IR. A weight's gradient then lets go of its activation before the activation's own
    gradient needs room. No call moves past a collective or a barrier.
  }];
}

def GpuPlaceRowsPass : CodegenPass<"codegen-gpu-place-rows"> {
  let summary = "Give a kernel a buffer for each row that a block's shared memory cannot hold";
  let description = [{
    Expects fused IR. Such a value becomes one more result of its kernel, which nothing uses.
  }];
}

def GpuBundlePass : CodegenPass<"codegen-gpu-bundle"> {
  let summary = "Launch independent calls of one kernel together";
  let description = [{
    Expects fused IR. Calls with no library call or collective between them become one call of a
    function that holds them side by side. So one launch updates many tensors.
  }];
}

def PrintSchedulePass : CodegenPass<"codegen-print-schedule"> {
  let summary = "Print the arena's plan and the instructions of a fused step";
  let description = [{
    `shoal.state` on an argument names the result that replaces it. `@N` is an offset in the arena,
    and `#N` one in the constants.
  }];
}

def PrintCpuCodePass : CodegenPass<"codegen-print-cpu-code"> {
  let summary = "Print the LLVM IR of a fused step's kernels";
  let options = [Option<"target", "target", "std::string", [{"cpu"}], "The instruction set">];
}

def GpuPrintCodePass : CodegenPass<"codegen-gpu-print-code"> {
  let summary = "Print the grids and the PTX of a fused step's kernels";
  let options = [Option<"target", "target", "std::string", [{"sm_90"}], "The architecture">];
}

#endif // SHOAL_CODEGEN_PASSES_TD
