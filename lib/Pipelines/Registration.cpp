#include "shoal/Pipelines/Registration.h"

#include "shoal/Dialect/Prim/PrimOps.h"
#include "shoal/Dialect/Spmd/ShardingRule.h"
#include "shoal/Transforms/Passes.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"

void shoal::registerDialects(mlir::DialectRegistry &registry) {
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  registry.insert<prim::PrimDialect, spmd::SpmdDialect>();
  spmd::registerShardingRules(registry);
}

void shoal::registerPasses() {
  registerTransformPasses();
}
