#include "shoal/Analysis/StateGroups.h"

#include "shoal/Analysis/Carries.h"
#include "shoal/Analysis/Dataflow.h"

#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;

namespace shoal {

/// Joins each value that carries no batch with its inputs of the same shape.
static llvm::EquivalenceClasses<Value>
joinAlike(func::FuncOp step, SmallVectorImpl<std::pair<Value, int64_t>> &indexed) {
  llvm::EquivalenceClasses<Value> classes;
  auto join = [&](Value value, Value input) {
    if (!getShape(value).empty() && getShape(input) == getShape(value) && !isShapeless(input) &&
        getBatchShards(input).empty() && getBatchShards(value).empty())
      classes.unionSets(value, input);
  };
  for (Operation *op : listOps(step.front())) {
    for (Carry carry : getCarries(op))
      for (Value value : carry.getValues())
        for (Value input : getInputs(value))
          join(value, input);
    if (hasCarries(op))
      continue;
    spmd::ShardingRule rule = spmd::ShardingRule::of(op);
    for (auto [slot, dim] : rule.indexed)
      indexed.push_back({rule.getValue(slot), dim});
    for (Value result : op->getResults())
      for (Value input : op->getOperands())
        if (rule.flops == 0)
          join(result, input);
  }
  return classes;
}

std::vector<StateGroup> findStateGroups(func::FuncOp step) {
  SmallVector<std::pair<Value, int64_t>> indexed;
  llvm::EquivalenceClasses<Value> classes = joinAlike(step, indexed);
  llvm::MapVector<Value, StateGroup> groups;
  for (BlockArgument argument : step.getArguments()) {
    Role role = getRole(argument);
    if (!isWeight(role) && role != Role::OptimizerState)
      continue;
    StateGroup &group = groups[classes.getOrInsertLeaderValue(argument)];
    group.arguments.push_back(argument.getArgNumber());
    group.indexedDims.resize(getShape(argument).size());
  }
  for (auto [value, dim] : indexed)
    if (auto *group = groups.find(classes.getOrInsertLeaderValue(value)); group != groups.end())
      group->second.indexedDims.set(dim);
  auto values = llvm::make_second_range(groups);
  return {values.begin(), values.end()};
}

} // namespace shoal
