// Which values of a step depend on which.
#ifndef SHOAL_ANALYSIS_DATAFLOW_H
#define SHOAL_ANALYSIS_DATAFLOW_H

#include "mlir/IR/Value.h"
#include "llvm/ADT/DenseSet.h"

namespace shoal {

/// Says whether a search may enter a value.
using ValueFilter = llvm::function_ref<bool(mlir::Value)>;

/// `roots` and all that they are computed from. Predicates of branches and loops do not count.
llvm::DenseSet<mlir::Value> findAncestors(llvm::ArrayRef<mlir::Value> roots,
                                          ValueFilter filter = nullptr);

/// `roots` and all that is computed from them.
llvm::DenseSet<mlir::Value> findDescendants(llvm::ArrayRef<mlir::Value> roots,
                                            ValueFilter filter = nullptr);

/// The values that `value` is directly computed from.
llvm::SmallVector<mlir::Value> getInputs(mlir::Value value);

} // namespace shoal

#endif // SHOAL_ANALYSIS_DATAFLOW_H
