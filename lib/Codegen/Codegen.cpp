#include "shoal/Codegen/Codegen.h"

#include "Budget/Fit.h"
#include "Cpu/Compile.h"
#include "Gpu/Compile.h"
#include "Schedule/Schedule.h"
#include "shoal/Codegen/Passes.h"

#include "mlir/Pass/PassRegistry.h"

namespace shoal::codegen {
#define GEN_PASS_REGISTRATION
#include "shoal/Codegen/Passes.h.inc"
} // namespace shoal::codegen

using namespace mlir;

void shoal::buildAttentionPipeline(OpPassManager &passes) {
  passes.addPass(codegen::createCleanUpPass());
  passes.addPass(codegen::createMatchAttentionPass());
  passes.addPass(codegen::createNarrowMasksPass());
  // The layers then share their masks again.
  passes.addPass(codegen::createCleanUpPass());
}

static void buildFusionPipeline(OpPassManager &passes, bool isForGpu) {
  using namespace shoal;
  // Each chunk adds to the weights' gradient in memory, which a GPU hides behind more rows.
  passes.addPass(isForGpu
                     ? codegen::createChunkRowsPass({.leastElements = 1 << 24, .leastRows = 2048})
                     : codegen::createChunkRowsPass());
  passes.addPass(codegen::createDecomposePass({.gathersSelected = isForGpu}));
  passes.addPass(codegen::createLowerAttentionPass());
  passes.addPass(codegen::createLowerContractionsPass({.isForGpu = isForGpu}));
  if (isForGpu)
    passes.addPass(codegen::createGpuLowerConvolutionsPass());
  passes.addPass(codegen::createLowerReductionsPass({.cutsBlocks = !isForGpu}));
  // Accumulation counts uses, so what the passes before it left unused has to go.
  passes.addPass(codegen::createCleanUpPass());
  if (isForGpu)
    passes.addPass(codegen::createGpuFoldEpiloguesPass());
  passes.addPass(codegen::createAccumulateInPlacePass());
  if (isForGpu)
    passes.addPass(codegen::createGpuSpreadPass());
  passes.addPass(codegen::createFusePass({.isForGpu = isForGpu}));
  passes.addPass(codegen::createFreeEarlyPass());
  if (isForGpu)
    passes.addPass(codegen::createGpuPlaceRowsPass());
}

void shoal::buildLoweringPipeline(OpPassManager &passes, bool isForGpu) {
  buildAttentionPipeline(passes);
  buildFusionPipeline(passes, isForGpu);
  if (isForGpu)
    passes.addPass(codegen::createGpuBundlePass());
}

void shoal::registerCodegenPasses() {
  codegen::registerCodegenPasses();
  PassPipelineRegistration<>("shoal-lower", "Take per-rank IR in core form to fused kernels",
                             [](OpPassManager &passes) { buildLoweringPipeline(passes); });
  PassPipelineRegistration<>("shoal-lower-for-gpu", "The same as shoal-lower, for a GPU",
                             [](OpPassManager &passes) { buildLoweringPipeline(passes, true); });
}

FailureOr<shoal::runtime::Program> shoal::generateProgram(ModuleOp module,
                                                          const runtime::Signature &signature,
                                                          const CodegenOptions &options) {
  bool isForGpu = llvm::is_contained(codegen::gpuTargets, options.target);
  FailureOr<codegen::CpuTarget> cpu =
      isForGpu ? codegen::CpuTarget()
               : codegen::CpuTarget::find(options.target, module.getContext());
  if (failed(cpu))
    return failure();
  if (!codegen::findStep(module))
    return emitError(module.getLoc(), "there is no function to compile");
  PassManager passes(module.getContext());
  // Verifying after every pass would take longer than the passes do.
  passes.enableVerifier(false);
  // A reproducible step has had its attention matched before the loops over chunks could hide any.
  if (codegen::keepsOrder(module))
    passes.addPass(codegen::createCleanUpPass());
  else
    buildAttentionPipeline(passes);
  buildFusionPipeline(passes, isForGpu);
  if (failed(passes.run(module)))
    return failure();
  FailureOr<codegen::Scheduled> fitted = codegen::fitBudget(module, signature, options, isForGpu);
  if (failed(fitted))
    return failure();
  runtime::Program &program = fitted->program;
  program.virtualShards = spmd::getVirtualShards(module);
  if (options.notes)
    *options.notes = std::move(fitted->notes);
  codegen::Kernels kernels(*fitted->module);
  if (options.emitCode &&
      failed(isForGpu ? codegen::compileForGpu(kernels.getPlans(), program)
                      : codegen::compileForCpu(kernels.getPlans(), *cpu, program)))
    return failure();
  return std::move(program);
}
