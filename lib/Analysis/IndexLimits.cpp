#include "shoal/Analysis/IndexLimits.h"

#include "shoal/Analysis/Dataflow.h"
#include "shoal/Analysis/Step.h"
#include "shoal/Dialect/Prim/PrimOps.h"

using namespace mlir;

namespace shoal {

DenseMap<Value, int64_t> findIndexLimits(func::FuncOp step) {
  SmallVector<std::pair<int64_t, Value>> uses;
  auto addUse = [&](auto op) {
    for (int64_t dim : op.getIndexedDims())
      uses.push_back({getShape(op->getOperand(0))[dim], op.getIndices()});
  };
  step.walk([&](prim::GatherOp op) { addUse(op); });
  step.walk([&](prim::ScatterOp op) { addUse(op); });
  llvm::stable_sort(uses, llvm::less_first());

  DenseMap<Value, int64_t> limits;
  auto isUnlimitedInteger = [&](Value value) {
    Type type = getElementTypeOrSelf(value);
    return type.isIntOrIndex() && !type.isInteger(1) && !limits.contains(value);
  };
  for (auto [length, indices] : uses)
    for (Value value : findAncestors(indices, isUnlimitedInteger))
      limits.try_emplace(value, std::max<int64_t>(length, 1));
  return limits;
}

} // namespace shoal
