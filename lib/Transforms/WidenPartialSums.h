#ifndef SHOAL_LIB_TRANSFORMS_WIDENPARTIALSUMS_H
#define SHOAL_LIB_TRANSFORMS_WIDENPARTIALSUMS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace shoal {

/// As the pass does, for partial sums over a model axis. Returns whether the step has changed.
bool widenPartialSums(mlir::func::FuncOp step, const llvm::DenseSet<mlir::Value> &sums);

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_WIDENPARTIALSUMS_H
