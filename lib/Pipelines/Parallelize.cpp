#include "shoal/Pipelines/Parallelize.h"

#include "shoal/Import/Import.h"
#include "shoal/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace shoal {

void buildAnalysisPipeline(OpPassManager &manager, const AnalysisOptions &options) {
  buildImportPipeline(manager, options.function);
  OpPassManager &step = manager.nest<func::FuncOp>();
  step.addPass(createInferStatePass({options.state, options.batchArguments}));
  step.addPass(createFindBatchPass({options.batchArguments}));
  step.addPass(createWidenPartialSumsPass());
  step.addPass(createAssignRolesPass());
}

void buildDistributionPipeline(OpPassManager &manager, const PlanOptions &options) {
  // Upstream rewrites drop attributes that they do not know, so none may run before partitioning.
  manager.addPass(createSelectStrategyPass(
      {options.ranks, options.mesh, options.strategy, options.secondaryShards}));
  OpPassManager &step = manager.nest<func::FuncOp>();
  step.addPass(createPropagatePlacementsPass());
  step.addPass(createAdvanceUpdatesPass());
  step.addPass(createQuantizePass({options.quantize, options.errorFeedback}));
  step.addPass(createPartitionPass());
  step.addPass(createExpandQuantizationPass({options.feedbackDecay, options.feedbackReset}));
  step.addPass(createScheduleCollectivesPass({options.bucketBytes, options.overlap}));
}

void buildParallelizePipeline(OpPassManager &manager, const AnalysisOptions &analysis,
                              const PlanOptions &plan) {
  buildAnalysisPipeline(manager, analysis);
  manager.addPass(createFitMemoryPass(plan));
  buildDistributionPipeline(manager, plan);
}

namespace {
struct TextualOptions : PassPipelineOptions<TextualOptions> {
  using Help = llvm::cl::desc;
  Option<std::string> function{*this, "function", Help("The step's name; by default, main")};
  Option<std::string> ranks{*this, "ranks", Help("The number of ranks")};
  Option<std::string> mesh{*this, "mesh", Help("The mesh's shape, such as 2x4")};
  Option<std::string> strategy{*this, "strategy", Help("How state is placed")};
  Option<std::string> batchArguments{*this, "batch-args", Help("argument:dimension,...")};
  Option<std::string> state{*this, "state", Help("argument:result,... or none")};
  Option<int64_t> bucketBytes{*this, "bucket-bytes", Help("The size at which a bucket closes")};
  Option<bool> overlap{*this, "overlap", Help("Split collectives into start and wait"),
                       llvm::cl::init(true)};
  Option<std::string> memoryBudget{*this, "memory-budget", Help("The most that a rank may use")};
  Option<std::string> machine{*this, "machine", Help("The profile that predicts times")};
  Option<std::string> target{*this, "target", Help("What the step will be compiled for"),
                             llvm::cl::init("cpu")};
  Option<bool> secondaryShards{*this, "secondary-shards", Help("Gather weights within a host")};
  Option<std::string> quantize{*this, "quantize", Help("gradients=int4|int8,weights=int8")};
  Option<bool> errorFeedback{*this, "error-feedback", Help("Feed gradients' errors back")};
  Option<double> feedbackDecay{*this, "feedback-decay", Help("The share of an error that is kept"),
                               llvm::cl::init(PlanOptions().feedbackDecay)};
  Option<int64_t> feedbackReset{*this, "feedback-reset", Help("The steps between resets"),
                                llvm::cl::init(PlanOptions().feedbackReset)};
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
        buildParallelizePipeline(manager, {text.function, text.batchArguments, text.state},
                                 {text.ranks, text.mesh, text.strategy, text.bucketBytes,
                                  text.overlap, text.memoryBudget, text.machine, text.target,
                                  text.secondaryShards, text.quantize, text.errorFeedback,
                                  text.feedbackDecay, text.feedbackReset});
      });
}

} // namespace shoal
