#include "BlockOrder.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace shoal {

SmallVector<Value> getUsedValues(Operation *op) {
  SmallVector<Value> values(op->getOperands());
  visitUsedValuesDefinedAbove(op->getRegions(),
                              [&](OpOperand *use) { values.push_back(use->get()); });
  return values;
}

SmallVector<Operation *> getProducers(Operation *op) {
  SmallVector<Operation *> producers;
  for (Value value : getUsedValues(op))
    if (value.getDefiningOp() && value.getParentBlock() == op->getBlock())
      producers.push_back(value.getDefiningOp());
  return producers;
}

void emitWithProducers(ArrayRef<Operation *> roots, function_ref<bool(Operation *)> isDone,
                       function_ref<void(Operation *)> emit) {
  // The flag says that the op's producers have been pushed above it.
  SmallVector<std::pair<Operation *, bool>> stack;
  auto push = [&](ArrayRef<Operation *> ops) {
    for (Operation *op : llvm::reverse(ops))
      stack.push_back({op, false});
  };
  push(roots);
  while (!stack.empty()) {
    auto [op, isExpanded] = stack.pop_back_val();
    if (isDone(op))
      continue;
    if (isExpanded) {
      emit(op);
    } else {
      stack.push_back({op, true});
      push(getProducers(op));
    }
  }
}

} // namespace shoal
