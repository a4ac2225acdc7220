#include "Support/DeadCode.h"

#include "shoal/Dialect/Prim/PrimOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace shoal::importer {
namespace {

/// One value that an op passes along: the names it has, and the operands that feed it.
struct Lane {
  SmallVector<Value, 3> values;
  SmallVector<OpOperand *, 3> feeds;
};

/// Whether `op` consists of lanes, each of which can be removed alone.
bool hasLanes(Operation *op) {
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return llvm::equal(loop.getInits().getTypes(), loop.getResultTypes());
  return isa<scf::ForOp, scf::IfOp, scf::IndexSwitchOp, prim::BarrierOp>(op);
}

/// The lane of result `i`. Lanes take the last places in every list that they are part of.
Lane laneOf(Operation *op, unsigned i) {
  unsigned fromEnd = op->getNumResults() - i;
  Lane lane{.values = {op->getResult(i)}, .feeds = {}};
  if (!isa<scf::IfOp, scf::IndexSwitchOp>(op))
    lane.feeds.push_back(&op->getOpOperand(op->getNumOperands() - fromEnd));
  for (Region &region : op->getRegions()) {
    Operation *terminator = region.front().getTerminator();
    lane.feeds.push_back(&terminator->getOpOperand(terminator->getNumOperands() - fromEnd));
    if (region.getNumArguments() > 0)
      lane.values.push_back(region.getArgument(region.getNumArguments() - fromEnd));
  }
  return lane;
}

class Liveness {
public:
  explicit Liveness(func::FuncOp function) {
    markRoots(function.front());
    markOp(function.front().getTerminator());
    while (!pending.empty())
      propagate(pending.pop_back_val());
  }

  bool isLive(Operation *op) const { return ops.contains(op); }
  bool isLive(Value value) const { return values.contains(value); }

private:
  void markRoots(Block &block) {
    for (Operation &op : block.without_terminator()) {
      if (!hasLanes(&op)) {
        if (!wouldOpBeTriviallyDead(&op))
          markOp(&op);
        continue;
      }
      for (Region &region : op.getRegions())
        for (Block &nested : region)
          markRoots(nested);
    }
  }

  void mark(Value value) {
    if (values.insert(value).second)
      pending.push_back(value);
  }

  void markOp(Operation *op) {
    if (!ops.insert(op).second)
      return;
    if (hasLanes(op->getParentOp()))
      markOp(op->getParentOp());
    if (!hasLanes(op)) {
      op->walk([&](Operation *nested) {
        ops.insert(nested);
        for (Value value : nested->getOperands())
          mark(value);
      });
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      mark(loop.getConditionOp().getCondition());
    } else {
      bool isBranch = isa<scf::IfOp, scf::IndexSwitchOp>(op);
      for (Value control : op->getOperands().drop_back(isBranch ? 0 : op->getNumResults()))
        mark(control);
    }
  }

  void propagate(Value value) {
    auto argument = dyn_cast<BlockArgument>(value);
    Operation *op = argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
    if (isa<func::FuncOp>(op))
      return;
    markOp(op);
    if (!hasLanes(op))
      return;
    unsigned inductionVariables = isa<scf::ForOp>(op) ? 1 : 0;
    if (argument && argument.getArgNumber() < inductionVariables)
      return;
    Lane lane = laneOf(op, argument ? argument.getArgNumber() - inductionVariables
                                    : cast<OpResult>(value).getResultNumber());
    for (Value name : lane.values)
      mark(name);
    for (OpOperand *feed : lane.feeds)
      mark(feed->get());
  }

  DenseSet<Operation *> ops;
  DenseSet<Value> values;
  SmallVector<Value> pending;
};

/// Replaces `op` with one that lacks the `dead` lanes.
void removeLanes(Operation *op, const BitVector &dead) {
  auto atEndOf = [&](unsigned size) {
    BitVector mask(size);
    for (unsigned i : dead.set_bits())
      mask.set(size - dead.size() + i);
    return mask;
  };
  for (unsigned i : dead.set_bits())
    for (Value value : laneOf(op, i).values)
      value.dropAllUses();
  if (!isa<scf::IfOp, scf::IndexSwitchOp>(op))
    op->eraseOperands(atEndOf(op->getNumOperands()));

  OperationState state(op->getLoc(), op->getName(), op->getOperands(), {}, op->getAttrs());
  for (Region &region : op->getRegions()) {
    Block &block = region.front();
    block.getTerminator()->eraseOperands(atEndOf(block.getTerminator()->getNumOperands()));
    if (block.getNumArguments() > 0)
      block.eraseArguments(atEndOf(block.getNumArguments()));
    state.addRegion()->takeBody(region);
  }
  SmallVector<Value> kept;
  for (OpResult result : op->getResults())
    if (!dead[result.getResultNumber()])
      kept.push_back(result);
  state.addTypes(ValueRange(kept).getTypes());
  Operation *smaller = OpBuilder(op).create(state);
  for (auto [before, after] : llvm::zip_equal(kept, smaller->getResults()))
    before.replaceAllUsesWith(after);
  op->erase();
}

void sweep(Block &block, const Liveness &liveness) {
  for (Operation &op : llvm::make_early_inc_range(llvm::drop_begin(llvm::reverse(block)))) {
    if (!liveness.isLive(&op)) {
      // What still uses it is a dead lane.
      op.dropAllUses();
      op.erase();
      continue;
    }
    if (!hasLanes(&op))
      continue;
    BitVector dead(op.getNumResults());
    for (OpResult result : op.getResults())
      dead[result.getResultNumber()] = !liveness.isLive(result);
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        sweep(nested, liveness);
    if (dead.any())
      removeLanes(&op, dead);
  }
}

} // namespace

void eraseDeadCode(func::FuncOp function) { sweep(function.front(), Liveness(function)); }

void eraseUnusedScalars(Block &body) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&op))
      op.erase();
}

void forwardInvariantCarries(func::FuncOp function) {
  function.walk([](Operation *op) {
    if (!isa<scf::ForOp, scf::WhileOp>(op) || !hasLanes(op))
      return;
    for (unsigned i = 0; i < op->getNumResults(); ++i) {
      Lane lane = laneOf(op, i);
      Value initial = lane.feeds.front()->get();
      if (llvm::all_of(lane.feeds, [&](OpOperand *feed) {
            return feed->get() == initial || llvm::is_contained(lane.values, feed->get());
          }))
        for (Value value : lane.values)
          value.replaceAllUsesWith(initial);
    }
  });
}

} // namespace shoal::importer
