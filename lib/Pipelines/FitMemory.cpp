#include "OverBudget.h"

#include "shoal/Analysis/Carries.h"
#include "shoal/Analysis/StateGroups.h"
#include "shoal/Codegen/Passes.h"
#include "shoal/Transforms/Strategy.h"
#include "shoal/runtime/Units.h"

using namespace mlir;

namespace shoal {
#define GEN_PASS_DEF_FITMEMORYPASS
#include "shoal/Pipelines/Passes.h.inc"

namespace {

/// What a candidate plan does with one group of state.
struct Choice {
  Strategy strategy = Strategy::Fsdp;
  bool staysGathered = false;
  StringRef reason = "";
};
using Choices = std::vector<Choice>;

bool shardsWeights(Strategy strategy) {
  return strategy == Strategy::Fsdp || strategy == Strategy::Hsdp || strategy == Strategy::Default;
}

/// Tries candidates, the leanest first, and remembers the fastest that fits.
class Search {
public:
  Search(ModuleOp module, func::FuncOp step, PlanOptions options, runtime::Machine machine,
         std::optional<int64_t> budgetBytes)
      : module(module), step(step), options(std::move(options)), machine(std::move(machine)),
        budgetBytes(budgetBytes), hasGivenBudget(budgetBytes.has_value()),
        groups(findStateGroups(step)) {}

  LogicalResult fit(Strategy strategy) {
    if (failed(tryKeeping(uniform(strategy))))
      return failure();
    return finish(strategy, /*recordsStrategies=*/false);
  }

  LogicalResult chooseFreely() {
    if (failed(tryKeeping(uniform(Strategy::Fsdp))))
      return failure();
    SmallVector<Choices> others;
    if (ranks > 1) {
      others = {uniform(Strategy::Ddp), uniform(Strategy::Zero1)};
      for (Strategy strategy : {Strategy::Zero1, Strategy::Fsdp})
        if (Choices mixed = replicateSmall(strategy); isWorthATrial(mixed))
          others.push_back(std::move(mixed));
      if (!dividesEvenly())
        others.push_back(uniform(Strategy::Default));
      if (StringRef(options.mesh).contains_insensitive('x') || spmd::getMesh(module))
        others.push_back(uniform(Strategy::Hsdp));
    }
    for (const Choices &choices : others)
      if (getResidentBytes(choices) <= *budgetBytes && failed(tryKeeping(choices)))
        return failure();
    return finish(Strategy::Fsdp, /*recordsStrategies=*/true);
  }

private:
  int64_t getBytes(const StateGroup &group, bool weightsOnly) {
    int64_t bytes = 0;
    for (unsigned argument : group.arguments)
      if (!weightsOnly || isWeight(getRole(step.getArgument(argument))))
        bytes += getSizeBytes(step.getArgument(argument));
    return bytes;
  }

  /// Each group that a mixture keeps whole saves at most a launch, and a trial takes a while.
  bool isWorthATrial(const Choices &mixed) const {
    auto whole =
        llvm::count_if(mixed, [](Choice choice) { return choice.strategy == Strategy::Ddp; });
    return whole < std::ssize(mixed) &&
           static_cast<double>(whole) * machine.launchSeconds > 1e-3 * fastestSeconds;
  }

  /// Whether every weight has a dimension that the ranks divide, so that `default` is `fsdp`.
  bool dividesEvenly() {
    return llvm::all_of(step.getArguments(), [&](Value argument) {
      return !isWeight(getRole(argument)) || getShape(argument).empty() ||
             llvm::any_of(getShape(argument), [&](int64_t size) { return size % ranks == 0; });
    });
  }

  /// A floor for the peak, from what every rank holds whole. Pins could lower it.
  int64_t getResidentBytes(const Choices &choices) {
    int64_t bytes = 0;
    for (auto [group, choice] : llvm::zip(groups, choices))
      if (!shardsWeights(choice.strategy) && llvm::none_of(group.arguments, [&](unsigned argument) {
            return step.getArgAttr(argument, spmd::placementAttrName) ||
                   step.getArgAttr(argument, strategyAttrName);
          }))
        bytes += getBytes(group, /*weightsOnly=*/choice.strategy != Strategy::Ddp);
    return bytes;
  }

  Choices uniform(Strategy strategy) const {
    StringRef reason = strategy == Strategy::Ddp ? "keeping all state whole is fastest" : "";
    return Choices(groups.size(), {strategy, false, reason});
  }

  /// Replicates each group whose update is so quick that sharing it out saves less time than
  /// gathering one more tensor takes.
  Choices replicateSmall(Strategy strategy) {
    Choices choices = uniform(strategy);
    for (auto [group, choice] : llvm::zip(groups, choices)) {
      double updateSeconds = 2.0 * getBytes(group, false) / machine.memoryBytesPerSecond;
      if (updateSeconds * (ranks - 1) / ranks < machine.launchSeconds)
        choice = {Strategy::Ddp, false, "too small for sharding to save time"};
    }
    return choices;
  }

  /// Tries the choices as they are, and then with as many weights kept gathered as there is room.
  LogicalResult tryKeeping(Choices choices) {
    constexpr int maxAttempts = 4;
    FailureOr<runtime::Plan> lean = attempt(choices);
    if (failed(lean))
      return failure();
    // A kept weight raises the peak by about its size, or not at all if it is alive there anyway.
    int64_t room = *budgetBytes - lean->peakBytes, keptBefore = 0, sentBefore = lean->sentBytes;
    for (int count = 0; count < maxAttempts && ranks > 1; ++count) {
      int64_t kept = keep(choices, room);
      if (kept == keptBefore || kept == 0)
        break;
      FailureOr<runtime::Plan> plan = attempt(choices);
      if (failed(plan))
        return failure();
      if (plan->sentBytes == std::exchange(sentBefore, plan->sentBytes))
        break;
      keptBefore = kept;
      room = kept + *budgetBytes - plan->peakBytes;
    }
    return success();
  }

  /// Prefers large weights, since each saves a gather. Returns the bytes kept.
  int64_t keep(Choices &choices, int64_t room) {
    SmallVector<std::pair<int64_t, size_t>> sizes;
    for (auto [index, group] : llvm::enumerate(groups))
      sizes.push_back({getBytes(group, /*weightsOnly=*/true), index});
    llvm::sort(sizes, std::greater<>());
    int64_t kept = 0;
    for (auto [bytes, index] : sizes) {
      Choice &choice = choices[index];
      choice.staysGathered = shardsWeights(choice.strategy) && bytes > 0 && kept + bytes <= room;
      kept += choice.staysGathered ? bytes : 0;
    }
    return kept;
  }

  FailureOr<runtime::Plan> attempt(const Choices &choices) {
    FailureOr<Trial> trial =
        tryPlan(module, options, machine, [&](func::FuncOp copy) { record(copy, choices, true); });
    if (failed(trial))
      return failure();
    runtime::Plan plan = trial->plan;
    ranks = plan.ranks;
    budgetBytes = budgetBytes.value_or(runtime::memoryPerRank(machine, ranks));
    if (plan.peakBytes <= *budgetBytes && (!fastest || trial->seconds < fastestSeconds)) {
      fastest = choices;
      fastestSeconds = trial->seconds;
    }
    if (!first)
      first = std::move(*trial);
    return plan;
  }

  void record(func::FuncOp target, const Choices &choices, bool recordsStrategies) {
    Builder builder(target);
    SmallVector<DictionaryAttr> dictionaries;
    target.getAllArgAttrs(dictionaries);
    for (auto [group, choice] : llvm::zip(groups, choices)) {
      bool hasOwnStrategy = llvm::any_of(group.arguments, [&](unsigned argument) {
        return step.getArgAttr(argument, strategyAttrName) != nullptr;
      });
      for (unsigned argument : group.arguments) {
        NamedAttrList attributes(dictionaries[argument]);
        if (recordsStrategies && !hasOwnStrategy) {
          attributes.set(strategyAttrName, builder.getStringAttr(getStrategyName(choice.strategy)));
          if (!choice.reason.empty() && !attributes.get(spmd::placementAttrName))
            attributes.set(reasonAttrName, builder.getStringAttr(choice.reason));
        }
        if (choice.staysGathered && isWeight(getRole(step.getArgument(argument))))
          attributes.set(keepGatheredAttrName, builder.getUnitAttr());
        dictionaries[argument] = attributes.getDictionary(target.getContext());
      }
    }
    target.setAllArgAttrs(dictionaries);
  }

  /// `leanest` is the strategy of the first attempt.
  LogicalResult finish(Strategy leanest, bool recordsStrategies) {
    if (!fastest && llvm::any_of(listOps(step.front()), isLoop)) {
      Trial hoisted = std::move(*std::exchange(first, std::nullopt));
      step->setAttr(shardInLoopsAttrName, UnitAttr::get(step.getContext()));
      if (failed(attempt(uniform(leanest))))
        return failure();
      if (hoisted.plan.peakBytes <= first->plan.peakBytes) {
        step->removeAttr(shardInLoopsAttrName);
        first = std::move(hoisted);
      }
    }
    if (fastest) {
      record(step, *fastest, recordsStrategies);
      return success();
    }
    options.strategy = getStrategyName(leanest);
    return emitOverBudget(module, options, machine, *first, *budgetBytes,
                          hasGivenBudget ? "the budget" : "the machine's memory");
  }

  ModuleOp module;
  func::FuncOp step;
  PlanOptions options;
  runtime::Machine machine;
  /// Both are known after the first attempt.
  std::optional<int64_t> budgetBytes;
  int64_t ranks = 1;
  bool hasGivenBudget;
  std::vector<StateGroup> groups;
  std::optional<Choices> fastest;
  double fastestSeconds = 0;
  std::optional<Trial> first;
};

struct FitMemoryPass : impl::FitMemoryPassBase<FitMemoryPass> {
  using Base::Base;

  /// The trials run all later stages.
  void getDependentDialects(DialectRegistry &registry) const override {
    OpPassManager later(ModuleOp::getOperationName());
    buildDistributionPipeline(later, {});
    buildLoweringPipeline(later);
    later.getDependentDialects(registry);
  }

  LogicalResult run(ModuleOp module) {
    auto stated = module->getAttrOfType<StringAttr>(strategyAttrName);
    std::optional<Strategy> chosen = parseStrategy(!strategy.empty() ? StringRef(strategy)
                                                   : stated          ? stated.strref()
                                                                     : "default");
    // An unknown strategy is shoal-select-strategy's to report.
    if (!chosen || (chosen != Strategy::Auto && memoryBudget.empty()))
      return success();
    auto steps = module.getOps<func::FuncOp>();
    if (!llvm::hasSingleElement(steps))
      return emitError(module.getLoc()) << "needs one function; run shoal-normalize first";
    func::FuncOp step = *steps.begin();
    if (failed(verifyStep(step)))
      return failure();
    if (isPartitioned(step))
      return success();

    runtime::Result<runtime::Machine> profile = runtime::findMachine(machine, target.getValue());
    if (!profile.ok())
      return emitError(module.getLoc()) << profile.status().message();
    std::optional<int64_t> budgetBytes;
    if (!memoryBudget.empty()) {
      runtime::Result<int64_t> size = runtime::parseSize(memoryBudget);
      if (!size.ok())
        return emitError(module.getLoc()) << "memory-budget: " << size.status().message();
      budgetBytes = *size;
    }
    Search search(module, step,
                  {ranks, mesh, strategy, bucketBytes, overlap, "", machine, target,
                   secondaryShards, quantize, errorFeedback, feedbackDecay, feedbackReset},
                  *profile, budgetBytes);
    return chosen == Strategy::Auto ? search.chooseFreely() : search.fit(*chosen);
  }

  void runOnOperation() override {
    if (failed(run(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace shoal
