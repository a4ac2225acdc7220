// The pipeline from a step for one device to the step of one rank.
#ifndef SHOAL_PIPELINES_PARALLELIZE_H
#define SHOAL_PIPELINES_PARALLELIZE_H

#include "mlir/Pass/PassManager.h"

namespace shoal {

/// Each is spelt as on the command line. What is empty is left to the file, or inferred.
struct ParallelizeOptions {
  std::string function;
  std::string ranks;
  std::string mesh;
  std::string strategy;
  std::string batchArguments;
  std::string state;
  int64_t bucketBytes = 0;
  bool overlap = true;
};

/// Import, and all that does not depend on the ranks: state, batch and roles.
void buildAnalysisPipeline(mlir::OpPassManager &manager, const ParallelizeOptions &options);

/// The rest: strategy, partition and schedule.
void buildDistributionPipeline(mlir::OpPassManager &manager, const ParallelizeOptions &options);

/// Both, as `--shoal-parallelize` runs them on a module.
void buildParallelizePipeline(mlir::OpPassManager &manager, const ParallelizeOptions &options);

void registerParallelizePipelines();

} // namespace shoal

#endif // SHOAL_PIPELINES_PARALLELIZE_H
