#ifndef SHOAL_LIB_PIPELINES_PLANNER_SEARCH_H
#define SHOAL_LIB_PIPELINES_PLANNER_SEARCH_H

#include "../Lowering.h"

namespace shoal {

/// Does what `shoal-fit-memory` does, and tells `report` of the plans that it has tried.
llvm::LogicalResult choosePlan(mlir::ModuleOp module, const PlanOptions &options,
                               Report *report = nullptr);

} // namespace shoal

#endif // SHOAL_LIB_PIPELINES_PLANNER_SEARCH_H
