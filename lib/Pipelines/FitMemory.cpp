#include "Planner/Search.h"
#include "TextualOptions.h"
#include "shoal/Codegen/Passes.h"

using namespace mlir;

namespace shoal {
#define GEN_PASS_DEF_FITMEMORYPASS
#include "shoal/Pipelines/Passes.h.inc"

namespace {

struct FitMemoryPass : impl::FitMemoryPassBase<FitMemoryPass> {
  FitMemoryPass() = default;
  /// A pass manager copies the options' values by itself.
  FitMemoryPass(const FitMemoryPass &other) : FitMemoryPassBase(other) {}

  /// The trials run all later stages.
  void getDependentDialects(DialectRegistry &registry) const override {
    OpPassManager later(ModuleOp::getOperationName());
    buildDistributionPipeline(later, {});
    buildLoweringPipeline(later);
    later.getDependentDialects(registry);
  }

  void runOnOperation() override {
    const FitMemoryPass &text = *this;
    if (failed(choosePlan(getOperation(), {SHOAL_PLAN_OPTIONS(SHOAL_READ_OPTION)})))
      signalPassFailure();
  }

  SHOAL_PLAN_OPTIONS(SHOAL_TEXTUAL_OPTION)
};

} // namespace

std::unique_ptr<Pass> createFitMemoryPass(const PlanOptions &options) {
  auto pass = std::make_unique<FitMemoryPass>();
#define SHOAL_SET_OPTION(Type, member, ...) pass->member = options.member;
  SHOAL_PLAN_OPTIONS(SHOAL_SET_OPTION)
#undef SHOAL_SET_OPTION
  return pass;
}

} // namespace shoal
