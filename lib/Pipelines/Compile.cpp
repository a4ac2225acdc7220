#include "shoal/Pipelines/Compile.h"

#include "Lowering.h"
#include "shoal/Analysis/Step.h"
#include "shoal/runtime/ProgramFile.h"

using namespace mlir;

FailureOr<std::string> shoal::compileProgram(ModuleOp module, StringRef target) {
  if (llvm::none_of(module.getOps<func::FuncOp>(), isPartitioned))
    return emitError(module.getLoc(), "the step is not partitioned; run shoal-parallelize first");
  PlanOptions options;
  options.target = target;
  OwningOpRef<ModuleOp> copy = module.clone();
  FailureOr<LoweredStep> lowered = lowerStep(*copy, options);
  if (failed(lowered))
    return failure();
  return runtime::encodeProgram(lowered->program);
}
