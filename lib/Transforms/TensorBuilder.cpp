#include "TensorBuilder.h"

#include "PassSupport.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace shoal {

static RankedTensorType typeOf(Value tensor) { return cast<RankedTensorType>(tensor.getType()); }

Value TensorBuilder::reshape(Value tensor, ArrayRef<int64_t> shape) {
  if (getShape(tensor) == shape)
    return tensor;
  return prim::ReshapeOp::create(*this, typeOf(tensor).clone(shape), tensor);
}

Value TensorBuilder::slice(Value tensor, int64_t dim, int64_t offset, int64_t length) {
  SmallVector<int64_t> shape(getShape(tensor)), offsets(shape.size()), strides(shape.size(), 1);
  if (shape[dim] == length)
    return tensor;
  shape[dim] = length;
  offsets[dim] = offset;
  return tensor::ExtractSliceOp::create(*this, typeOf(tensor).clone(shape), tensor, ValueRange(),
                                        ValueRange(), ValueRange(), offsets, shape, strides);
}

/// The offsets, sizes and strides of one place along a tensor's first dimension.
static std::array<SmallVector<OpFoldResult>, 3> locateEntry(Value stack, OpFoldResult index) {
  Builder builder(stack.getContext());
  size_t count = getShape(stack).size();
  SmallVector<OpFoldResult> offsets(count, builder.getIndexAttr(0)),
      strides(count, builder.getIndexAttr(1));
  SmallVector<OpFoldResult> sizes = getAsIndexOpFoldResult(builder.getContext(), getShape(stack));
  offsets[0] = index;
  sizes[0] = builder.getIndexAttr(1);
  return {offsets, sizes, strides};
}

Value TensorBuilder::takeEntry(Value stack, OpFoldResult index) {
  auto [offsets, sizes, strides] = locateEntry(stack, index);
  Value entry =
      getShape(stack)[0] == 1
          ? stack
          : tensor::ExtractSliceOp::create(*this, stack, offsets, sizes, strides).getResult();
  return reshape(entry, getShape(stack).drop_front());
}

Value TensorBuilder::putEntry(Value stack, OpFoldResult index, Value entry) {
  auto [offsets, sizes, strides] = locateEntry(stack, index);
  SmallVector<int64_t> shape(getShape(stack));
  shape[0] = 1;
  entry = reshape(entry, shape);
  if (getShape(stack)[0] == 1)
    return entry;
  return tensor::InsertSliceOp::create(*this, entry, stack, offsets, sizes, strides);
}

Value TensorBuilder::resize(Value tensor, int64_t dim, int64_t length, TypedAttr fill) {
  SmallVector<int64_t> shape(getShape(tensor)), zeros(shape.size()), high(shape.size());
  if (length <= shape[dim])
    return slice(tensor, dim, 0, length);
  high[dim] = length - shape[dim];
  shape[dim] = length;
  RankedTensorType type = typeOf(tensor).clone(shape);
  Value filler = arith::ConstantOp::create(
      *this, DenseElementsAttr::get(type.clone(ArrayRef<int64_t>()),
                                    fill ? fill : getZeroAttr(type.getElementType())));
  return prim::PadOp::create(*this, type, tensor, filler, zeros, high, zeros);
}

Value TensorBuilder::transpose(Value tensor, ArrayRef<int64_t> order) {
  RankedTensorType type = typeOf(tensor).clone(applyPermutation(getShape(tensor), order));
  if (llvm::is_sorted(
          llvm::filter_to_vector(order, [&](int64_t dim) { return getShape(tensor)[dim] > 1; })))
    return reshape(tensor, type.getShape());
  AffineMap maps[] = {inversePermutation(AffineMap::getPermutationMap(order, getContext())),
                      getMultiDimIdentityMap(order.size())};
  return buildGeneric(tensor, tensor::EmptyOp::create(*this, type, ValueRange()), maps,
                      [](TensorBuilder &, ValueRange x) { return x[0]; });
}

Value TensorBuilder::convert(Value tensor, Type elementType) {
  Type from = getElementTypeOrSelf(tensor);
  if (from == elementType)
    return tensor;
  return compute(tensor, elementType, [&](TensorBuilder &body, ValueRange x) -> Value {
    if (elementType.getIntOrFloatBitWidth() > from.getIntOrFloatBitWidth())
      return arith::ExtFOp::create(body, elementType, x[0]);
    return arith::TruncFOp::create(body, elementType, x[0]);
  });
}

Value TensorBuilder::mask(Value tensor, TypedAttr otherwise,
                          function_ref<Value(OpBuilder &)> keep) {
  return compute(tensor, otherwise.getType(), [&](TensorBuilder &body, ValueRange x) {
    Value isKept = keep(body);
    return arith::SelectOp::create(body, isKept, x[0], arith::ConstantOp::create(body, otherwise));
  });
}

Value TensorBuilder::makeFloat(float value) {
  return arith::ConstantOp::create(*this, getF32FloatAttr(value));
}

Value TensorBuilder::combine(spmd::Reduction reduction, Value first, Value second) {
  using Kind = arith::AtomicRMWKind;
  auto apply = [&](Kind ofFloats, Kind ofIntegers) {
    return arith::getReductionOp(isa<FloatType>(first.getType()) ? ofFloats : ofIntegers, *this,
                                 getLoc(), first, second);
  };
  switch (reduction) {
  case spmd::Reduction::Max:
    return apply(Kind::maximumf, Kind::maxs);
  case spmd::Reduction::Min:
    return apply(Kind::minimumf, Kind::mins);
  case spmd::Reduction::UnsignedMax:
    return apply(Kind::maximumf, Kind::maxu);
  case spmd::Reduction::UnsignedMin:
    return apply(Kind::minimumf, Kind::minu);
  case spmd::Reduction::Prod:
    return apply(Kind::mulf, Kind::muli);
  default:
    return apply(Kind::addf, Kind::addi);
  }
}

Value TensorBuilder::compute(ValueRange inputs, Type elementType, Body body) {
  ArrayRef<int64_t> shape = getShape(inputs.front());
  AffineMap identity = getMultiDimIdentityMap(shape.size());
  SmallVector<AffineMap> maps;
  for (Value input : inputs)
    maps.push_back(AffineMap::get(
        shape.size(), 0, identity.getResults().take_front(getShape(input).size()), getContext()));
  maps.push_back(identity);
  return buildGeneric(inputs, tensor::EmptyOp::create(*this, shape, elementType), maps, body);
}

Value TensorBuilder::reduce(Value tensor, int64_t dim, Body step) {
  AffineMap identity = getMultiDimIdentityMap(getShape(tensor).size());
  RankedTensorType type = RankedTensorType::Builder(typeOf(tensor)).dropDim(dim);
  return buildGeneric(tensor, arith::ConstantOp::create(*this, getZeroAttr(type)),
                      {identity, identity.dropResult(dim)}, step);
}

Value TensorBuilder::remake(Value shapeless, RankedTensorType type) {
  if (shapeless.getType() == type)
    return shapeless;
  SplatElementsAttr splat;
  if (matchPattern(shapeless, m_Constant(&splat)))
    return arith::ConstantOp::create(*this, splat.resizeSplat(type));
  return tensor::EmptyOp::create(*this, type, ValueRange());
}

Value TensorBuilder::buildGeneric(ValueRange inputs, Value output, ArrayRef<AffineMap> maps,
                                  Body body) {
  auto iterators = llvm::map_to_vector(llvm::seq(maps.back().getNumDims()), [&](unsigned loop) {
    return maps.back().isFunctionOfDim(loop) ? utils::IteratorType::parallel
                                             : utils::IteratorType::reduction;
  });
  auto fill = [&](OpBuilder &nested, Location location, ValueRange elements) {
    TensorBuilder scalars(location, nested);
    linalg::YieldOp::create(scalars, body(scalars, elements));
  };
  return linalg::GenericOp::create(*this, output.getType(), inputs, output, maps, iterators, fill)
      .getResult(0);
}

} // namespace shoal
