#include "../PassSupport.h"
#include "BlockOrder.h"

#include "shoal/Analysis/StateGroups.h"

using namespace mlir;

namespace shoal {
#define GEN_PASS_DEF_ADVANCEUPDATESPASS
#include "shoal/Transforms/Passes.h.inc"

namespace {

bool worksOnBatch(Operation *op) {
  return op
      ->walk([](Operation *nested) {
        bool isMarked = nested->hasAttr(batchAttrName) || nested->hasAttr(batchReductionAttrName);
        return isMarked ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Orders a step as its forward and backward passes, which stay as they are, and the updates,
/// each of which follows the last op of the passes that it has to.
class UpdateScheduler {
public:
  explicit UpdateScheduler(func::FuncOp step)
      : step(step), ops(llvm::make_pointer_range(step.front().without_terminator())) {}

  void run() {
    freeWeightsFirst();
    findPasses();
    findTimes();
    std::multimap<int64_t, SmallVector<Operation *>> updates;
    for (const StateGroup &group : findStateGroups(step))
      updates.insert(describeUpdate(group));

    DenseSet<Operation *> done;
    auto emit = [&](ArrayRef<Operation *> roots) {
      emitWithProducers(
          roots, [&](Operation *op) { return done.contains(op); },
          [&](Operation *op) {
            done.insert(op);
            op->moveBefore(getReturn(step));
          });
    };
    auto next = updates.begin();
    for (auto [position, op] : llvm::enumerate(ops)) {
      if (passes.contains(op))
        emit(op);
      for (; next != updates.end() && next->first <= int64_t(position); ++next)
        emit(next->second);
    }
    emit(ops);
  }

private:
  /// Where a weight's gradient comes just before the last use of the gathered weight, swaps the
  /// two, so that the whole weight and the whole gradient are never alive together.
  void freeWeightsFirst() {
    std::optional<size_t> gradient;
    for (size_t position : llvm::seq(ops.size())) {
      Operation *op = ops[position];
      if (spmd::ShardingRule::of(op).flops == 0)
        continue;

      if (gradient && endsGatheredWeight(op, getSizeBytes(ops[*gradient]->getResult(0))))
        advance(position, *gradient);
      gradient = op->hasAttr(batchReductionAttrName) ? std::optional(position) : std::nullopt;
    }
  }

  static bool endsGatheredWeight(Operation *op, int64_t gradientBytes) {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return operand.getDefiningOp<spmd::RedistributeOp>() &&
             getSizeBytes(operand) >= std::max(gradientBytes / 2, getSizeBytes(op->getResult(0))) &&
             llvm::none_of(operand.getUsers(), [&](Operation *user) {
               return user->getBlock() != op->getBlock() || op->isBeforeInBlock(user);
             });
    });
  }

  /// Lists the op at `from` at `to`, unless it needs more than constants from between the two.
  void advance(size_t from, size_t to) {
    for (Operation *producer : getProducers(ops[from]))
      if (!producer->isBeforeInBlock(ops[to]) && !isShapeless(producer->getResult(0)))
        return;
    std::rotate(ops.begin() + to, ops.begin() + from, ops.begin() + from + 1);
  }

  /// All that the batch needs, and the reductions of what it gives. Ops with effects stay in order.
  void findPasses() {
    for (Operation *op : llvm::reverse(ops))
      if (passes.contains(op) || worksOnBatch(op) || !isMemoryEffectFree(op)) {
        passes.insert(op);
        passes.insert_range(getProducers(op));
      }
    for (Operation *op : ops) {
      bool sumsPartials = llvm::any_of(op->getOperands(), [&](Value operand) {
        spmd::LayoutAttr layout = spmd::getStatedLayout(operand);
        return layout && layout.hasPartial() && passes.contains(operand.getDefiningOp());
      });
      if (sumsPartials)
        passes.insert(op);
    }
  }

  void findTimes() {
    for (auto [position, op] : llvm::enumerate(ops)) {
      int64_t ready = passes.contains(op) ? position : 0;
      for (Operation *producer : getProducers(op))
        ready = std::max(ready, readyAt.lookup(producer));
      readyAt[op] = ready;
    }
    // A view or a fused cast of a weight reads the weight for as long as it is read itself.
    for (Operation *op : llvm::reverse(ops)) {
      if (!passes.contains(op))
        continue;
      int64_t last = readyAt[op];
      for (Value result : op->getResults())
        if (isWeight(getRole(result)) || isa<prim::BarrierOp>(op))
          last = std::max(last, lastReadAt.lookup(result));
      for (Value value : getUsedValues(op))
        lastReadAt[value] = std::max(lastReadAt[value], last);
    }
  }

  std::pair<int64_t, SmallVector<Operation *>> describeUpdate(const StateGroup &group) {
    int64_t time = 0;
    SmallVector<Operation *> roots;
    for (unsigned argument : group.arguments) {
      std::optional<unsigned> result = getStateResult(step, argument);
      Operation *root = result ? getReturn(step)->getOperand(*result).getDefiningOp() : nullptr;
      if (!root)
        continue;
      roots.push_back(root);
      time = std::max({time, readyAt[root], lastReadAt.lookup(step.getArgument(argument))});
    }
    return {time, roots};
  }

  func::FuncOp step;
  SmallVector<Operation *> ops;
  DenseSet<Operation *> passes;
  /// Positions in `ops`.
  DenseMap<Operation *, int64_t> readyAt;
  DenseMap<Value, int64_t> lastReadAt;
};

struct AdvanceUpdatesPass : impl::AdvanceUpdatesPassBase<AdvanceUpdatesPass> {
  void runOnOperation() override {
    auto schedule = [&] {
      UpdateScheduler(getOperation()).run();
      return success();
    };
    if (failed(transformStep(getOperation(), schedule)))
      signalPassFailure();
  }
};

} // namespace
} // namespace shoal
