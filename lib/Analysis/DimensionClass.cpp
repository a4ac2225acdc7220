#include "shoal/Analysis/DimensionClass.h"

#include "shoal/Analysis/Carries.h"

using namespace mlir;

namespace shoal {

double countRuns(Operation *op) {
  double runs = 1;
  while ((op = op->getParentOp()))
    runs *= getTripCount(op);
  return runs;
}

/// A breadth-first search, whose queue is the list of members.
class DimensionTracer::Trace {
public:
  explicit Trace(DimensionTracer &tracer) : tracer(tracer) {}

  DimensionClass run(ValuePart seed) {
    found.size = seed.shard.getSize(getShape(seed.value));
    found.members = {seed};
    for (size_t next = 0; next < found.members.size(); ++next) {
      auto [value, shard] = found.members[next];
      if (std::optional<Carry> carry = Carry::of(value))
        addCarry(*carry, shard);
      else if (auto result = dyn_cast<OpResult>(value))
        addOp(result.getOwner(), result.getOwner()->getNumOperands() + result.getResultNumber(),
              shard);
      for (OpOperand &use : value.getUses())
        addUse(use, shard);
    }
    return std::move(found);
  }

private:
  void add(Value value, spmd::Shard shard) {
    if (!isShapeless(value) && tracer.markSeen({value, shard}))
      found.members.push_back({value, shard});
  }

  void addCarry(Carry carry, spmd::Shard shard) {
    for (OpOperand *source : carry.getSources())
      add(source->get(), shard);
    for (Value value : carry.getValues())
      add(value, shard);
  }

  void addUse(OpOperand &use, spmd::Shard shard) {
    Operation *op = use.getOwner();
    if (std::optional<Carry> carry = Carry::of(use))
      return addCarry(*carry, shard);
    if (isa<func::ReturnOp>(op) || addOp(op, use.getOperandNumber(), shard))
      return;
    found.sentBytes += countRuns(op) * getSizeBytes(use.get());
    for (auto [slot, dim] : tracer.rules[op].indexed)
      if (slot == use.getOperandNumber() && dim == shard.dim && isInLoop(op))
        found.isIndexedByLoop = true;
  }

  /// Returns whether the op can be divided so.
  bool addOp(Operation *op, unsigned slot, spmd::Shard shard) {
    const spmd::ShardingRule &rule = tracer.rules[op];
    std::optional<spmd::Split> split = rule.findSplit(slot, shard, tracer.throughLookups);
    if (!split)
      return false;
    SmallVector<spmd::Split, 1> &known = splits[op];
    if (llvm::is_contained(known, *split))
      return true;
    double runs = countRuns(op);
    if (known.empty()) {
      found.ops.push_back(op);
      found.flops += runs * rule.flops;
    } else {
      // Only one of an op's factors can be split, so the other must be gathered.
      found.sentBytes += runs * getSizeBytes(rule.getValue(slot));
    }
    known.push_back(*split);
    for (auto [other, placement] : llvm::enumerate(rule.getPlacements(*split))) {
      if (placement.isShard())
        add(rule.getValue(other), placement.getShard());
      else if (placement.isPartial() && other >= rule.getResultSlot())
        found.sentBytes += 2 * runs * getSizeBytes(rule.getValue(other));
    }
    return true;
  }

  DimensionTracer &tracer;
  DimensionClass found;
  DenseMap<Operation *, SmallVector<spmd::Split, 1>> splits;
};

bool DimensionTracer::markSeen(ValuePart part) {
  auto &shards = seen[part.value];
  if (llvm::is_contained(shards, part.shard))
    return false;
  shards.push_back(part.shard);
  return true;
}

std::optional<DimensionClass> DimensionTracer::trace(ValuePart seed) {
  if (isShapeless(seed.value) || !markSeen(seed))
    return std::nullopt;
  return Trace(*this).run(seed);
}

} // namespace shoal
