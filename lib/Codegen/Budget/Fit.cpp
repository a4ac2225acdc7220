// Eviction knows nothing of gaps in the arena, so its limit is tuned against exact plans.
#include "Budget/Fit.h"

#include "Budget/Repeating.h"
#include "Schedule/Schedule.h"
#include "shoal/Codegen/Passes.h"
#include "shoal/Dialect/Prim/PrimOps.h"
#include "shoal/runtime/Plan.h"
#include "shoal/runtime/Prediction.h"

namespace shoal::codegen {
namespace {

/// No one rule wins on every step.
constexpr EvictionRule repeatingRules[] = {
    {true, true, 0.25, 8}, {true, true, 1, 64}, {true, true, 0, 2}};
constexpr EvictionRule keepingRules[] = {{true, false, 1, 8}};

class Fitter {
public:
  Fitter(ModuleOp module, const runtime::Signature &signature, const CodegenOptions &options,
         bool isForGpu)
      : module(module), signature(signature), options(options), isForGpu(isForGpu) {}

  FailureOr<Scheduled> run() {
    FailureOr<Scheduled> first = finish(module.clone(), {});
    if (failed(first))
      return failure();
    best = std::move(*first);
    best.notes.plain = plain = best.figures;
    if (!options.budget)
      return std::move(best);
    budgetBytes = options.budget->sizeBytes;
    if (bool fits = plain.peakBytes <= budgetBytes;
        options.budget->wantsCurve || (fits ? gathersTwice() : options.budget->mayRecompute)) {
      // Fusion is over, so they have nothing left to keep apart.
      module.walk([](prim::BarrierOp barrier) {
        barrier.replaceAllUsesWith(barrier.getInputs());
        barrier.erase();
      });
      timeline = buildTimeline(findStep(module), signature, options.machine, isForGpu);
      plainLimitBytes = planRepeats(timeline, INT64_MAX, {}).peakBytes;
      if (fits || options.budget->mayRecompute)
        tune(fits ? ArrayRef(keepingRules) : ArrayRef(repeatingRules));
      if (best.figures.peakBytes > budgetBytes && options.budget->findsLeast &&
          options.budget->mayRecompute)
        findLeast();
      if (options.budget->wantsCurve)
        traceCurve();
    }
    best.notes.plain = plain;
    best.notes.curve = std::move(curve);
    best.program.recomputedFlops = std::max<int64_t>(0, best.figures.flops - plain.flops);
    return std::move(best);
  }

private:
  bool gathersTwice() {
    int64_t gathers = 0;
    walkStep(module, [&](Operation *op) {
      gathers += isa<spmd::AllGatherOp>(op) ? op->getNumResults() : 0;
    });
    return gathers > 1;
  }

  FailureOr<Scheduled> finish(OwningOpRef<ModuleOp> copy, std::vector<WeightNote> weights) const {
    PassManager passes(copy->getContext());
    passes.enableVerifier(false);
    if (isForGpu)
      passes.addPass(createGpuBundlePass());
    if (failed(passes.run(*copy)))
      return failure();
    ProgramNotes notes;
    notes.weights = std::move(weights);
    FailureOr<runtime::Program> program =
        schedule(findStep(*copy), Kernels(*copy), signature, isForGpu, &notes.buffers);
    if (failed(program))
      return failure();
    program->target = isForGpu ? options.target : "cpu";
    runtime::Plan plan = runtime::computePlan(*program);
    PlanFigures figures{plan.peakBytes, plan.matmulFlops,
                        runtime::predict(*program, options.machine).seconds};
    return Scheduled{std::move(copy), std::move(*program), std::move(notes), figures};
  }

  Repeats plan(int64_t limitBytes, ArrayRef<EvictionRule> rules) const {
    auto plans = llvm::map_to_vector<0>(
        rules, [&](const EvictionRule &rule) { return planRepeats(timeline, limitBytes, rule); });
    return std::move(*llvm::min_element(plans, [&](const Repeats &a, const Repeats &b) {
      return std::pair(std::max(a.peakBytes, limitBytes), a.seconds) <
             std::pair(std::max(b.peakBytes, limitBytes), b.seconds);
    }));
  }

  /// A copy of the module has the same timeline. What the plain step passed, it cannot fail.
  Scheduled build(const Repeats &repeats) {
    OwningOpRef<ModuleOp> copy = module.clone();
    std::vector<WeightNote> weights(signature.arguments.size());
    applyRepeats(buildTimeline(findStep(*copy), signature, options.machine, isForGpu), repeats,
                 weights);
    return std::move(*finish(std::move(copy), std::move(weights)));
  }

  PlanFigures attempt(const Repeats &repeats, bool mustFit = false) {
    Scheduled scheduled = build(repeats);
    PlanFigures figures = scheduled.figures;
    auto getCost = [&](const PlanFigures &each) {
      return std::pair(std::max(each.peakBytes, budgetBytes), each.seconds);
    };
    if (getCost(figures) <= getCost(best.figures) && (!mustFit || figures.peakBytes <= budgetBytes))
      best = std::move(scheduled);
    return figures;
  }

  void tune(ArrayRef<EvictionRule> rules) {
    constexpr int maxAttempts = 8;
    int64_t limitBytes = plainLimitBytes + (budgetBytes - plain.peakBytes);
    int64_t low = 0, high = INT64_MAX;
    bool hasFitted = false;
    for (int count = 0; count < maxAttempts && limitBytes > low && limitBytes < high; ++count) {
      Repeats repeats = plan(limitBytes, rules);
      if (repeats.seconds == 0 && repeats.peakBytes == plainLimitBytes)
        return;
      // A miss here must not pass for the least, since another budget would not lead to it.
      PlanFigures figures = attempt(repeats, /*mustFit=*/options.budget->findsLeast);
      int64_t spareBytes = budgetBytes - figures.peakBytes;
      if (spareBytes >= 0) {
        bool isCheap = rules.front().mayRepeat && figures.seconds < 1.005 * plain.seconds;
        if (std::exchange(hasFitted, true) || isCheap || 32 * spareBytes < repeats.peakBytes ||
            limitBytes - repeats.peakBytes > spareBytes / 2)
          return;
        low = limitBytes;
        limitBytes = low + std::min(spareBytes, (high - low) / 2);
      } else if (hasFitted || repeats.peakBytes > limitBytes) {
        return;
      } else {
        high = limitBytes;
        limitBytes = repeats.peakBytes + spareBytes - count * repeats.peakBytes / 64;
      }
    }
  }

  /// It does not depend on the budget, so the least that it reports will fit when given as one.
  void findLeast() {
    constexpr int rounds = 7;
    for (int64_t low = 0, high = plainLimitBytes, round = 0; round < rounds; ++round) {
      int64_t middle = (low + high) / 2;
      Repeats repeats = plan(middle, repeatingRules);
      if (repeats.peakBytes > middle)
        low = middle;
      if (repeats.peakBytes >= high)
        continue;
      high = repeats.peakBytes;
      attempt(repeats);
    }
  }

  void traceCurve() {
    constexpr int points = 8;
    curve = {plain};
    for (int point = points - 1; point > 0 && options.budget->mayRecompute; --point) {
      Repeats repeats = plan(plainLimitBytes / points * point, repeatingRules);
      if (repeats.peakBytes > plainLimitBytes / points * point)
        break;
      curve.push_back(build(repeats).figures);
    }
    curve.push_back(best.figures);
    llvm::sort(curve, [](auto &a, auto &b) { return a.peakBytes < b.peakBytes; });
  }

  ModuleOp module;
  const runtime::Signature &signature;
  const CodegenOptions &options;
  bool isForGpu;
  int64_t budgetBytes = 0;
  Scheduled best;
  /// Of the step as it is: its exact figures, and its peak as eviction counts it.
  PlanFigures plain;
  int64_t plainLimitBytes = 0;
  Timeline timeline;
  std::vector<PlanFigures> curve;
};

} // namespace

FailureOr<Scheduled> fitBudget(ModuleOp module, const runtime::Signature &signature,
                               const CodegenOptions &options, bool isForGpu) {
  return Fitter(module, signature, options, isForGpu).run();
}

} // namespace shoal::codegen
