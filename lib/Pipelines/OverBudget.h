#ifndef SHOAL_LIB_PIPELINES_OVERBUDGET_H
#define SHOAL_LIB_PIPELINES_OVERBUDGET_H

#include "Lowering.h"

namespace shoal {

/// Emits the error for a step whose `smallest` plan, made with `options`, exceeds the budget.
/// `source` says where the budget came from.
llvm::LogicalResult emitOverBudget(mlir::ModuleOp module, const PlanOptions &options,
                                   const runtime::Machine &machine, const Trial &smallest,
                                   int64_t budgetBytes, llvm::StringRef source);

} // namespace shoal

#endif // SHOAL_LIB_PIPELINES_OVERBUDGET_H
