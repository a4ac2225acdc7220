#include "Rewrite/Rewriting.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

namespace shoal::codegen {

using Combiner = arith::AtomicRMWKind;

Value Rewriter::empty(ArrayRef<int64_t> shape, Type elementType) {
  return tensor::EmptyOp::create(*this, shape, elementType);
}

Value Rewriter::splat(ArrayRef<int64_t> shape, TypedAttr element) {
  auto type = RankedTensorType::get(shape, element.getType());
  return arith::ConstantOp::create(*this, DenseElementsAttr::get(type, Attribute(element)));
}

Value Rewriter::integer(int64_t value, Type type) {
  return arith::ConstantOp::create(*this, getIntegerAttr(type, value));
}

Value Rewriter::reshape(Value input, ArrayRef<int64_t> shape) {
  if (shapeOf(input) == shape)
    return input;
  return prim::ReshapeOp::create(*this, RankedTensorType::get(shape, elementTypeOf(input)), input);
}

Value Rewriter::pad(Value input, ArrayRef<int64_t> low, ArrayRef<int64_t> high,
                    ArrayRef<int64_t> interior) {
  if (llvm::all_of(llvm::concat<const int64_t>(low, high, interior),
                   [](int64_t each) { return each == 0; }))
    return input;
  Shape shape(shapeOf(input));
  for (auto [size, before, after, between] : llvm::zip_equal(shape, low, high, interior))
    size += before + after + (size - 1) * between;
  Type type = elementTypeOf(input);
  return prim::PadOp::create(*this, RankedTensorType::get(shape, type), input,
                             splat({}, getZeroAttr(type)), low, high, interior);
}

Value Rewriter::resize(Value input, ArrayRef<int64_t> shape) {
  Shape zeros(shape.size(), 0), kept, added;
  for (auto [size, wanted] : llvm::zip_equal(shapeOf(input), shape)) {
    kept.push_back(std::min(size, wanted));
    added.push_back(wanted - kept.back());
  }
  auto list = [&](ArrayRef<int64_t> values) {
    return getAsIndexOpFoldResult(getContext(), values);
  };
  if (ArrayRef(kept) != shapeOf(input))
    input = tensor::ExtractSliceOp::create(*this, input, list(zeros), list(kept),
                                           list(Shape(shape.size(), 1)));
  return pad(input, zeros, added, zeros);
}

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

AffineMap Rewriter::project(unsigned loopCount, ArrayRef<int64_t> dims) {
  auto results = llvm::map_to_vector(dims, [&](int64_t dim) { return getAffineDimExpr(dim); });
  return AffineMap::get(loopCount, 0, results, getContext());
}

linalg::GenericOp Rewriter::fold(ValueRange inputs, ArrayRef<AffineMap> maps, ValueRange inits,
                                 function_ref<SmallVector<Value>(ValueRange)> body) {
  int64_t keptCount = shapeOf(inits.front()).size();
  unsigned loopCount = maps.empty() ? keptCount : maps.front().getNumDims();
  SmallVector<AffineMap> allMaps(maps);
  allMaps.append(inits.size(), project(loopCount, llvm::to_vector(llvm::seq(keptCount))));
  SmallVector<utils::IteratorType> iterators(keptCount, utils::IteratorType::parallel);
  iterators.resize(loopCount, utils::IteratorType::reduction);
  // The callback's builder is this one, moved into the body.
  return linalg::GenericOp::create(*this, inits.getTypes(), inputs, inits, allMaps, iterators,
                                   [&](OpBuilder &, Location, ValueRange elements) {
                                     linalg::YieldOp::create(*this, body(elements));
                                   });
}

Value Rewriter::elementwise(ArrayRef<int64_t> shape, Type elementType, ValueRange inputs,
                            ArrayRef<AffineMap> maps, function_ref<Value(ValueRange)> body) {
  auto yield = [&](ValueRange elements) { return SmallVector<Value>{body(elements.drop_back())}; };
  return fold(inputs, maps, empty(shape, elementType), yield).getResult(0);
}

Value Rewriter::copy(Value input, AffineMap map, ArrayRef<int64_t> shape, Type elementType) {
  bool widens = elementType != elementTypeOf(input);
  if (!widens && map.isIdentity() && shapeOf(input) == shape)
    return input;
  return elementwise(shape, elementType, input, map, [&](ValueRange elements) -> Value {
    return widens ? arith::ExtFOp::create(*this, elementType, elements[0]) : elements[0];
  });
}

Value Rewriter::transpose(Value input, ArrayRef<int64_t> order) {
  return copy(input, project(order.size(), invertPermutationVector(order)),
              applyPermutation(shapeOf(input), order), elementTypeOf(input));
}

Value Rewriter::broadcastScalar(Value input, ArrayRef<int64_t> shape) {
  if (TypedAttr element = getSplatValue(input))
    return splat(shape, element);
  return copy(input, project(shape.size(), {}), shape, elementTypeOf(input));
}

Value Rewriter::combine(Combiner kind, Value lhs, Value rhs) {
  AffineMap identity = getMultiDimIdentityMap(shapeOf(lhs).size());
  return elementwise(
      shapeOf(lhs), elementTypeOf(lhs), {lhs, rhs}, {identity, identity}, [&](ValueRange elements) {
        return arith::getReductionOp(kind, *this, getLoc(), elements[0], elements[1]);
      });
}

SmallVector<Value> Rewriter::inlineRegion(Region &region, ValueRange arguments) {
  IRMapping mapping;
  mapping.map(region.getArguments(), arguments);
  for (Operation &op : region.front().without_terminator())
    clone(op, mapping);
  return llvm::map_to_vector(region.front().getTerminator()->getOperands(),
                             [&](Value value) { return mapping.lookupOrDefault(value); });
}

Value Rewriter::tabulate(linalg::GenericOp op, Value scalar, ArrayRef<int64_t> order) {
  Slice slice = getSlice(*op.getBody(), scalar);
  SmallVector<int64_t> dimOfLoop = invertPermutationVector(order);
  AffineMap toLoops = project(order.size(), dimOfLoop);
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  for (BlockArgument argument : slice.arguments) {
    OpOperand *operand = &op->getOpOperand(argument.getArgNumber());
    inputs.push_back(operand->get());
    maps.push_back(op.getMatchingIndexingMap(operand).compose(toLoops));
  }
  SmallVector<int64_t> shape = applyPermutation(op.getStaticLoopRanges(), order);
  if (slice.ops.empty() && inputs.size() == 1 && isa<RankedTensorType>(inputs[0].getType()))
    return copy(inputs[0], maps[0], shape, scalar.getType());
  return elementwise(shape, scalar.getType(), inputs, maps, [&](ValueRange elements) {
    IRMapping mapping;
    mapping.map(slice.arguments, elements);
    for (Operation *original : slice.ops)
      if (auto index = dyn_cast<linalg::IndexOp>(clone(*original, mapping)))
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
