// A forward walk that chooses how each op is divided along one axis.
#include "Axis.h"

#include "shoal/Analysis/Carries.h"
#include "shoal/Analysis/PartialSums.h"

using namespace mlir;
using shoal::spmd::Placement, shoal::spmd::ShardingRule;

namespace shoal {
namespace {

using Placements = SmallVector<Placement, 0>;
const Placement partialSum = Placement::partial(spmd::Reduction::Sum);

/// How many FLOPs a rank does in the time that it sends a byte, very roughly.
constexpr double flopsPerByte = 100;

/// The bytes that a change of placement sends, as a multiple of the tensor's.
double getRelativeCost(Placement from, Placement to, int64_t ranks) {
  if (from == to || from.isReplicate())
    return 0;
  if (from.isPartial())
    return to.isShard() ? 1 : 2;
  return to.isShard() ? 1.0 / ranks : 1;
}

/// Whether an op may take partial sums, and give one.
bool mayKeepPartial(const Axis &axis, Operation *op) {
  if (axis.kind != Axis::Kind::Model)
    return !axis.shards && axis.getOwnSplits(op).empty();
  auto hasFeatures = [&](Value value) { return axis.features.contains(value); };
  return llvm::none_of(op->getOperands(), hasFeatures) &&
         llvm::none_of(op->getResults(), hasFeatures);
}

class AxisPlanner {
public:
  AxisPlanner(const Axis &axis, const ValuePlacements &wishes, const DenseSet<Value> &kept)
      : axis(axis), wishes(wishes), kept(kept) {}

  AxisPlan run() {
    for (BlockArgument argument : func::FuncOp(axis.step).getArguments())
      plan.values[argument] = axis.getPlacement(argument);
    visit(func::FuncOp(axis.step).front());
    return std::move(plan);
  }

private:
  Placement get(Value value) const { return plan.values.lookup(value); }
  Placement getWish(Value value) const { return wishes.lookup_or(value, Placement::open()); }

  /// What a value that is made in a placement becomes before its users see it.
  Placement settle(Value value, Placement made) const {
    if (!made.isPartial() || (made == partialSum && kept.contains(value)))
      return made;
    if (Placement fixed = axis.shards ? axis.shards->values.lookup(value) : Placement();
        !fixed.isReplicate())
      return fixed;
    return getWish(value).isShard() ? getWish(value) : Placement::replicate();
  }

  void visit(Block &block) {
    for (Operation &op : block.without_terminator()) {
      if (hasCarries(&op)) {
        visitCarries(&op);
        continue;
      }
      Placements placements = choose(&op);
      for (auto [result, made] :
           llvm::zip(op.getResults(), llvm::drop_begin(placements, op.getNumOperands())))
        plan.values[result] = settle(result, made);
      plan.ops[&op] = std::move(placements);
    }
  }

  void visitCarries(Operation *op) {
    SmallVector<Carry> carries = getCarries(op);
    Placements placements(carries.size());
    auto place = [&] {
      // A while loop's results follow from its operands, which are its later carries.
      for (Carry carry : llvm::reverse(carries)) {
        Placement placement = placements[carry.index] = choose(carry);
        for (Value value : carry.getValues())
          plan.values[value] = isa<OpResult>(value) ? settle(value, placement) : placement;
      }
    };
    if (isLoop(op))
      place();
    for (Region &region : op->getRegions())
      for (Block &block : region)
        visit(block);
    if (!isLoop(op))
      place();
    plan.ops[op] = std::move(placements);
  }

  Placement choose(Carry carry) const {
    if (auto fixed = axis.getFixedPlacements(carry.op);
        !fixed.empty() && !fixed[carry.index].isReplicate())
      return fixed[carry.index];
    auto pin = dyn_cast<spmd::PinOp>(carry.op);
    if (pin && !axis.select(pin.getLayout()).isOpen())
      return axis.select(pin.getLayout());
    SmallVector<Value, 2> values = carry.getValues();
    Placement incoming;
    for (OpOperand *source : carry.getSources())
      if (!incoming.isShard() && get(source->get()).isShard())
        incoming = get(source->get());

    if (auto own = axis.getOwnShards(values.front()); !own.empty())
      return incoming.isShard() && llvm::is_contained(own, incoming.getShard())
                 ? incoming
                 : Placement::shard(own.front());
    if (isLoop(carry.op) && kept.contains(values.back()))
      return partialSum;
    bool isNeededWhole = getWish(values.back()).isReplicate();
    if (carry.op->getNumRegions() > 0 && getWish(values.front()).isShard() && !isNeededWhole)
      return getWish(values.front());
    return incoming;
  }

  double getCost(const ShardingRule &rule, ArrayRef<Placement> placements) const {
    double cost = 0;
    for (auto [slot, placement] : llvm::enumerate(placements)) {
      Value value = rule.getValue(slot);
      auto add = [&](Placement from, Placement to) {
        cost += getRelativeCost(from, to, axis.size) * getSizeBytes(value);
      };
      if (slot < rule.getResultSlot())
        add(get(value), placement);
      else if (placement.isPartial())
        add(placement, settle(value, placement));
      else if (!getWish(value).isOpen())
        add(placement, getWish(value));
    }
    bool isDivided = llvm::any_of(placements, std::mem_fn(&Placement::isShard));
    return cost + (isDivided ? rule.flops / axis.size : rule.flops) / flopsPerByte;
  }

  /// The splits that some operand already has, or that a user of a result wishes for.
  SmallVector<spmd::Split, 1> findHandySplits(Operation *op) const {
    const ShardingRule &rule = axis.rules[op];
    SmallVector<spmd::Split, 1> splits;
    for (unsigned slot : llvm::seq(rule.getNumSlots())) {
      Value value = rule.getValue(slot);
      Placement placement = slot < rule.getResultSlot() ? get(value) : getWish(value);
      if (!placement.isShard())
        continue;
      if (auto split = rule.findSplit(slot, placement.getShard());
          split && axis.mayDivide(op, *split))
        splits.push_back(*split);
    }
    return splits;
  }

  /// The cheapest way to divide an op, and of equally cheap ones the first.
  Placements choose(Operation *op) const {
    if (ArrayRef<Placement> fixed = axis.getFixedPlacements(op); !fixed.empty())
      return Placements(fixed);
    const ShardingRule &rule = axis.rules[op];
    Placements whole(rule.getNumSlots()), best;
    double bestCost = std::numeric_limits<double>::infinity();
    auto consider = [&](ArrayRef<Placement> placements) {
      if (double cost = getCost(rule, placements); cost < bestCost) {
        bestCost = cost;
        best.assign(placements);
      }
    };
    SmallVector<spmd::Split, 1> splits = axis.getOwnSplits(op);
    bool dividesOwn = !splits.empty();
    if (!dividesOwn)
      splits = findHandySplits(op);
    for (const ShardingRule::Operands &operands : rule.linearIn) {
      if (!mayKeepPartial(axis, op) ||
          llvm::none_of(operands, [&](unsigned i) { return get(op->getOperand(i)) == partialSum; }))
        continue;
      consider(rule.getPartialPlacements(operands));
      // The sum was kept for this op, which the sequence would otherwise claim.
      if (dividesOwn)
        return best;
    }
    for (spmd::Split split : splits)
      consider(rule.getPlacements(split));
    // Where the batch and a weight's shard meet, the batch wins.
    if (!dividesOwn || getCost(rule, whole) == 0)
      consider(whole);
    return best;
  }

  const Axis &axis;
  const ValuePlacements &wishes;
  const DenseSet<Value> &kept;
  AxisPlan plan;
};

} // namespace

/// Plans twice: reducing every sum at once shows where sums arise, and so which to keep partial.
AxisPlan planAxis(const Axis &axis) {
  ValuePlacements wishes = findWishes(axis);
  AxisPlan eager = AxisPlanner(axis, wishes, {}).run();
  if (axis.shards)
    return eager;
  DenseSet<Value> sums;
  for (Operation *op : axis.ops)
    if (op->getNumResults() == 1 && !hasCarries(op) && eager.ops[op].back() == partialSum)
      sums.insert(op->getResult(0));

  bool shardsInLoops = axis.step->hasAttr(shardInLoopsAttrName);
  auto getLinearOperands = [&](Operation *op) -> SmallVector<ShardingRule::Operands, 1> {
    const ShardingRule &rule = axis.rules[op];
    if (sums.contains(op->getResult(0)))
      return {rule.accumulators};
    // A stack of gradients that ends up sharded is never whole: each layer is scattered into it.
    // Nor is an accumulator, if memory is short.
    bool fillsShards = (!rule.indexed.empty() || (shardsInLoops && isInLoop(op))) &&
                       wishes.lookup(op->getResult(0)).isShard();
    if (fillsShards || !mayKeepPartial(axis, op))
      return {};
    return rule.linearIn;
  };
  DenseSet<Value> kept = findKeptPartials(axis.ops, sums, getLinearOperands);
  AxisPlan plan = kept.empty() ? std::move(eager) : AxisPlanner(axis, wishes, kept).run();
  plan.sums = std::move(sums);
  return plan;
}

} // namespace shoal
