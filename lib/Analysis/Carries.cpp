#include "shoal/Analysis/Carries.h"

#include "shoal/Dialect/Prim/PrimOps.h"
#include "shoal/Dialect/Spmd/SpmdOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace shoal {

static bool passesThrough(Operation *op) { return isa<prim::BarrierOp, spmd::PinOp>(op); }

bool isLoop(Operation *op) { return isa<scf::ForOp, scf::WhileOp>(op); }

bool isInLoop(Operation *op) {
  while ((op = op->getParentOp()))
    if (isLoop(op))
      return true;
  return false;
}

bool hasCarries(Operation *op) {
  return isLoop(op) || isa<scf::IfOp, scf::IndexSwitchOp>(op) || passesThrough(op);
}

SmallVector<OpOperand *, 2> Carry::getSources() const {
  if (passesThrough(op))
    return {&op->getOpOperand(index)};
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    if (index < op->getNumResults())
      return {&loop.getConditionOp().getArgsMutable()[index]};
    unsigned operand = index - op->getNumResults();
    return {&op->getOpOperand(operand), &loop.getYieldOp()->getOpOperand(operand)};
  }
  SmallVector<OpOperand *, 2> sources;
  if (auto loop = dyn_cast<scf::ForOp>(op))
    sources.push_back(&loop.getInitArgsMutable()[index]);
  for (Region &region : op->getRegions())
    sources.push_back(&region.front().getTerminator()->getOpOperand(index));
  return sources;
}

SmallVector<Value, 2> Carry::getValues() const {
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    if (index >= op->getNumResults())
      return {loop.getBeforeArguments()[index - op->getNumResults()]};
    return {op->getResult(index), loop.getAfterArguments()[index]};
  }
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {op->getResult(index), loop.getRegionIterArg(index)};
  return {op->getResult(index)};
}

std::optional<Carry> Carry::of(OpOperand &source) {
  Operation *op = source.getOwner();
  unsigned operand = source.getOperandNumber();
  if (isa<scf::ConditionOp>(op))
    return operand > 0 ? std::optional(Carry{op->getParentOp(), operand - 1}) : std::nullopt;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    unsigned bounds = loop.getNumControlOperands();
    return operand >= bounds ? std::optional(Carry{op, operand - bounds}) : std::nullopt;
  }
  if (isa<scf::YieldOp>(op) && hasCarries(op->getParentOp()))
    op = op->getParentOp();
  else if (!passesThrough(op) && !isa<scf::WhileOp>(op))
    return std::nullopt;
  return Carry{op, isa<scf::WhileOp>(op) ? op->getNumResults() + operand : operand};
}

std::optional<Carry> Carry::of(Value value) {
  if (auto result = dyn_cast<OpResult>(value)) {
    if (!hasCarries(result.getOwner()))
      return std::nullopt;
    return Carry{result.getOwner(), result.getResultNumber()};
  }
  auto argument = cast<BlockArgument>(value);
  Operation *op = argument.getOwner()->getParentOp();
  unsigned index = argument.getArgNumber();
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return Carry{op,
                 argument.getOwner() == loop.getAfterBody() ? index : op->getNumResults() + index};
  if (isa<scf::ForOp>(op) && index > 0)
    return Carry{op, index - 1};
  return std::nullopt;
}

SmallVector<Carry> getCarries(Operation *op) {
  unsigned count = hasCarries(op) ? op->getNumResults() : 0;
  if (isa<scf::WhileOp>(op))
    count += op->getNumOperands();
  return llvm::map_to_vector(llvm::seq(count), [&](unsigned index) { return Carry{op, index}; });
}

int64_t getTripCount(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  std::optional<APInt> count = loop ? loop.getStaticTripCount() : std::nullopt;
  return count ? count->getLimitedValue(INT64_MAX) : 1;
}

static void appendOps(Block &block, SmallVector<Operation *> &ops) {
  for (Operation &op : block) {
    ops.push_back(&op);
    if (!hasCarries(&op))
      continue;
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        appendOps(nested, ops);
  }
}

SmallVector<Operation *> listOps(Block &block) {
  SmallVector<Operation *> ops;
  appendOps(block, ops);
  return ops;
}

SmallVector<Value> getDescribedValues(Operation *op) {
  SmallVector<Value> values(op->getResults());
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    llvm::append_range(values, loop.getBeforeArguments());
  return values;
}

std::pair<Operation *, unsigned> findDescription(Value value) {
  if (auto result = dyn_cast<OpResult>(value))
    return {result.getOwner(), result.getResultNumber()};
  Carry carry = Carry::of(value).value_or(Carry());
  return {carry.op, carry.index};
}

SmallVector<OpOperand *> getCapturedTensors(Operation *op) {
  SmallVector<OpOperand *> captured;
  if (!hasCarries(op))
    visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
      if (isa<TensorType>(use->get().getType()))
        captured.push_back(use);
    });
  return captured;
}

} // namespace shoal
