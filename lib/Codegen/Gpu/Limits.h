// What one kernel can do by itself. The passes that prepare a step for a GPU rewrite the rest.
#ifndef SHOAL_LIB_CODEGEN_GPU_LIMITS_H
#define SHOAL_LIB_CODEGEN_GPU_LIMITS_H

#include "Support.h"
#include "shoal/Dialect/Prim/PrimOps.h"

namespace shoal::codegen::gpu {

/// About as many as keep a large GPU busy. They are constants, so that every GPU adds in the same
/// order.
constexpr int64_t enoughBlocks = 256;
constexpr int64_t enoughThreads = 1 << 16;

/// How much of a block's shared memory may hold rows or keys. The rest of the 48 KiB is for
/// partial results and alignment.
constexpr int64_t maxCachedBytes = 40 << 10;

/// Marks a scatter whose updates are [window, ...], with the windows that meet next to each other.
constexpr llvm::StringLiteral sortedAttrName = "kernel.sorted";

/// The dimensions of a scatter's updates.
struct UpdateDims {
  explicit UpdateDims(prim::ScatterOp op);

  /// For each window dimension in turn, the one of the inputs that it runs along.
  Shape inputDims;
  /// Those that number the windows.
  Shape batch;
  /// The window dimensions that no index shifts.
  Shape free;
  /// Updates that differ along an independent dimension never meet. The others apply in the
  /// row-major order of the dependent ones.
  Shape independent, dependent;
};

/// The sizes of some of a value's dimensions.
Shape sizesAlong(Value value, ArrayRef<int64_t> dims);

/// Whether the comparator reads this input.
bool isKey(prim::SortOp op, unsigned input);
/// The longest line that one block can sort: a power of two.
int64_t getSortCapacity(prim::SortOp op);

/// Whether the scan's steps may be grouped in any way.
bool isAssociative(prim::ScanOp op);

} // namespace shoal::codegen::gpu

#endif // SHOAL_LIB_CODEGEN_GPU_LIMITS_H
