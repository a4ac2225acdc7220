// Each candidate is lowered once, and lowering chooses what it keeps and recomputes. The search
// only has to pick the few candidates that are worth that.
#include "Search.h"

#include "Candidate.h"
#include "OverBudget.h"
#include "shoal/Analysis/Carries.h"
#include "shoal/Analysis/DimensionClass.h"
#include "shoal/runtime/Shapes.h"
#include "shoal/runtime/Units.h"

#include <map>

using namespace mlir;

namespace shoal {
namespace {

/// Once a plan fits, further trials may lower this many ops between them. A count, unlike a clock,
/// gives every process the same plan.
constexpr int64_t effortOps = 220'000;

class Search {
public:
  Search(ModuleOp module, func::FuncOp step, PlanOptions options, const runtime::Machine &machine,
         int64_t givenBudgetBytes)
      : module(module), step(step), options(std::move(options)), machine(machine),
        budgetBytes(givenBudgetBytes), hasGivenBudget(givenBudgetBytes > 0), state(step, machine),
        ops(listOps(step.front())), trialsLeft(std::max<int64_t>(1, effortOps / std::ssize(ops))) {}

  LogicalResult run(Strategy strategy, Report *report) {
    isAuto = strategy == Strategy::Auto;
    if (failed(readMesh()))
      return failure();
    Candidate lean{isAuto ? Strategy::Fsdp : strategy};
    if (attempt(lean) && isAuto)
      explore(lean);
    if (!fastest)
      tryLastResorts(lean);
    if (hasFailed)
      return failure();
    if (report)
      describe(*report);
    if (fastest) {
      record(step, *fastest);
      return success();
    }
    const auto &[candidate, trial] = *llvm::min_element(lastResorts, [](auto &a, auto &b) {
      return a.second.plan.peakBytes < b.second.plan.peakBytes;
    });
    return emitOverBudget(module, options, machine,
                          {trial, candidate.describe(), budgetBytes, hasGivenBudget, isAuto},
                          [&](func::FuncOp copy) { record(copy, lean); });
  }

private:
  LogicalResult readMesh() {
    mesh = spmd::getMesh(module);
    if (int64_t count = 1; !mesh) {
      // A bad count is the first trial's to report.
      bool isCount = !StringRef(options.ranks).getAsInteger(10, count) && count > 0;
      mesh = parseMesh(module.getLoc(), !options.mesh.empty() ? options.mesh
                                        : isCount             ? options.ranks
                                                              : "1");
    }
    if (!mesh)
      return failure();
    state.ranks = mesh.getNumRanks();
    for (auto [name, size] : llvm::zip(mesh.getNames(), mesh.getSizes()))
      state.modelRanks *= runtime::isModelAxis(name.strref()) ? size : 1;
    if (!hasGivenBudget)
      budgetBytes = options.deviceBytes > 0 ? options.deviceBytes
                                            : runtime::memoryPerRank(machine, state.ranks);
    return success();
  }

  bool isReproducible() const {
    return !options.reproducible.empty() && options.reproducible != "0";
  }
  bool mayCutBatch() const { return isAuto && options.microBatches == 0 && !isReproducible(); }
  bool mayMakeMesh() const {
    return isAuto && options.mesh.empty() && !isReproducible() && !hasFixedMesh(module);
  }

  void explore(const Candidate &lean) {
    // Ranks without rows waste more than any other choice saves, so the effort goes there first.
    bool lacksRows = mayMakeMesh() && repeatsWork(trials.at(lean));
    if (lacksRows)
      tryModelAxes();
    tryPlacements(lean);
    if (state.modelRanks > 1)
      tryLayout({.splitsSequence = true});
    if (paysForMemory())
      tryMicroBatches(lean);
    if (fastest && paysForMemory() && state.ranks > 1 && options.bucketBytes == 0) {
      Candidate late = *fastest;
      late.hasSmallBuckets = true;
      attempt(late);
    }
    if (mayMakeMesh() && !lacksRows && paysForMemory())
      tryModelAxes();
  }

  /// From the least that leaves each rank a row, while a longer axis helps.
  void tryModelAxes() {
    SmallVector<int64_t> sizes = listModelRanks();
    while (sizes.size() > 1 && state.ranks / sizes.front() > countRows())
      sizes.erase(sizes.begin());
    for (int64_t size : sizes) {
      std::optional<Candidate> before = fastest;
      attempt({.modelRanks = size});
      tryLayout({.modelRanks = size, .splitsSequence = true});
      tryLayout({.modelRanks = size});
      if (fastest && fastest == before)
        break;
    }
  }

  int64_t countRows() const {
    int64_t rows = 1;
    for (Value argument : func::FuncOp(step).getArguments())
      for (spmd::Shard shard : getBatchShards(argument))
        rows = std::max(rows, shard.getSize(getShape(argument)));
    return rows;
  }

  /// Tensor parallelism needs the links within a host.
  SmallVector<int64_t> listModelRanks() const {
    int64_t most = machine.ranksPerHost > 0 ? machine.ranksPerHost : 8;
    return llvm::filter_to_vector(
        llvm::seq_inclusive<int64_t>(1, std::min(most, state.ranks)),
        [&](int64_t size) { return size > 1 && state.ranks % size == 0; });
  }

  void tryLayout(const Candidate &lean) {
    if (!attempt(lean))
      return;
    tryPlacements(lean);
    if (paysForMemory())
      tryMicroBatches(lean);
  }

  /// Whether the ranks together do much more than one device would, as when rows have run out.
  bool repeatsWork(const Trial &trial) const {
    double flops = 0;
    for (Operation *op : ops)
      flops += countRuns(op) * spmd::ShardingRule::of(op).flops;
    return 1.0 * trial.plain.flops * state.ranks > 1.25 * flops;
  }

  bool paysForMemory() const {
    return !fastest || trials.at(*fastest).seconds > 1.005 * quickestPlainSeconds;
  }

  static Candidate with(Candidate candidate, Strategy strategy, bool replicatesSmall = false) {
    candidate.strategy = strategy;
    candidate.replicatesSmall = replicatesSmall;
    return candidate;
  }

  void tryPlacements(const Candidate &lean) {
    if (state.ranks == state.modelRanks * lean.modelRanks)
      return;
    attempt(with(lean, Strategy::Ddp));
    attempt(with(lean, Strategy::Zero1));
    // Each group that stays whole saves at most a launch.
    for (Strategy strategy : {Strategy::Zero1, Strategy::Fsdp})
      if (state.countSmall() * machine.launchSeconds > 1e-3 * quickestPlainSeconds)
        attempt(with(lean, strategy, /*replicatesSmall=*/true));
    if (!state.dividesEvenly())
      attempt(with(lean, Strategy::Default));
    if (llvm::count_if(mesh.getNames(),
                       [](StringAttr name) { return !runtime::isModelAxis(name.strref()); }) > 1)
      attempt(with(lean, Strategy::Hsdp));
  }

  /// The counts that divide a rank's rows, and others where those are far apart.
  SmallVector<int64_t> listMicroBatches(const Candidate &layout) const {
    int64_t dataRanks = state.ranks / (state.modelRanks * layout.modelRanks);
    int64_t rows = llvm::divideCeilSigned(countRows(), dataRanks);
    SmallVector<int64_t> counts;
    int64_t most = std::min({rows, spmd::MeshAttr::maxRanks / state.ranks, int64_t{1024}});
    for (int64_t count = 2, last = 1; count <= most; ++count)
      if (rows % count == 0 || (count >= 3 * last && 2 * count < rows))
        counts.push_back(last = count);
    return counts;
  }

  /// Between micro-batches a rank holds all gradients, and all weights if it gathers them once.
  void tryMicroBatches(const Candidate &lean) {
    SmallVector<int64_t> counts = listMicroBatches(lean);
    if (!mayCutBatch() || counts.empty() || !trials.contains(lean))
      return;
    int64_t modelRanks = state.modelRanks * lean.modelRanks;
    int64_t passingBytes = trials.at(lean).plain.peakBytes - state.getResidentBytes(lean);
    SmallVector<Candidate> bases{lean};
    if (state.ranks > modelRanks) {
      bases = {with(lean, Strategy::Zero1), with(lean, Strategy::Ddp), lean, lean};
      bases.back().shardsInLoops = true;
    }
    for (const Candidate &base : bases) {
      int64_t roomBytes =
          budgetBytes - state.getResidentBytes(base) -
          state.getGradientBytes() / (base.shardsInLoops ? state.ranks : modelRanks);
      if (roomBytes <= 0)
        continue;
      const int64_t *enough = llvm::find_if(ArrayRef(counts).drop_back(), [&](int64_t count) {
        return passingBytes / count <= roomBytes;
      });
      climb(base, counts, enough - counts.begin());
    }
  }

  /// From a first guess, goes to fewer micro-batches, or else to more, while that helps.
  void climb(Candidate candidate, ArrayRef<int64_t> counts, int64_t start) {
    auto getCost = [&](int64_t index) {
      candidate.microBatches = counts[index];
      const Trial *trial = attempt(candidate);
      return trial ? std::pair(std::max(trial->plan.peakBytes, budgetBytes), trial->seconds)
                   : std::pair(INT64_MAX, 0.0);
    };
    for (int64_t direction : {-1, 1}) {
      int64_t index = start;
      while (index + direction >= 0 && index + direction < std::ssize(counts)) {
        auto here = getCost(index);
        if (getCost(index + direction) >= here)
          break;
        index += direction;
      }
      if (index != start)
        return;
    }
    getCost(start);
  }

  /// These do not depend on the budget, so the least of them fits when it is given as one.
  void tryLastResorts(const Candidate &lean) {
    SmallVector<Candidate> candidates{lean};
    auto vary = [&](function_ref<void(Candidate &)> change) {
      for (Candidate candidate : SmallVector(candidates)) {
        change(candidate);
        if (!llvm::is_contained(candidates, candidate))
          candidates.push_back(candidate);
      }
    };
    bool hasLoops = llvm::any_of(ops, isLoop) || options.microBatches > 1 || isReproducible();
    if (isAuto) {
      candidates[0].hasSmallBuckets = state.ranks > 1 && options.bucketBytes == 0;
      candidates[0].splitsSequence = state.modelRanks > 1;
    }
    if (SmallVector<int64_t> sizes = listModelRanks(); mayMakeMesh() && !sizes.empty())
      vary([&](Candidate &each) { each.modelRanks = sizes.back(), each.splitsSequence = true; });
    vary([&](Candidate &each) {
      SmallVector<int64_t> counts = listMicroBatches(each);
      each.microBatches = mayCutBatch() && !counts.empty() ? counts.back() : 1;
      each.shardsInLoops = state.ranks > 1 && (hasLoops || each.microBatches > 1);
    });
    for (const Candidate &candidate : candidates) {
      trials.erase(candidate);
      if (const Trial *trial = attempt(candidate, /*isLastResort=*/true))
        lastResorts.push_back({candidate, *trial});
    }
  }

  void record(func::FuncOp target, const Candidate &candidate) const {
    state.record(target, candidate, isAuto);
    target->setAttr(budgetAttrName, Builder(target).getI64IntegerAttr(budgetBytes));
  }

  /// Null if the candidate is hopeless, or the effort is spent.
  const Trial *attempt(const Candidate &candidate, bool isLastResort = false) {
    if (auto known = trials.find(candidate); known != trials.end())
      return &known->second;
    bool isOptional = !trials.empty() && !isLastResort;
    if (hasFailed || (isOptional && state.getResidentBytes(candidate) > budgetBytes))
      return nullptr;
    // While nothing fits, the search may go a little further.
    trialsLeft -= isOptional;
    if (isOptional && trialsLeft < (fastest ? 0 : -4))
      return nullptr;
    FailureOr<Trial> lowered = tryPlan(
        module, options, machine, [&](func::FuncOp copy) { record(copy, candidate); },
        isLastResort);
    hasFailed = failed(lowered);
    if (hasFailed)
      return nullptr;
    const Trial &trial = trials[candidate] = std::move(*lowered);
    quickestPlainSeconds = std::min(quickestPlainSeconds, trial.plain.seconds);
    if (trial.plan.peakBytes <= budgetBytes &&
        (!fastest || trial.seconds < trials.at(*fastest).seconds))
      fastest = candidate;
    return &trial;
  }

  void describe(Report &report) const {
    report.budgetBytes = hasGivenBudget ? std::optional(budgetBytes) : std::nullopt;
    for (const auto &[candidate, trial] : trials)
      if (candidate != fastest)
        report.tried.push_back({candidate.describe(), trial.plan, trial.seconds});
    if (fastest)
      report.choice = fastest->describe();
  }

  ModuleOp module;
  func::FuncOp step;
  PlanOptions options;
  runtime::Machine machine;
  int64_t budgetBytes;
  bool hasGivenBudget, isAuto = false, hasFailed = false;
  spmd::MeshAttr mesh;
  StateModel state;
  SmallVector<Operation *> ops;
  int64_t trialsLeft;
  std::map<Candidate, Trial> trials;
  std::vector<std::pair<Candidate, Trial>> lastResorts;
  std::optional<Candidate> fastest;
  /// Of any trial, had memory been no concern.
  double quickestPlainSeconds = std::numeric_limits<double>::infinity();
};

} // namespace

LogicalResult choosePlan(ModuleOp module, const PlanOptions &options, Report *report) {
  auto stated = module->getAttrOfType<StringAttr>(strategyAttrName);
  std::optional<Strategy> strategy = parseStrategy(!options.strategy.empty() ? options.strategy
                                                   : stated                  ? stated.str()
                                                                             : "default");
  // An unknown strategy is shoal-select-strategy's to report.
  if (!strategy || (strategy != Strategy::Auto && options.memoryBudget.empty()))
    return success();
  auto steps = module.getOps<func::FuncOp>();
  if (!llvm::hasSingleElement(steps))
    return emitError(module.getLoc()) << "needs one function; run shoal-normalize first";
  func::FuncOp step = *steps.begin();
  if (failed(verifyStep(step)))
    return failure();
  if (isPartitioned(step))
    return success();

  runtime::Result<runtime::Machine> machine = runtime::findMachine(options.machine, options.target);
  if (!machine.ok())
    return emitError(module.getLoc()) << machine.status().message();
  runtime::Result<int64_t> budgetBytes =
      options.memoryBudget.empty() ? int64_t{0} : runtime::parseSize(options.memoryBudget);
  if (!budgetBytes.ok())
    return emitError(module.getLoc()) << "memory-budget: " << budgetBytes.status().message();
  return Search(module, step, options, *machine, *budgetBytes).run(*strategy, report);
}

} // namespace shoal
