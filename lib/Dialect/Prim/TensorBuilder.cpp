#include "shoal/Dialect/Prim/TensorBuilder.h"

#include "shoal/Dialect/Prim/PrimOps.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace shoal {

using Shape = SmallVector<int64_t>;

static RankedTensorType typeOf(Value tensor) { return cast<RankedTensorType>(tensor.getType()); }
static ArrayRef<int64_t> shapeOf(Value tensor) { return typeOf(tensor).getShape(); }
static Shape countTo(size_t count) { return llvm::to_vector(llvm::seq<int64_t>(count)); }

/// Indexes a tensor of shape `from` whose dimensions are `dims` of `to`, or stretch from size 1.
static AffineMap getBroadcastMap(Builder &builder, ArrayRef<int64_t> from, ArrayRef<int64_t> to,
                                 ArrayRef<int64_t> dims) {
  SmallVector<AffineExpr> indices;
  for (auto [size, dim] : llvm::zip_equal(from, dims))
    indices.push_back(size == to[dim] ? builder.getAffineDimExpr(dim)
                                      : builder.getAffineConstantExpr(0));
  return AffineMap::get(to.size(), 0, indices, builder.getContext());
}

Value TensorBuilder::constant(TypedAttr value) { return arith::ConstantOp::create(*this, value); }

Value TensorBuilder::integer(int64_t value, Type type) {
  return constant(getIntegerAttr(type, value));
}

Value TensorBuilder::makeFloat(float value) { return constant(getF32FloatAttr(value)); }

Value TensorBuilder::splat(Dims shape, TypedAttr element) {
  auto type = RankedTensorType::get(shape, element.getType());
  return constant(DenseElementsAttr::get(type, Attribute(element)));
}

Value TensorBuilder::zeros(Dims shape, Type elementType) {
  return splat(shape, getZeroAttr(elementType));
}

Value TensorBuilder::empty(Dims shape, Type elementType) {
  return tensor::EmptyOp::create(*this, shape, elementType);
}

Value TensorBuilder::remake(Value shapeless, RankedTensorType type) {
  if (shapeless.getType() == type)
    return shapeless;
  if (SplatElementsAttr same; matchPattern(shapeless, m_Constant(&same)))
    return constant(same.resizeSplat(type));
  return empty(type.getShape(), type.getElementType());
}

SmallVector<OpFoldResult> TensorBuilder::indices(Dims values) {
  return getAsIndexOpFoldResult(getContext(), values);
}

AffineMap TensorBuilder::project(int64_t loopCount, Dims dims) {
  auto results = llvm::map_to_vector(dims, [&](int64_t dim) { return getAffineDimExpr(dim); });
  return AffineMap::get(loopCount, 0, results, getContext());
}

linalg::GenericOp TensorBuilder::generic(ValueRange inputs, ValueRange outputs, Maps maps,
                                         WideBody body) {
  auto iterators = llvm::map_to_vector(llvm::seq(maps.back().getNumDims()), [&](unsigned loop) {
    return maps.back().isFunctionOfDim(loop) ? utils::IteratorType::parallel
                                             : utils::IteratorType::reduction;
  });
  auto op = linalg::GenericOp::create(*this, outputs.getTypes(), inputs, outputs, maps, iterators);
  InsertionGuard guard(*this);
  Block *block = createBlock(&op.getRegion());
  for (Value operand : op->getOperands())
    block->addArgument(getElementTypeOrSelf(operand), getLoc());
  linalg::YieldOp::create(*this, body(block->getArguments()));
  return op;
}

linalg::GenericOp TensorBuilder::fold(ValueRange inputs, Maps maps, ValueRange inits,
                                      WideBody body) {
  Shape kept = countTo(shapeOf(inits.front()).size());
  SmallVector<AffineMap> all(maps);
  all.append(inits.size(), project(maps.empty() ? kept.size() : maps.front().getNumDims(), kept));
  return generic(inputs, inits, all, body);
}

Value TensorBuilder::reduce(Value tensor, int64_t dim, Body step) {
  AffineMap identity = getMultiDimIdentityMap(shapeOf(tensor).size());
  RankedTensorType type = RankedTensorType::Builder(typeOf(tensor)).dropDim(dim);
  return generic(tensor, constant(getZeroAttr(type)), {identity, identity.dropResult(dim)},
                 [&](ValueRange x) { return SmallVector<Value>{step(x)}; })
      .getResult(0);
}

Value TensorBuilder::elementwise(Dims shape, Type elementType, ValueRange inputs, Maps maps,
                                 Body body) {
  auto yield = [&](ValueRange x) { return SmallVector<Value>{body(x.drop_back())}; };
  return fold(inputs, maps, empty(shape, elementType), yield).getResult(0);
}

SmallVector<Value> TensorBuilder::map(ValueRange inputs, Dims shape, TypeRange elementTypes,
                                      WideBody body) {
  auto maps = llvm::map_to_vector(inputs, [&](Value input) {
    return getBroadcastMap(*this, shapeOf(input), shape, countTo(shapeOf(input).size()));
  });
  auto outputs = llvm::map_to_vector(elementTypes, [&](Type type) { return empty(shape, type); });
  return fold(inputs, maps, outputs,
              [&](ValueRange x) { return body(x.take_front(inputs.size())); })
      .getResults();
}

Value TensorBuilder::map(ValueRange inputs, Dims shape, Type elementType, Body body) {
  return map(inputs, shape, TypeRange(elementType),
             [&](ValueRange x) { return SmallVector<Value>{body(x)}; })
      .front();
}

Value TensorBuilder::compute(ValueRange inputs, Type elementType, Body body) {
  return map(inputs, shapeOf(inputs.front()), elementType, body);
}

Value TensorBuilder::combine(arith::AtomicRMWKind kind, Value lhs, Value rhs) {
  return compute({lhs, rhs}, getElementTypeOrSelf(lhs), [&](ValueRange x) {
    return arith::getReductionOp(kind, *this, getLoc(), x[0], x[1]);
  });
}

Value TensorBuilder::convert(Value tensor, Type elementType) {
  Type from = getElementTypeOrSelf(tensor);
  if (from == elementType)
    return tensor;
  return compute(tensor, elementType, [&](ValueRange x) -> Value {
    if (elementType.getIntOrFloatBitWidth() > from.getIntOrFloatBitWidth())
      return arith::ExtFOp::create(*this, elementType, x[0]);
    return arith::TruncFOp::create(*this, elementType, x[0]);
  });
}

Value TensorBuilder::mask(Value tensor, TypedAttr otherwise,
                          function_ref<Value(OpBuilder &)> keep) {
  return compute(tensor, otherwise.getType(), [&](ValueRange x) {
    Value isKept = keep(*this);
    return arith::SelectOp::create(*this, isKept, x[0], constant(otherwise));
  });
}

SmallVector<Value> TensorBuilder::inlineBlock(Block &block, ValueRange arguments) {
  IRMapping mapping;
  mapping.map(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator())
    clone(op, mapping);
  return llvm::map_to_vector(block.getTerminator()->getOperands(),
                             [&](Value value) { return mapping.lookupOrDefault(value); });
}

Value TensorBuilder::copy(Value input, AffineMap map, Dims shape, Type elementType) {
  bool widens = elementType != getElementTypeOrSelf(input);
  if (!widens && map.isIdentity() && shapeOf(input) == shape)
    return input;
  return elementwise(shape, elementType, input, map, [&](ValueRange x) -> Value {
    return widens ? arith::ExtFOp::create(*this, elementType, x[0]) : x[0];
  });
}

Value TensorBuilder::broadcast(Value input, Dims shape, Dims dims) {
  if (SplatElementsAttr same; matchPattern(input, m_Constant(&same)))
    return splat(shape, same.getSplatValue<TypedAttr>());
  return copy(input, getBroadcastMap(*this, shapeOf(input), shape, dims), shape,
              getElementTypeOrSelf(input));
}

Value TensorBuilder::transpose(Value input, Dims order) {
  if (llvm::is_sorted(order))
    return input;
  return broadcast(input, applyPermutation(shapeOf(input), order), invertPermutationVector(order));
}

Value TensorBuilder::reorder(Value input, Dims order) {
  auto isLong = [&](int64_t dim) { return shapeOf(input)[dim] > 1; };
  return llvm::is_sorted(llvm::filter_to_vector(order, isLong))
             ? reshape(input, applyPermutation(shapeOf(input), order))
             : transpose(input, order);
}

Value TensorBuilder::reshape(Value input, Dims shape) {
  if (shapeOf(input) == shape)
    return input;
  return prim::ReshapeOp::create(*this, typeOf(input).clone(shape), input);
}

Value TensorBuilder::extract(Value input, Offsets offsets, Dims sizes, Dims strides) {
  Shape ones(sizes.size(), 1);
  return tensor::ExtractSliceOp::create(*this, typeOf(input).clone(sizes), input, offsets,
                                        indices(sizes),
                                        indices(strides.empty() ? Dims(ones) : strides));
}

Value TensorBuilder::update(Value input, Value part, Offsets offsets) {
  return tensor::InsertSliceOp::create(*this, part, input, offsets, indices(shapeOf(part)),
                                       indices(Shape(offsets.size(), 1)));
}

Value TensorBuilder::slice(Value input, int64_t dim, int64_t offset, int64_t length) {
  Shape shape(shapeOf(input)), offsets(shape.size());
  if (std::exchange(shape[dim], length) == length)
    return input;
  offsets[dim] = offset;
  return extract(input, indices(offsets), shape);
}

Value TensorBuilder::takeEntry(Value stack, OpFoldResult index) {
  Shape shape(shapeOf(stack));
  SmallVector<OpFoldResult> offsets = indices(Shape(shape.size()));
  offsets[0] = index;
  bool isOnlyEntry = std::exchange(shape[0], 1) == 1;
  return reshape(isOnlyEntry ? stack : extract(stack, offsets, shape), Dims(shape).drop_front());
}

Value TensorBuilder::putEntry(Value stack, OpFoldResult index, Value entry) {
  Shape shape(shapeOf(stack));
  SmallVector<OpFoldResult> offsets = indices(Shape(shape.size()));
  offsets[0] = index;
  bool isOnlyEntry = std::exchange(shape[0], 1) == 1;
  entry = reshape(entry, shape);
  return isOnlyEntry ? entry : update(stack, entry, offsets);
}

Value TensorBuilder::pad(Value input, Dims low, Dims high, Dims interior, TypedAttr fill) {
  if (llvm::all_of(llvm::concat<const int64_t>(low, high, interior),
                   [](int64_t each) { return each == 0; }))
    return input;
  Shape shape(shapeOf(input));
  for (auto [size, before, after, between] : llvm::zip_equal(shape, low, high, interior))
    size += before + after + (size - 1) * between;
  Value filler = splat({}, fill ? fill : getZeroAttr(getElementTypeOrSelf(input)));
  return prim::PadOp::create(*this, typeOf(input).clone(shape), input, filler, low, high, interior);
}

Value TensorBuilder::resize(Value input, Dims shape, TypedAttr fill) {
  Shape none(shape.size()), kept, added;
  for (auto [size, wanted] : llvm::zip_equal(shapeOf(input), shape)) {
    kept.push_back(std::min(size, wanted));
    added.push_back(wanted - kept.back());
  }
  if (Dims(kept) != shapeOf(input))
    input = extract(input, indices(none), kept);
  return pad(input, none, added, none, fill);
}

Value TensorBuilder::resize(Value input, int64_t dim, int64_t length, TypedAttr fill) {
  Shape shape(shapeOf(input));
  shape[dim] = length;
  return resize(input, shape, fill);
}

} // namespace shoal
