#include "PassSupport.h"

#include "shoal/Analysis/Dataflow.h"
#include "shoal/Analysis/IndexLimits.h"

using namespace mlir;

namespace shoal {
#define GEN_PASS_DEF_ASSIGNROLESPASS
#include "shoal/Transforms/Passes.h.inc"

namespace {

bool carriesBatch(Value value) { return !getBatchShards(value).empty(); }

/// What the batch is computed with: the values that carry it, and their ancestors.
DenseSet<Value> findBatchAncestors(ArrayRef<Operation *> ops) {
  SmallVector<Value> roots;
  for (Operation *op : ops)
    for (Value value : getDescribedValues(op))
      if (carriesBatch(value))
        roots.push_back(value);
  return findAncestors(roots);
}

Role getArgumentRole(func::FuncOp step, BlockArgument argument, const DenseSet<Value> &feedsBatch) {
  bool isState = getStateResult(step, argument.getArgNumber()).has_value();
  if (!isTensor(argument))
    return Role::NonTensor;
  if (carriesBatch(argument))
    return isState ? Role::Other : Role::Batch;
  if (isa<FloatType>(getElementTypeOrSelf(argument)) && feedsBatch.contains(argument))
    return isState ? Role::Parameter : Role::FrozenWeight;
  return isState ? Role::OptimizerState : Role::Other;
}

void markArguments(func::FuncOp step, const DenseSet<Value> &feedsBatch) {
  Builder builder(step);
  auto attributes = BoundaryAttributes::ofArguments(step);
  DenseMap<Value, int64_t> limits = findIndexLimits(step);
  for (BlockArgument argument : step.getArguments()) {
    NamedAttrList &list = attributes[argument.getArgNumber()];
    if (!list.get(roleAttrName))
      list.set(roleAttrName,
               builder.getStringAttr(getRoleName(getArgumentRole(step, argument, feedsBatch))));
    if (int64_t limit = limits.lookup(argument))
      list.set(indexLimitAttrName, builder.getI64IntegerAttr(limit));
  }
  attributes.apply();
}

/// The roles of the values that ops make, given those of the arguments.
class ValueRoles {
public:
  ValueRoles(func::FuncOp step, ArrayRef<Operation *> ops, const DenseSet<Value> &feedsBatch)
      : feedsBatch(feedsBatch) {
    SmallVector<Value> weights, state, batch, newState, newParameters;
    for (BlockArgument argument : step.getArguments()) {
      if (isWeight(getRole(argument)))
        weights.push_back(argument);
      if (carriesBatch(argument))
        batch.push_back(argument);
      if (std::optional<unsigned> result = getStateResult(step, argument.getArgNumber())) {
        state.push_back(argument);
        newState.push_back(getReturn(step)->getOperand(*result));
        if (getRole(argument) == Role::Parameter)
          newParameters.push_back(newState.back());
      }
    }
    llvm::append_range(batch, llvm::make_filter_range(feedsBatch, carriesBatch));
    fromWeights = findDescendants(weights);
    fromBatch = findDescendants(batch);
    feedsState = findAncestors(newState);
    findGradients(ops, state, findAncestors(newParameters));
  }

  Role get(Value value) const {
    if (!isTensor(value))
      return Role::NonTensor;
    if (gradients.contains(value))
      return Role::Gradient;
    bool isUpdate = feedsState.contains(value) && !feedsBatch.contains(value);
    if (isUpdate && !isShapeless(value))
      return Role::OptimizerState;
    if (fromBatch.contains(value))
      return Role::Activation;
    return fromWeights.contains(value) ? Role::Parameter : Role::Other;
  }

private:
  void findGradients(ArrayRef<Operation *> ops, ArrayRef<Value> state,
                     const DenseSet<Value> &feedsParameters) {
    auto isUpdate = [&](Value value) {
      return feedsParameters.contains(value) && !feedsBatch.contains(value);
    };
    SmallVector<Value> sums;
    for (Operation *op : ops)
      if (op->hasAttr(batchReductionAttrName) && isUpdate(op->getResult(0)))
        sums.push_back(op->getResult(0));
    DenseSet<Value> isSum(llvm::from_range, sums);
    DenseSet<Value> metState = findDescendants(state, [&](Value value) {
      return !fromBatch.contains(value) || (isUpdate(value) && !isSum.contains(value));
    });
    gradients = findDescendants(
        sums, [&](Value value) { return isUpdate(value) && !metState.contains(value); });
  }

  const DenseSet<Value> &feedsBatch;
  DenseSet<Value> fromWeights, fromBatch, feedsState, gradients;
};

struct AssignRolesPass : impl::AssignRolesPassBase<AssignRolesPass> {
  static LogicalResult run(func::FuncOp step) {
    SmallVector<Operation *> ops = listOps(step.front());
    DenseSet<Value> feedsBatch = findBatchAncestors(ops);
    markArguments(step, feedsBatch);
    ValueRoles roles(step, ops, feedsBatch);
    for (Operation *op : ops)
      if (op->getNumResults() > 0 && !hasCarries(op) &&
          !isa<arith::ConstantOp, tensor::EmptyOp>(op))
        op->setDiscardableAttr(
            roleAttrName,
            StringAttr::get(op->getContext(), getRoleName(roles.get(op->getResult(0)))));
    return success();
  }

  void runOnOperation() override {
    if (failed(transformStep(getOperation(), [&] { return run(getOperation()); })))
      signalPassFailure();
  }
};

} // namespace
} // namespace shoal
