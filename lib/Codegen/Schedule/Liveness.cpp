#include "Schedule/Liveness.h"

#include "shoal/Dialect/Prim/PrimOps.h"
#include "shoal/Dialect/Spmd/SpmdOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace shoal::codegen {

Value getViewedValue(Value value) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_nonnull<prim::ReshapeOp, tensor::ExtractSliceOp, prim::BarrierOp, spmd::WaitOp>(op))
    return {};
  return op->getOperand(cast<OpResult>(value).getResultNumber());
}

Liveness::Liveness(func::FuncOp step) { visit(step.front()); }

void Liveness::visit(Block &block) {
  for (Operation &op : block) {
    spans[&op].first = ++clock;
    for (Value operand : op.getOperands())
      addUse(operand, &op);
    for (Value result : op.getResults()) {
      Value viewed = getViewedValue(result);
      if (!viewed)
        continue;
      Value owner = getOwner(viewed), offset = offsets.lookup(viewed);
      if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op); slice && !slice.getOffsets().empty())
        offset = slice.getOffsets().front();
      owners[result] = owner;
      if (offset)
        offsets[result] = offset;
    }
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        visit(nested);
    spans[&op].second = clock;
  }
}

void Liveness::addUse(Value value, Operation *user) {
  if (Value offset = offsets.lookup(value))
    addUse(offset, user);
  Value owner = getOwner(value);
  for (;; user = user->getParentOp()) {
    Operation *&last = lastUsers[{owner, user->getBlock()}];
    if (!last || getStart(last) < getStart(user))
      last = user;
    if (user->getBlock() == owner.getParentBlock())
      return;
  }
}

int64_t Liveness::getLastUse(Value value) const {
  Value owner = getOwner(value);
  return getEnd(lastUsers.lookup({owner, owner.getParentBlock()}));
}

// A value from outside a loop is needed again by the next iteration, whereas the other branches of
// a switch do not run.
bool Liveness::isDeadAfter(Value value, Operation *op) const {
  Value owner = getOwner(value);
  if (getStart(lastUsers.lookup({owner, op->getBlock()})) > getStart(op))
    return false;
  if (owner.getParentBlock() == op->getBlock())
    return true;
  return isa<scf::IndexSwitchOp>(op->getParentOp()) && isDeadAfter(owner, op->getParentOp());
}

bool Liveness::isDeadBefore(Value value, Operation *op) const {
  return isDeadAfter(value, op) && lastUsers.lookup({getOwner(value), op->getBlock()}) != op;
}

bool Liveness::isUsedInside(Value value, Operation *op) const {
  return llvm::any_of(op->getRegions(), [&](Region &region) {
    return lastUsers.contains({getOwner(value), &region.front()});
  });
}

} // namespace shoal::codegen
