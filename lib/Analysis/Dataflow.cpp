#include "shoal/Analysis/Dataflow.h"

#include "shoal/Analysis/Carries.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace shoal {

SmallVector<Value> getInputs(Value value) {
  auto get = [](OpOperand *use) { return use->get(); };
  if (std::optional<Carry> carry = Carry::of(value))
    return SmallVector<Value>(llvm::map_range(carry->getSources(), get));
  Operation *op = value.getDefiningOp();
  if (!op)
    return {};
  SmallVector<Value> inputs(op->getOperands());
  llvm::append_range(inputs, llvm::map_range(getCapturedTensors(op), get));
  return inputs;
}

static SmallVector<Value> getOutputs(Value value) {
  SmallVector<Value> outputs;
  for (OpOperand &use : value.getUses()) {
    Operation *op = use.getOwner();
    if (std::optional<Carry> carry = Carry::of(use)) {
      llvm::append_range(outputs, carry->getValues());
    } else if (!hasCarries(op)) {
      while (!hasCarries(op->getParentOp()) && !isa<func::FuncOp>(op->getParentOp()))
        op = op->getParentOp();
      llvm::append_range(outputs, op->getResults());
    }
  }
  return outputs;
}

static DenseSet<Value> search(ArrayRef<Value> roots, SmallVector<Value> (*getNeighbours)(Value),
                              ValueFilter filter) {
  DenseSet<Value> found(llvm::from_range, roots);
  SmallVector<Value> pending(roots);
  while (!pending.empty())
    for (Value next : getNeighbours(pending.pop_back_val()))
      if ((!filter || filter(next)) && found.insert(next).second)
        pending.push_back(next);
  return found;
}

DenseSet<Value> findAncestors(ArrayRef<Value> roots, ValueFilter filter) {
  return search(roots, getInputs, filter);
}

DenseSet<Value> findDescendants(ArrayRef<Value> roots, ValueFilter filter) {
  return search(roots, getOutputs, filter);
}

} // namespace shoal
