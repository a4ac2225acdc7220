#include "Rewrite/Rewriting.h"
#include "Schedule/Liveness.h"

namespace shoal::codegen {

#define GEN_PASS_DEF_FREEEARLYPASS
#include "shoal/Codegen/Passes.h.inc"

namespace {

/// The most ops that a call moves past.
constexpr int reach = 6;

bool isView(Operation *op) { return isa<prim::ReshapeOp, tensor::ExtractSliceOp>(op); }

struct FreeEarlyPass : impl::FreeEarlyPassBase<FreeEarlyPass> {
  void runOnOperation() override {
    func::FuncOp step = findStep(getOperation());
    if (!step)
      return;
    Liveness liveness(step);
    SmallVector<Operation *> calls;
    walkStep(step.front(), [&](Operation *op) {
      if (isLibraryCall(op))
        calls.push_back(op);
    });
    for (Operation *call : calls)
      advance(call, liveness);
  }

  static void advance(Operation *call, const Liveness &liveness) {
    // It takes the views along that only it reads.
    SmallVector<Operation *> moving{call};
    for (size_t next = 0; next < moving.size(); ++next)
      for (Value operand : moving[next]->getOperands())
        if (Operation *view = operand.getDefiningOp();
            view && isView(view) && view->hasOneUse() && view->getBlock() == call->getBlock())
          moving.push_back(view);
    SetVector<Value> needed, dying;
    for (Operation *op : moving)
      needed.insert_range(op->getOperands());
    for (Value operand : call->getOperands())
      if (Value owner = liveness.getOwner(operand);
          isa<OpResult>(owner) && liveness.isDeadAfter(owner, call))
        dying.insert(owner);
    auto sizeOf = [](auto values) { return llvm::sum_of(llvm::map_range(values, bytesOf)); };
    Operation *place = nullptr, *passed = call;
    // Of the moving ops, those that the search has met, and those that lie after the place.
    SmallVector<Operation *> met{call}, moved;
    for (int count = 0; count < reach && (passed = passed->getPrevNode());) {
      if (llvm::is_contained(moving, passed)) {
        met.push_back(passed);
        continue;
      }
      for (Value operand : passed->getOperands())
        dying.remove(liveness.getOwner(operand));
      if (!(isLibraryCall(passed) || isView(passed) || isa<func::CallOp>(passed)) ||
          llvm::any_of(passed->getResults(), [&](Value value) { return needed.contains(value); }) ||
          sizeOf(dying.getArrayRef()) <= 2 * sizeOf(ValueRange(call->getResults())))
        break;
      place = passed, moved = met;
      count += !isView(passed);
    }
    for (Operation *op : llvm::reverse(moved))
      op->moveBefore(place);
  }
};

} // namespace
} // namespace shoal::codegen
