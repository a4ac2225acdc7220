#include "shoal/Analysis/PartialSums.h"

#include "shoal/Analysis/Carries.h"

using namespace mlir;

namespace shoal {
namespace {

/// What starting a collective costs, in bytes sent.
constexpr double latencyBytes = 256;

class PartialSumFinder {
public:
  PartialSumFinder(const DenseSet<Value> &sums, LinearityQuery getLinearOperands)
      : sums(sums), getLinearOperands(getLinearOperands) {}

  DenseSet<Value> run(ArrayRef<Operation *> ops) {
    spread();
    for (Operation *op : ops)
      if (!hasCarries(op) && op->getNumResults() == 1 && reached.contains(op->getResult(0)))
        weigh(op);
    keep();
    return std::move(kept);
  }

private:
  bool isLinear(OpOperand &use) const {
    Operation *op = use.getOwner();
    return op->getNumResults() == 1 && !hasCarries(op) &&
           llvm::any_of(getLinearOperands(op), [&](const auto &operands) {
             return llvm::is_contained(operands, use.getOperandNumber());
           });
  }

  /// Whether a loop does nothing with a carry but add to it.
  bool isAccumulator(Carry carry) const {
    if (!isLoop(carry.op))
      return false;
    llvm::SmallDenseSet<Value> seen;
    for (Value value = carry.getValues().back(); value.hasOneUse() && seen.insert(value).second;) {
      OpOperand &use = *value.use_begin();
      std::optional<Carry> next = Carry::of(use);
      if (next == carry)
        return true;
      if (!next && isLinear(use))
        value = use.getOwner()->getResult(0);
      else if (next && next->op == carry.op)
        value = next->getValues().back();
      else if (next && next->op == use.getOwner() && isAccumulator(*next))
        value = next->getValues().front();
      else
        break;
    }
    return false;
  }

  /// Finds all that could be partial.
  void spread() {
    reached = sums;
    SmallVector<Value> pending(sums.begin(), sums.end());
    auto reach = [&](Value value) {
      if (reached.insert(value).second)
        pending.push_back(value);
    };
    while (!pending.empty()) {
      Value value = pending.pop_back_val();
      if (!value.hasOneUse())
        continue;
      OpOperand &use = *value.use_begin();
      if (std::optional<Carry> carry = Carry::of(use); carry && isAccumulator(*carry))
        llvm::for_each(carry->getValues(), reach);
      else if (isLinear(use))
        reach(use.getOwner()->getResult(0));
    }
  }

  bool canFlow(Value value) const { return reached.contains(value) && value.hasOneUse(); }

  /// The least that it costs to reduce a value, there or before.
  double getCost(Value value) const {
    return costs.lookup_or(value, getSizeBytes(value) + latencyBytes);
  }

  void weigh(Operation *op) {
    Value result = op->getResult(0);
    double before = 0;
    for (const auto &operands : getLinearOperands(op)) {
      SmallVector<Value, 2> flowing;
      double cost = 0;
      for (unsigned operand : operands) {
        if (!canFlow(op->getOperand(operand)))
          continue;
        flowing.push_back(op->getOperand(operand));
        cost += getCost(flowing.back());
      }
      if (cost > before) {
        before = cost;
        inflows[result] = flowing;
      }
    }
    if (sums.contains(result) || getCost(result) < before)
      llvm::append_range(worthKeeping, inflows.lookup(result));
    else
      costs[result] = before;
  }

  /// Keeps what is worth keeping, and all that flows into it.
  void keep() {
    SmallVector<Value> pending = worthKeeping;
    while (!pending.empty()) {
      Value value = pending.pop_back_val();
      if (!canFlow(value) || !kept.insert(value).second)
        continue;
      if (std::optional<Carry> carry = Carry::of(value)) {
        pending.push_back(carry->getValues().back());
        for (OpOperand *source : carry->getSources())
          pending.push_back(source->get());
      } else {
        llvm::append_range(pending, inflows.lookup(value));
      }
    }
  }

  const DenseSet<Value> &sums;
  LinearityQuery getLinearOperands;
  DenseSet<Value> reached, kept;
  SmallVector<Value> worthKeeping;
  DenseMap<Value, double> costs;
  DenseMap<Value, SmallVector<Value, 2>> inflows;
};

} // namespace

DenseSet<Value> findKeptPartials(ArrayRef<Operation *> ops, const DenseSet<Value> &sums,
                                 LinearityQuery getLinearOperands) {
  return PartialSumFinder(sums, getLinearOperands).run(ops);
}

} // namespace shoal
