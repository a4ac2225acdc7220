// The pipeline from a step for one device to the step of one rank.
#ifndef SHOAL_PIPELINES_PARALLELIZE_H
#define SHOAL_PIPELINES_PARALLELIZE_H

#include "mlir/Pass/PassManager.h"

namespace shoal {

#define GEN_PASS_DECL
#include "shoal/Pipelines/Passes.h.inc"

/// Each is spelt as on the command line. What is empty is left to the file, or inferred.
struct AnalysisOptions {
  std::string function;
  std::string batchArguments;
  std::string state;
};

/// Ranks, mesh, strategy, buckets, budget, machine, target and quantization.
using PlanOptions = FitMemoryPassOptions;

/// Import, and all that does not depend on the ranks: state, batch and roles.
void buildAnalysisPipeline(mlir::OpPassManager &manager, const AnalysisOptions &options);

/// Strategy, partition and schedule, with no regard to the budget.
void buildDistributionPipeline(mlir::OpPassManager &manager, const PlanOptions &options);

/// Analysis, `shoal-fit-memory` and distribution, as `--shoal-parallelize` runs them on a module.
void buildParallelizePipeline(mlir::OpPassManager &manager, const AnalysisOptions &analysis,
                              const PlanOptions &plan);

void registerParallelizePipelines();

} // namespace shoal

#endif // SHOAL_PIPELINES_PARALLELIZE_H
