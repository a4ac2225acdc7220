// The pipeline from a step for one device to the step of one rank.
#ifndef SHOAL_PIPELINES_PARALLELIZE_H
#define SHOAL_PIPELINES_PARALLELIZE_H

#include "shoal/runtime/CompileOptions.h"

#include "mlir/Pass/PassManager.h"

namespace shoal {

std::unique_ptr<mlir::Pass> createFitMemoryPass(const PlanOptions &options = {});

/// Import, and all that does not depend on the ranks: state, batch and roles. JAX's sharding
/// constraints on the named axes of `mesh` become pins.
void buildAnalysisPipeline(mlir::OpPassManager &manager, const AnalysisOptions &options,
                           llvm::StringRef mesh = "");

/// Strategy, partition and schedule, with no regard to the budget.
void buildDistributionPipeline(mlir::OpPassManager &manager, const PlanOptions &options);

/// Analysis, `shoal-fit-memory` and distribution, as `--shoal-parallelize` runs them on a module.
void buildParallelizePipeline(mlir::OpPassManager &manager, const AnalysisOptions &analysis,
                              const PlanOptions &plan);

void registerParallelizePipelines();

} // namespace shoal

#endif // SHOAL_PIPELINES_PARALLELIZE_H
