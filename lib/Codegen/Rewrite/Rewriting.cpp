#include "Rewrite/Rewriting.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

namespace shoal::codegen {

using Combiner = arith::AtomicRMWKind;

std::optional<std::array<BlockArgument, 2>> matchSum(Block &body) {
  Operation *terminator = body.getTerminator();
  Operation *add = terminator->getOperand(0).getDefiningOp();
  if (terminator->getNumOperands() != 1 || !isa_and_nonnull<arith::AddFOp, arith::AddIOp>(add))
    return std::nullopt;
  auto lhs = dyn_cast<BlockArgument>(add->getOperand(0));
  auto rhs = dyn_cast<BlockArgument>(add->getOperand(1));
  if (!lhs || !rhs || lhs == rhs || lhs.getOwner() != &body || rhs.getOwner() != &body)
    return std::nullopt;
  return std::array{lhs, rhs};
}

Value tabulate(TensorBuilder &builder, linalg::GenericOp op, Value scalar,
               ArrayRef<int64_t> order) {
  Slice slice = getSlice(*op.getBody(), scalar);
  SmallVector<int64_t> dimOfLoop = invertPermutationVector(order);
  AffineMap toLoops = builder.project(order.size(), dimOfLoop);
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  for (BlockArgument argument : slice.arguments) {
    OpOperand *operand = &op->getOpOperand(argument.getArgNumber());
    inputs.push_back(operand->get());
    maps.push_back(op.getMatchingIndexingMap(operand).compose(toLoops));
  }
  SmallVector<int64_t> shape = applyPermutation(op.getStaticLoopRanges(), order);
  if (slice.ops.empty() && inputs.size() == 1 && isa<RankedTensorType>(inputs[0].getType()))
    return builder.copy(inputs[0], maps[0], shape, scalar.getType());
  return builder.elementwise(shape, scalar.getType(), inputs, maps, [&](ValueRange elements) {
    IRMapping mapping;
    mapping.map(slice.arguments, elements);
    for (Operation *original : slice.ops)
      if (auto index = dyn_cast<linalg::IndexOp>(builder.clone(*original, mapping)))
        index.setDim(dimOfLoop[index.getDim()]);
    return mapping.lookupOrDefault(scalar);
  });
}

Slice getSlice(Block &body, Value scalar) {
  llvm::SmallDenseSet<Value, 16> needed{scalar};
  Slice slice;
  for (Operation &op : llvm::reverse(body)) {
    if (llvm::none_of(op.getResults(), [&](Value result) { return needed.contains(result); }))
      continue;
    slice.ops.push_back(&op);
    needed.insert_range(op.getOperands());
  }
  std::reverse(slice.ops.begin(), slice.ops.end());
  for (BlockArgument argument : body.getArguments())
    if (needed.contains(argument))
      slice.arguments.push_back(argument);
  return slice;
}

static std::optional<Combiner> getCombiner(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Combiner>>(op)
      .Case([](arith::AddFOp) { return Combiner::addf; })
      .Case([](arith::AddIOp) { return Combiner::addi; })
      .Case([](arith::MulFOp) { return Combiner::mulf; })
      .Case([](arith::MulIOp) { return Combiner::muli; })
      .Case([](arith::MaximumFOp) { return Combiner::maximumf; })
      .Case([](arith::MinimumFOp) { return Combiner::minimumf; })
      .Case([](arith::MaxSIOp) { return Combiner::maxs; })
      .Case([](arith::MinSIOp) { return Combiner::mins; })
      .Case([](arith::MaxUIOp) { return Combiner::maxu; })
      .Case([](arith::MinUIOp) { return Combiner::minu; })
      .Case([](arith::AndIOp) { return Combiner::andi; })
      .Case([](arith::OrIOp) { return Combiner::ori; })
      .Default([](Operation *) { return std::nullopt; });
}

std::optional<SimpleReduction> matchSimpleReduction(linalg::GenericOp op) {
  if (op.getNumResults() != 1 || isElementwise(op))
    return std::nullopt;
  BlockArgument accumulator = op.getBody()->getArguments().back();
  Operation *last = op.getBody()->getTerminator()->getOperand(0).getDefiningOp();
  if (!last || !accumulator.hasOneUse() || *accumulator.user_begin() != last)
    return std::nullopt;
  std::optional<Combiner> kind = getCombiner(last);
  if (!kind)
    return std::nullopt;
  return SimpleReduction{*kind, last->getOperand(last->getOperand(0) == accumulator ? 1 : 0)};
}

bool isNeutral(Value value, Combiner kind) {
  TypedAttr element = getSplatValue(value);
  if (!element || element.getType().isIndex())
    return false;
  if (kind == Combiner::addf)
    return cast<FloatAttr>(element).getValue().isZero();
  OpBuilder builder(value.getContext());
  return element == arith::getIdentityValueAttr(kind, element.getType(), builder, value.getLoc());
}

Shape getDims(AffineMap map) {
  Shape dims;
  for (AffineExpr expr : map.getResults())
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      dims.push_back(dim.getPosition());
  return dims;
}

void replaceOp(Operation *op, ValueRange values) {
  op->replaceAllUsesWith(values);
  op->erase();
}

} // namespace shoal::codegen
