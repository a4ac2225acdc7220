#include "shoal/Pipelines/Registration.h"

#include "shoal/Codegen/KernelOps.h"
#include "shoal/Codegen/Passes.h"
#include "shoal/Dialect/Spmd/ShardingRule.h"
#include "shoal/Import/Import.h"
#include "shoal/Pipelines/Parallelize.h"
#include "shoal/Transforms/Passes.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"

void shoal::registerDialects(mlir::DialectRegistry &registry) {
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  registerImportDialects(registry);
  registry.insert<kernel::KernelDialect, spmd::SpmdDialect>();
  spmd::registerShardingRules(registry);
}

void shoal::registerPasses() {
  registerImportPasses();
  registerTransformPasses();
  registerParallelizePipelines();
  registerCodegenPasses();
}
