// In a reproducible run, a reduction over a parameter must not depend on how that is sharded. Ranks
// reduce whole rows, and then each of them reduces all the rows' totals.
#ifndef SHOAL_LIB_TRANSFORMS_CHUNKS_ROWSUMS_H
#define SHOAL_LIB_TRANSFORMS_CHUNKS_ROWSUMS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace shoal {

/// Whether the op reduces only trailing dimensions, of tensors that all have one shape.
bool reducesRows(mlir::Operation *op);

/// Cuts each reduction of a whole tensor that has no batch into those two steps.
void sumRowsFirst(mlir::func::FuncOp step);

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_CHUNKS_ROWSUMS_H
