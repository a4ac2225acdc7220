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

Value TensorBuilder::resize(Value tensor, int64_t dim, int64_t length) {
  SmallVector<int64_t> shape(getShape(tensor)), zeros(shape.size()), high(shape.size());
  high[dim] = length - shape[dim];
  shape[dim] = length;
  if (high[dim] == 0)
    return tensor;
  RankedTensorType type = typeOf(tensor).clone(shape);
  if (high[dim] < 0)
    return tensor::ExtractSliceOp::create(*this, type, tensor, ValueRange(), ValueRange(),
                                          ValueRange(), zeros, shape,
                                          SmallVector<int64_t>(shape.size(), 1));
  Value zero = arith::ConstantOp::create(*this, getZeroAttr(type.clone(ArrayRef<int64_t>())));
  return prim::PadOp::create(*this, type, tensor, zero, zeros, high, zeros);
}

Value TensorBuilder::transpose(Value tensor, ArrayRef<int64_t> order) {
  return map(tensor, typeOf(tensor).clone(applyPermutation(getShape(tensor), order)),
             inversePermutation(AffineMap::getPermutationMap(order, getContext())),
             [](OpBuilder &, Value element) { return element; });
}

Value TensorBuilder::convert(Value tensor, Type elementType) {
  RankedTensorType type = typeOf(tensor);
  if (type.getElementType() == elementType)
    return tensor;
  return map(tensor, cast<RankedTensorType>(type.clone(elementType)),
             getMultiDimIdentityMap(type.getRank()), [&](OpBuilder &body, Value element) -> Value {
               if (elementType.getIntOrFloatBitWidth() > type.getElementTypeBitWidth())
                 return arith::ExtFOp::create(body, getLoc(), elementType, element);
               return arith::TruncFOp::create(body, getLoc(), elementType, element);
             });
}

Value TensorBuilder::mask(Value tensor, TypedAttr otherwise,
                          function_ref<Value(OpBuilder &)> keep) {
  RankedTensorType type = typeOf(tensor);
  return map(tensor, type, getMultiDimIdentityMap(type.getRank()),
             [&](OpBuilder &body, Value element) -> Value {
               Value isKept = keep(body);
               return arith::SelectOp::create(body, getLoc(), isKept, element,
                                              arith::ConstantOp::create(body, getLoc(), otherwise));
             });
}

Value TensorBuilder::remake(Value shapeless, RankedTensorType type) {
  if (shapeless.getType() == type)
    return shapeless;
  SplatElementsAttr splat;
  if (matchPattern(shapeless, m_Constant(&splat)))
    return arith::ConstantOp::create(*this, splat.resizeSplat(type));
  return tensor::EmptyOp::create(*this, type, ValueRange());
}

Value TensorBuilder::map(Value tensor, RankedTensorType type, AffineMap inputMap,
                         function_ref<Value(OpBuilder &, Value)> compute) {
  Value output = tensor::EmptyOp::create(*this, type, ValueRange());
  return linalg::GenericOp::create(
             *this, TypeRange(type), tensor, output,
             ArrayRef{inputMap, getMultiDimIdentityMap(type.getRank())},
             SmallVector<utils::IteratorType>(type.getRank(), utils::IteratorType::parallel),
             [&](OpBuilder &body, Location location, ValueRange elements) {
               linalg::YieldOp::create(body, location, compute(body, elements.front()));
             })
      .getResult(0);
}

} // namespace shoal
