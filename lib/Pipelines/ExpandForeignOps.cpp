#include "Lowering.h"
#include "shoal/Dialect/Spmd/ExpansionInterface.h"

using namespace mlir;

LogicalResult shoal::expandForeignOps(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    Dialect *dialect = op->getDialect();
    auto *expansion =
        dialect ? dialect->getRegisteredInterface<spmd::ExpansionInterface>() : nullptr;
    if (!expansion)
      return success();
    rewriter.setInsertionPoint(op);
    if (failed(expansion->expand(op, rewriter)))
      return op->emitOpError("was not expanded by its dialect");
    return success();
  });
  return failure(result.wasInterrupted());
}
