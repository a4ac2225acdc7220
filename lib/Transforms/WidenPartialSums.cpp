#include "WidenPartialSums.h"

#include "PassSupport.h"
#include "shoal/Dialect/Prim/TensorBuilder.h"

#include "shoal/Analysis/PartialSums.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using shoal::spmd::ShardingRule;

namespace shoal {
#define GEN_PASS_DEF_WIDENPARTIALSUMSPASS
#include "shoal/Transforms/Passes.h.inc"

namespace {

bool isHalf(Value value) { return isa<BFloat16Type, Float16Type>(getElementTypeOrSelf(value)); }

void setWideType(Value value) {
  Type wide = Float32Type::get(value.getContext());
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  value.setType(tensor ? tensor.clone(wide) : wide);
}

bool onlyRounds(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic || generic.getNumDpsInputs() != 1 || generic.getNumReductionLoops() > 0)
    return false;
  auto rounding =
      generic.getBody()->getTerminator()->getOperand(0).getDefiningOp<arith::TruncFOp>();
  return rounding && rounding.getIn() == generic.getBody()->getArgument(0) &&
         rounding.getIn().getType().isF32();
}

/// Whether an op means the same, but for rounding, with f32 for each of its 16-bit floats.
bool canWiden(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic)
    return isa<tensor::TensorDialect, prim::PrimDialect>(op->getDialect()) &&
           (op->getNumRegions() == 0 || !isHalf(op->getResult(0)));
  return llvm::all_of(generic.getBody()->without_terminator(), [](Operation &scalarOp) {
    return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp, arith::NegFOp,
               arith::SelectOp, arith::ExtFOp, arith::TruncFOp, arith::ConstantOp>(scalarOp) ||
           (llvm::none_of(scalarOp.getOperands(), isHalf) &&
            llvm::none_of(scalarOp.getResults(), isHalf));
  });
}

Value convertKeepingMarks(TensorBuilder &builder, Value value, Type type) {
  Value converted = builder.convert(value, type);
  SmallVector<Attribute> shards;
  for (spmd::Shard shard : getBatchShards(value))
    shards.push_back(builder.getAttr<spmd::ShardAttr>(shard));
  if (!shards.empty())
    converted.getDefiningOp()->setDiscardableAttr(
        batchAttrName, builder.getArrayAttr(builder.getArrayAttr(shards)));
  return converted;
}

void widenOperand(OpOperand &use) {
  Value value = use.get();
  if (!isHalf(value))
    return;
  TensorBuilder builder(use.getOwner()->getLoc(), use.getOwner());
  Type wide = builder.getF32Type();
  auto type = dyn_cast<RankedTensorType>(value.getType());
  SplatElementsAttr splat;
  if (!type)
    use.set(arith::ExtFOp::create(builder, wide, value));
  else if (matchPattern(value, m_Constant(&splat)))
    use.set(arith::ConstantOp::create(
        builder,
        DenseElementsAttr::get(type.clone(wide), splat.getSplatValue<APFloat>().convertToFloat())));
  else if (isShapeless(value))
    use.set(builder.remake(value, cast<RankedTensorType>(type.clone(wide))));
  else
    use.set(convertKeepingMarks(builder, value, wide));
}

void widenBody(Block &body) {
  for (Value argument : llvm::make_filter_range(body.getArguments(), isHalf))
    setWideType(argument);
  for (Operation &op : llvm::make_early_inc_range(body)) {
    if (isa<arith::ConstantOp>(op))
      continue;
    llvm::for_each(op.getOpOperands(), widenOperand);
    for (Value result : llvm::make_filter_range(op.getResults(), isHalf))
      setWideType(result);
    if (isa<arith::ExtFOp, arith::TruncFOp>(op) &&
        op.getOperand(0).getType() == op.getResult(0).getType()) {
      op.replaceAllUsesWith(op.getOperands());
      op.erase();
    }
  }
}

/// Gives a result the type f32, and rounds it for users that do not keep it partial.
void widenResult(Value result, const DenseSet<Value> &kept) {
  Type half = getElementTypeOrSelf(result);
  setWideType(result);
  if (kept.contains(result))
    return;
  TensorBuilder builder(result.getLoc(), result.getContext());
  builder.setInsertionPointAfterValue(result);
  Value rounded = convertKeepingMarks(builder, result, half);
  result.replaceAllUsesExcept(rounded, rounded.getDefiningOp());
}

DenseSet<Value> findBatchSums(func::FuncOp step) {
  DenseSet<Value> sums;
  for (Operation *op : listOps(step.front())) {
    if (!op->hasAttr(batchReductionAttrName))
      continue;
    ShardingRule rule = ShardingRule::of(op);
    for (spmd::Split split : getBatchSplits(rule))
      if (rule.getFactors()[split.factor].reduction == spmd::Reduction::Sum)
        sums.insert(op->getResult(0));
  }
  return sums;
}

DenseSet<Value> findKept(ArrayRef<Operation *> ops, const DenseSet<Value> &sums, bool isOverBatch) {
  RuleCache rules;
  return findKeptPartials(ops, sums, [&](Operation *op) -> SmallVector<ShardingRule::Operands, 1> {
    if (sums.contains(op->getResult(0)))
      return {rules[op].accumulators};
    if ((isOverBatch && !getBatchSplits(rules[op]).empty()) ||
        (!isOverBatch && rules[op].flops > 0) || !canWiden(op))
      return {};
    if (onlyRounds(op))
      return {{0}};
    // A stack of gradients only collects them, and adds nothing.
    return rules[op].indexed.empty() ? rules[op].linearIn : decltype(ShardingRule::linearIn)();
  });
}

bool widen(func::FuncOp step, const DenseSet<Value> &sums, bool isOverBatch) {
  SmallVector<Operation *> ops = listOps(step.front());
  DenseSet<Value> kept = findKept(ops, sums, isOverBatch);
  DenseSet<Value> keptHalves(llvm::from_range, llvm::make_filter_range(kept, isHalf));
  auto isKeptHalf = [&](Value value) { return keptHalves.contains(value); };
  SmallVector<OpOperand *> carried;
  for (Operation *op : ops) {
    for (Carry carry : getCarries(op)) {
      if (!isLoop(op) || !isKeptHalf(carry.getValues().back()))
        continue;
      llvm::append_range(carried, carry.getSources());
      for (Value value : carry.getValues())
        isa<OpResult>(value) ? widenResult(value, kept) : setWideType(value);
    }
    if (hasCarries(op) || op->getNumResults() != 1 ||
        !(isKeptHalf(op->getResult(0)) || llvm::any_of(op->getOperands(), isKeptHalf)))
      continue;
    llvm::for_each(op->getOpOperands(), widenOperand);
    if (auto generic = dyn_cast<linalg::GenericOp>(op))
      widenBody(*generic.getBody());
    if (isHalf(op->getResult(0)))
      widenResult(op->getResult(0), kept);
  }
  for (OpOperand *source : carried)
    widenOperand(*source);
  return !keptHalves.empty();
}

struct WidenPartialSumsPass : impl::WidenPartialSumsPassBase<WidenPartialSumsPass> {
  void runOnOperation() override {
    auto run = [&] {
      widen(getOperation(), findBatchSums(getOperation()), /*isOverBatch=*/true);
      return success();
    };
    if (failed(transformStep(getOperation(), run)))
      signalPassFailure();
  }
};

} // namespace

bool widenPartialSums(func::FuncOp step, const DenseSet<Value> &sums) {
  return !sums.empty() && widen(step, sums, /*isOverBatch=*/false);
}

} // namespace shoal
