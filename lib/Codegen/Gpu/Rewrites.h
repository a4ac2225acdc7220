// Rewrites into ops that enough threads can share. Blocks of one launch cannot wait for each other,
// so whatever needs that becomes several kernels.
#ifndef SHOAL_LIB_CODEGEN_GPU_REWRITES_H
#define SHOAL_LIB_CODEGEN_GPU_REWRITES_H

#include "Rewrite/Rewriting.h"

namespace shoal::codegen::gpu {

/// The number and length of the rows of each of a step's reductions along rows.
using RowShapes = DenseSet<std::pair<int64_t, int64_t>>;

/// Reduces pieces of a long line, and then their totals.
void splitReduction(kernel::ReduceOp op, const RowShapes &rows);

/// Sorts pieces of a line that no block can hold, and merges them.
void splitSort(prim::SortOp op);

/// Scans pieces of a long line, and then their totals.
void splitScan(prim::ScanOp op);

/// Cuts a long fold with few results into pieces, if it only selects and is associative.
void splitSelection(linalg::GenericOp op);

/// Where many windows may meet, sorts them by their targets.
void sortScatter(prim::ScatterOp op);

/// A value's shape as outer x length x inner, around one dimension.
Shape getLineShape(Value value, int64_t dim);

/// Of an outer x length x inner value, `count` elements of each line from `first` on.
Value sliceLines(TensorBuilder &rewriter, Value input, int64_t first, int64_t count);
Value padLines(TensorBuilder &rewriter, Value input, TypedAttr filler, int64_t low, int64_t high);

} // namespace shoal::codegen::gpu

#endif // SHOAL_LIB_CODEGEN_GPU_REWRITES_H
