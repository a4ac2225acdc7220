#ifndef SHOAL_LIB_PIPELINES_PLANNER_OVERBUDGET_H
#define SHOAL_LIB_PIPELINES_PLANNER_OVERBUDGET_H

#include "../Lowering.h"

namespace shoal {

/// Whether the file ties the step to one mesh.
bool hasFixedMesh(mlir::ModuleOp module);

struct Shortfall {
  const Trial &smallest;
  std::string description;
  int64_t budgetBytes = 0;
  bool isBudgetGiven = false, isAuto = false;
};

/// Emits the error for a step that no plan fits. `edit` prepares it for a trial on more ranks.
llvm::LogicalResult emitOverBudget(mlir::ModuleOp module, const PlanOptions &options,
                                   const runtime::Machine &machine, const Shortfall &shortfall,
                                   llvm::function_ref<void(mlir::func::FuncOp)> edit);

} // namespace shoal

#endif // SHOAL_LIB_PIPELINES_PLANNER_OVERBUDGET_H
