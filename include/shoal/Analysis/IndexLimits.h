#ifndef SHOAL_ANALYSIS_INDEXLIMITS_H
#define SHOAL_ANALYSIS_INDEXLIMITS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace shoal {

/// For each integer value from which a gather's or scatter's indices are computed, the length of
/// the shortest dimension that they index. Made-up inputs stay below it.
llvm::DenseMap<mlir::Value, int64_t> findIndexLimits(mlir::func::FuncOp step);

} // namespace shoal

#endif // SHOAL_ANALYSIS_INDEXLIMITS_H
