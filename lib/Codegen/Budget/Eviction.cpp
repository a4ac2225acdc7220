#include "Budget/Eviction.h"

#include "shoal/Dialect/Spmd/SpmdOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <set>

namespace shoal::codegen {
namespace {

constexpr int never = Timeline::never, none = Timeline::none;
/// An input this much smaller than what it helps to make is simply kept.
constexpr int64_t smallRatio = 32;
constexpr int maxRecipesInChain = 256;

/// Runs the ops in order. When memory is short, it drops the tensor that costs least to make again
/// for each byte, and notes when its recipe will be due, so that the recipe's inputs last till
/// then.
class Evictor {
public:
  Evictor(const Timeline &timeline, int64_t limitBytes, const EvictionRule &rule)
      : timeline(timeline), tensors(timeline.tensors), recipes(timeline.recipes), rule(rule),
        limitBytes(limitBytes), states(tensors.size()), dueAt(recipes.size(), never),
        visitedIn(recipes.size()), repeatsLeft(4 * std::ssize(timeline.moments)) {
    plan.before.resize(timeline.moments.size());
    plan.spared.resize(timeline.moments.size());
    plan.blocks.resize(timeline.moments.size());
  }

  Repeats run() {
    for (const Timeline::Moment &moment : timeline.moments) {
      play(moment);
      ++now;
      const Timeline::Moment &ended =
          moment.startedAt == none ? moment : timeline.moments[moment.startedAt];
      for (int tensor : llvm::concat<const int>(ended.inputs, ended.outputs))
        dropIfUnneeded(tensor);
    }
    return std::move(plan);
  }

private:
  struct State {
    int pins = 0;
    /// A collective reads or writes it until then.
    int busyUntil = none;
  };

  bool isPresent(int tensor) const {
    return tensors[tensor].sizeBytes == 0 || present.contains(tensor);
  }

  void add(int tensor) {
    if (tensors[tensor].sizeBytes > 0 && present.insert(tensor).second)
      takenBytes += tensors[tensor].sizeBytes;
  }

  void drop(int tensor) {
    if (present.erase(tensor) > 0)
      takenBytes -= tensors[tensor].sizeBytes;
  }

  static int findFirst(ArrayRef<int> times, int from) {
    const int *found = llvm::lower_bound(times, from);
    return found == times.end() ? never : *found;
  }

  int getDueTime(int recipe) const { return dueAt[recipe] >= now ? dueAt[recipe] : never; }

  int findNextNeed(int tensor) const {
    int time = findFirst(tensors[tensor].usedAt, now);
    for (int reader : tensors[tensor].readers)
      time = std::min(time, getDueTime(reader));
    return time;
  }

  int findLastNeed(int tensor) const {
    int time = tensors[tensor].usedAt.empty() ? none : tensors[tensor].usedAt.back();
    for (int reader : tensors[tensor].readers)
      if (getDueTime(reader) != never)
        time = std::max(time, dueAt[reader]);
    return time;
  }

  /// Whether the block itself makes the tensor once more before that time.
  bool isRemadeBefore(int tensor, int time) const {
    return findFirst(tensors[tensor].madeAt, now) < time;
  }

  bool isHeld(int tensor) const {
    return states[tensor].pins > 0 || states[tensor].busyUntil >= now;
  }

  void dropIfUnneeded(int tensor) {
    int time = isHeld(tensor) ? now : findNextNeed(tensor);
    if (time == never || (!rule.keepsGathers && isRemadeBefore(tensor, time)))
      drop(tensor);
  }

  void play(const Timeline::Moment &moment) {
    SmallVector<int> inputs;
    for (auto [index, input] : llvm::enumerate(moment.inputs)) {
      int output = isa<spmd::AllGatherOp>(moment.op) ? moment.outputs[index] : none;
      if (output == none || !present.contains(output) || !rule.keepsGathers) {
        inputs.push_back(input);
        continue;
      }
      plan.spared[now].push_back(index);
      plan.seconds -= timeline.exposedShare * recipes[tensors[output].recipe].seconds;
    }
    pin(inputs);
    int64_t neededBytes = moment.scratchBytes;
    for (auto [output, reused] : llvm::zip(moment.outputs, moment.reused)) {
      ++states[output].pins;
      if (!isPresent(output) && (reused == none || findLastNeed(reused) > now))
        neededBytes += tensors[output].sizeBytes;
    }
    makeRoom(neededBytes + playBlocks(moment, limitBytes - takenBytes - neededBytes));
    llvm::for_each(moment.outputs, [&](int output) { add(output); });
    for (int tensor : llvm::concat<const int>(inputs, moment.outputs)) {
      --states[tensor].pins;
      states[tensor].busyUntil = std::max(states[tensor].busyUntil, moment.endsAt);
    }
  }

  /// Returns the most that one of them takes.
  int64_t playBlocks(const Timeline::Moment &moment, int64_t roomBytes) {
    auto loop = dyn_cast<scf::ForOp>(moment.op);
    std::optional<APInt> trips = loop ? loop.getStaticTripCount() : std::nullopt;
    int64_t peakBytes = 0;
    for (const Timeline &block : moment.blocks) {
      const Repeats &inner = plan.blocks[now].emplace_back(planRepeats(block, roomBytes, rule));
      peakBytes = std::max(peakBytes, inner.peakBytes);
      plan.seconds += inner.seconds * (trips ? trips->roundToDouble() : 1);
    }
    return peakBytes;
  }

  /// Makes the tensors present, and holds them.
  void pin(ArrayRef<int> inputs) {
    for (int input : inputs)
      ++states[input].pins;
    for (int input : inputs)
      if (!isPresent(input))
        remake(input);
  }

  void remake(int tensor) {
    int number = tensors[tensor].recipe;
    // It then just lives on, which the plan of the arena will show.
    if (number == none || --repeatsLeft < 0)
      return add(tensor);
    const Timeline::Recipe &recipe = recipes[number];
    pin(recipe.inputs);
    int64_t neededBytes = recipe.scratchBytes;
    for (int output : recipe.outputs)
      neededBytes += tensors[output].sizeBytes;
    makeRoom(neededBytes);
    Repeats::Repeat repeat{number, {}};
    for (int output : recipe.outputs)
      if (!isPresent(output))
        add(repeat.made.emplace_back(output));
    plan.before[now].push_back(std::move(repeat));
    plan.seconds += recipe.seconds;
    dueAt[number] = never;
    for (int input : recipe.inputs)
      --states[input].pins;
    for (int other : llvm::concat<const int>(recipe.inputs, recipe.outputs))
      dropIfUnneeded(other);
  }

  void makeRoom(int64_t neededBytes) {
    while (takenBytes + neededBytes > limitBytes && evictOne()) {
    }
    plan.peakBytes = std::max(plan.peakBytes, takenBytes + neededBytes);
    // Dropping more elsewhere would then gain nothing.
    limitBytes = std::max(limitBytes, plan.peakBytes);
  }

  bool evictOne() {
    int64_t largestBytes = 0;
    auto free = llvm::filter_to_vector(present, [&](int tensor) { return !isHeld(tensor); });
    for (int tensor : free)
      largestBytes = std::max(largestBytes, tensors[tensor].sizeBytes);
    for (int64_t leastBytes : {largestBytes / 256, int64_t{0}}) {
      int best = none;
      double bestPrice = std::numeric_limits<double>::infinity();
      for (int tensor : free)
        if (tensors[tensor].sizeBytes >= leastBytes)
          if (double price = getPrice(tensor, bestPrice); price < bestPrice)
            best = tensor, bestPrice = price;
      if (best == none)
        continue;
      int time = findNextNeed(best);
      drop(best);
      if (time != never)
        request(best, time, tensors[best].sizeBytes);
      return true;
    }
    return false;
  }

  /// What making a tensor again would take.
  struct Chain {
    int time = 0;
    int64_t sizeBytes = 0;
    double mostSeconds = 0, seconds = 0;
    /// Of inputs that would live longer, weighted by how much.
    double heldBytes = 0;
    int length = 0;
  };

  /// Seconds for each byte; perhaps infinite if that is no better than `bound`.
  double getPrice(int tensor, double bound) {
    constexpr double refused = std::numeric_limits<double>::infinity();
    int time = findNextNeed(tensor), recipe = tensors[tensor].recipe;
    if (time == never)
      return 0;
    if (time == now || recipe == none)
      return refused;
    int64_t sizeBytes = tensors[tensor].sizeBytes;
    double worth = (time - now) / (time - now + rule.patience);
    if (isRemadeBefore(tensor, time))
      return timeline.exposedShare * recipes[recipe].seconds / (worth * sizeBytes);
    Chain chain{time, sizeBytes, bound * worth * sizeBytes};
    ++visit;
    if (!rule.mayRepeat || repeatsLeft <= 0 || !extend(chain, recipe) ||
        chain.heldBytes >= sizeBytes)
      return refused;
    return chain.seconds / (worth * (sizeBytes - chain.heldBytes));
  }

  bool extend(Chain &chain, int number) {
    if (std::exchange(visitedIn[number], visit) == visit || getDueTime(number) <= chain.time)
      return true;
    const Timeline::Recipe &recipe = recipes[number];
    chain.seconds += recipe.seconds * (getDueTime(number) == never ? 1 : rule.laterShare);
    if (chain.seconds >= chain.mostSeconds || ++chain.length > maxRecipesInChain)
      return false;
    return llvm::all_of(recipe.inputs, [&](int input) {
      const Timeline::Tensor &tensor = tensors[input];
      if (tensor.sizeBytes == 0 || isRemadeBefore(input, chain.time))
        return chain.time <= tensor.overwrittenAt;
      if (!isPresent(input) && !isSmall(input, chain.sizeBytes))
        return tensor.recipe != none && extend(chain, tensor.recipe);
      int needed = isPresent(input) ? std::clamp(findLastNeed(input), now, chain.time) : now;
      chain.heldBytes += 1.0 * tensor.sizeBytes * (chain.time - needed) / (chain.time - now);
      return true;
    });
  }

  bool isSmall(int tensor, int64_t otherBytes) const {
    return smallRatio * tensors[tensor].sizeBytes <= otherBytes;
  }

  void request(int tensor, int time, int64_t evictedBytes) {
    int recipe = tensors[tensor].recipe;
    if (isPresent(tensor) || isRemadeBefore(tensor, time))
      return;
    if (recipe == none || (isSmall(tensor, evictedBytes) && getDueTime(recipe) == never))
      return add(tensor);
    if (getDueTime(recipe) <= time)
      return;
    dueAt[recipe] = time;
    for (int input : recipes[recipe].inputs)
      request(input, time, evictedBytes);
  }

  const Timeline &timeline;
  ArrayRef<Timeline::Tensor> tensors;
  ArrayRef<Timeline::Recipe> recipes;
  const EvictionRule &rule;
  int64_t limitBytes, takenBytes = 0;
  int now = 0;
  std::set<int> present;
  std::vector<State> states;
  /// By recipe: when it has to run again, and the last chain that it was part of.
  std::vector<int> dueAt;
  std::vector<int64_t> visitedIn;
  int64_t visit = 0;
  /// Under a limit that is out of reach, each op would repeat all before it.
  int64_t repeatsLeft;
  Repeats plan;
};

} // namespace

Repeats planRepeats(const Timeline &timeline, int64_t limitBytes, const EvictionRule &rule) {
  return Evictor(timeline, limitBytes, rule).run();
}

} // namespace shoal::codegen
