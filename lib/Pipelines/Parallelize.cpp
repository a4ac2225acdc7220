#include "shoal/Pipelines/Parallelize.h"

#include "TextualOptions.h"
#include "shoal/Codegen/Passes.h"
#include "shoal/Import/Import.h"
#include "shoal/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace shoal {

void buildAnalysisPipeline(OpPassManager &manager, const AnalysisOptions &options, StringRef mesh) {
  if (mesh.contains('='))
    manager.addPass(createReadShardingsPass({mesh.str()}));
  buildImportPipeline(manager, options.function);
  OpPassManager &step = manager.nest<func::FuncOp>();
  step.addPass(createInferStatePass({options.state, options.batchArguments}));
  step.addPass(createFindBatchPass({options.batchArguments}));
  step.addPass(createWidenPartialSumsPass());
  step.addPass(createAssignRolesPass());
}

void buildDistributionPipeline(OpPassManager &manager, const PlanOptions &options) {
  bool isReproducible = !options.reproducible.empty() && options.reproducible != "0";
  // Upstream rewrites drop attributes that they do not know, so none may run before partitioning.
  manager.addPass(createSelectStrategyPass(
      {options.ranks, options.mesh, options.strategy, options.secondaryShards, isReproducible}));
  manager.addPass(createCutChunksPass({options.microBatches, options.reproducible}));
  OpPassManager &whole = manager.nest<func::FuncOp>();
  whole.addPass(createPropagatePlacementsPass());
  whole.addPass(createAdvanceUpdatesPass());
  whole.addPass(createQuantizePass({options.quantize, options.errorFeedback}));
  whole.addPass(createPartitionPass());
  // Whether attention is found must not depend on where the loops over chunks end.
  if (isReproducible)
    buildAttentionPipeline(manager);
  manager.addPass(createSerializeChunksPass());
  OpPassManager &step = manager.nest<func::FuncOp>();
  step.addPass(createExpandQuantizationPass({options.feedbackDecay, options.feedbackReset}));
  step.addPass(createScheduleCollectivesPass({options.bucketBytes, options.overlap}));
}

void buildParallelizePipeline(OpPassManager &manager, const AnalysisOptions &analysis,
                              const PlanOptions &plan) {
  buildAnalysisPipeline(manager, analysis, plan.mesh);
  manager.addPass(createFitMemoryPass(plan));
  buildDistributionPipeline(manager, plan);
}

namespace {
struct TextualOptions : PassPipelineOptions<TextualOptions> {
  SHOAL_ANALYSIS_OPTIONS(SHOAL_TEXTUAL_OPTION)
  SHOAL_PLAN_OPTIONS(SHOAL_TEXTUAL_OPTION)
};
} // namespace

void registerParallelizePipelines() {
  registerPass([] { return createFitMemoryPass(); });
  PassPipelineRegistration<>("shoal-import", "Bring StableHLO or upstream dialects into core form",
                             [](OpPassManager &manager) { buildImportPipeline(manager); });
  PassPipelineRegistration<>("shoal-analyze", "Import a step, and find its state, batch and roles",
                             [](OpPassManager &manager) { buildAnalysisPipeline(manager, {}); });
  PassPipelineRegistration<TextualOptions>(
      "shoal-parallelize", "Turn a training step for one device into the step of one rank",
      [](OpPassManager &manager, const TextualOptions &text) {
        buildParallelizePipeline(manager, {SHOAL_ANALYSIS_OPTIONS(SHOAL_READ_OPTION)},
                                 {SHOAL_PLAN_OPTIONS(SHOAL_READ_OPTION)});
      });
}

} // namespace shoal
