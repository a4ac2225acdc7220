#include "shoal/Analysis/Step.h"

#include "shoal/Analysis/Carries.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace shoal {

static constexpr StringLiteral roleNames[] = {"batch",           "parameter",      "frozen_weight",
                                              "optimizer_state", "gradient",       "activation",
                                              "non_tensor",      "error_feedback", "other"};

StringRef getRoleName(Role role) { return roleNames[static_cast<size_t>(role)]; }

static std::optional<Role> parseRole(Attribute attribute) {
  auto name = dyn_cast_or_null<StringAttr>(attribute);
  const auto *found = llvm::find(roleNames, name ? name.getValue() : "");
  if (found == std::end(roleNames))
    return std::nullopt;
  return static_cast<Role>(found - std::begin(roleNames));
}

static Attribute getArgumentAttr(Value value, StringRef name) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto step = argument ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp()) : nullptr;
  return step ? step.getArgAttr(argument.getArgNumber(), name) : Attribute();
}

Role getRole(Value value) {
  Operation *op = findDescription(value).first;
  return parseRole(op ? op->getDiscardableAttr(roleAttrName) : getArgumentAttr(value, roleAttrName))
      .value_or(Role::Other);
}

std::optional<unsigned> getStateResult(func::FuncOp step, unsigned argument) {
  auto result = step.getArgAttrOfType<IntegerAttr>(argument, stateAttrName);
  return result ? std::optional<unsigned>(result.getValue().getZExtValue()) : std::nullopt;
}

SmallVector<spmd::Shard, 1> getBatchShards(Value value) {
  auto [op, index] = findDescription(value);
  if (!op) {
    if (auto shard = dyn_cast_or_null<spmd::ShardAttr>(getArgumentAttr(value, batchAttrName)))
      return {shard.getValue()};
    return {};
  }
  SmallVector<spmd::Shard, 1> shards;
  if (auto lists = dyn_cast_or_null<ArrayAttr>(op->getDiscardableAttr(batchAttrName)))
    for (auto shard : cast<ArrayAttr>(lists[index]).getAsRange<spmd::ShardAttr>())
      shards.push_back(shard.getValue());
  return shards;
}

SmallVector<spmd::Split, 1> getBatchSplits(const spmd::ShardingRule &rule) {
  return getSplitsAlong(rule, getBatchShards);
}

SmallVector<spmd::Split, 1>
getSplitsAlong(const spmd::ShardingRule &rule,
               function_ref<SmallVector<spmd::Shard, 1>(Value)> getShards, bool throughLookups) {
  SmallVector<spmd::Split, 1> splits;
  if (rule.getFactors().empty())
    return splits;
  for (unsigned slot : llvm::seq(rule.getNumSlots()))
    for (spmd::Shard shard : getShards(rule.getValue(slot)))
      if (auto split = rule.findSplit(slot, shard, throughLookups);
          split && !llvm::is_contained(splits, *split))
        splits.push_back(*split);
  llvm::sort(splits, [&](spmd::Split a, spmd::Split b) {
    return std::tuple(rule.reduces(a), a.factor, a.outer, a.inner) <
           std::tuple(rule.reduces(b), b.factor, b.outer, b.inner);
  });
  return splits;
}

std::string describeArgument(func::FuncOp step, unsigned argument) {
  std::string text = "argument " + std::to_string(argument);
  if (auto name = step.getArgAttrOfType<StringAttr>(argument, nameAttrName))
    text += " ('" + name.str() + "')";
  return text;
}

bool isPartitioned(func::FuncOp step) { return step->hasAttr(spmd::partitionedAttrName); }

static LogicalResult verifyState(func::FuncOp step, unsigned argument, Attribute attribute,
                                 llvm::BitVector &replaced, spmd::ErrorEmitter error) {
  auto number = dyn_cast<IntegerAttr>(attribute);
  if (!number || number.getValue().uge(step.getNumResults()))
    return error() << "is state for result " << attribute << ", but the step has "
                   << step.getNumResults() << " results";
  unsigned result = number.getValue().getZExtValue();
  Type type = step.getArgumentTypes()[argument];
  if (step.getResultTypes()[result] != type)
    return error() << "is " << type << ", so result " << result << ", which is "
                   << step.getResultTypes()[result] << ", cannot replace it";
  if (replaced.test(result))
    return error() << "is state for result " << result << ", which already replaces another";
  replaced.set(result);
  return success();
}

static LogicalResult verifyArgument(func::FuncOp step, unsigned argument,
                                    llvm::BitVector &replaced) {
  auto error = [&] {
    return std::move(emitError(step.getArgument(argument).getLoc())
                     << describeArgument(step, argument) << " ");
  };
  if (Attribute state = step.getArgAttr(argument, stateAttrName))
    if (failed(verifyState(step, argument, state, replaced, error)))
      return failure();
  if (Attribute role = step.getArgAttr(argument, roleAttrName); role && !parseRole(role))
    return error() << "has the unknown role " << role << "; the roles are "
                   << llvm::join(ArrayRef(roleNames), ", ");
  Attribute batch = step.getArgAttr(argument, batchAttrName);
  if (!batch)
    return success();
  if (!isa<spmd::ShardAttr>(batch))
    return error() << "needs a #spmd.shard in '" << batchAttrName << "', not " << batch;
  auto global = step.getArgAttrOfType<TypeAttr>(argument, spmd::globalTypeAttrName);
  return spmd::verifyShard(cast<spmd::ShardAttr>(batch).getValue(),
                           global ? global.getValue() : step.getArgumentTypes()[argument],
                           [&] { return std::move(error() << "has a batch that "); });
}

static LogicalResult verifyValues(Operation *op) {
  auto error = [&] { return std::move(emitError(op->getLoc()) << "'" << op->getName() << "' "); };
  SmallVector<Value> values = getDescribedValues(op);
  for (Type type : llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
    if (auto tensor = dyn_cast<TensorType>(type); tensor && !tensor.hasStaticShape())
      return error() << "needs static shapes, but has " << type;
  Attribute batch = op->getDiscardableAttr(batchAttrName);
  if (!batch)
    return success();
  auto lists = dyn_cast<ArrayAttr>(batch);
  if (!lists || lists.size() != values.size() || !llvm::all_of(lists, [](Attribute list) {
        return isa<ArrayAttr>(list) &&
               llvm::all_of(cast<ArrayAttr>(list), llvm::IsaPred<spmd::ShardAttr>);
      }))
    return error() << "needs a list of #spmd.shard for each result in '" << batchAttrName << "'";
  for (Value value : values)
    for (spmd::Shard shard : getBatchShards(value))
      if (failed(spmd::verifyShard(shard, value.getType(), error)))
        return failure();
  return success();
}

LogicalResult verifyStep(func::FuncOp step) {
  if (!step.getBody().hasOneBlock())
    return emitError(step.getLoc()) << "@" << step.getName() << " needs a body of one block";
  llvm::BitVector replaced(step.getNumResults());
  for (BlockArgument argument : step.getArguments()) {
    if (auto type = dyn_cast<TensorType>(argument.getType()); type && !type.hasStaticShape())
      return emitError(argument.getLoc()) << describeArgument(step, argument.getArgNumber())
                                          << " needs a static shape, but is " << type;
    if (failed(verifyArgument(step, argument.getArgNumber(), replaced)))
      return failure();
  }
  return success(llvm::all_of(listOps(step.front()),
                              [](Operation *op) { return succeeded(verifyValues(op)); }));
}

bool isShapeless(Value value) {
  SplatElementsAttr splat;
  return value.getDefiningOp<tensor::EmptyOp>() || matchPattern(value, m_Constant(&splat));
}

const spmd::ShardingRule &RuleCache::operator[](Operation *op) {
  std::unique_ptr<spmd::ShardingRule> &rule = rules[op];
  if (!rule)
    rule = std::make_unique<spmd::ShardingRule>(spmd::ShardingRule::of(op));
  return *rule;
}

} // namespace shoal
