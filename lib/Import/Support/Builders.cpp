#include "Support/Builders.h"

#include "Support/Scalar.h"
#include "shoal/Dialect/Prim/PrimOps.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace shoal::importer {

Type accumulatorOf(Type element) {
  return isHalf(element) ? Float32Type::get(element.getContext()) : element;
}

bool isCoreElement(Type type) {
  if (type.isSignlessInteger())
    return llvm::is_contained({1U, 8U, 16U, 32U, 64U}, type.getIntOrFloatBitWidth());
  return isHalf(type) || type.isF32() || type.isF64();
}

Type signless(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type)) {
    Type element = signless(tensor.getElementType());
    return element == tensor.getElementType() ? type : tensor.clone(element);
  }
  if (type.isInteger() && !type.isSignlessInteger())
    return IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
  return type;
}

Shape otherDims(int64_t tensorRank, Dims dims) {
  Shape others;
  for (int64_t dim = 0; dim < tensorRank; ++dim)
    if (!llvm::is_contained(dims, dim))
      others.push_back(dim);
  return others;
}

Shape pick(Dims values, Dims positions) {
  return llvm::map_to_vector(positions, [&](int64_t position) { return values[position]; });
}

Value buildIndex(TensorBuilder &b, int64_t loop, Type integer) {
  return arith::IndexCastOp::create(b, integer, linalg::IndexOp::create(b, loop));
}

Value buildIota(TensorBuilder &b, Dims shape, int64_t dim, Type element) {
  return b.map({}, shape, element, [&](ValueRange) -> Value {
    Type integer =
        element.isInteger() ? element : b.getIntegerType(shape[dim] > INT32_MAX ? 64 : 32);
    return convertScalar(b, buildIndex(b, dim, integer), integer, element);
  });
}

Value buildConvert(TensorBuilder &b, Value input, Type from, Type to) {
  if (signless(from) == signless(to))
    return input;
  return b.map(input, shapeOf(input), signless(to),
               [&](ValueRange x) { return convertScalar(b, x[0], from, to); });
}

Value buildBox(TensorBuilder &b, Value scalar) {
  if (scalar.getType().isIndex())
    scalar = b.createOrFold<arith::IndexCastOp>(b.getI64Type(), scalar);
  if (TypedAttr value; matchPattern(scalar, m_Constant(&value)))
    return b.splat({}, value);
  return tensor::FromElementsOp::create(b, RankedTensorType::get({}, scalar.getType()), scalar);
}

Value buildUnbox(TensorBuilder &b, Value tensor, Type scalarType) {
  Value scalar = tensor::ExtractOp::create(b, tensor, ValueRange());
  return scalarType.isIndex() ? arith::IndexCastOp::create(b, scalarType, scalar) : scalar;
}

OpFoldResult buildOffset(TensorBuilder &b, Value start, bool isUnsigned, int64_t limit) {
  if (limit == 0)
    return b.getIndexAttr(0);
  Value last = arith::ConstantIndexOp::create(b, limit);
  if (isUnsigned)
    return arith::MinUIOp::create(b, arith::IndexCastUIOp::create(b, b.getIndexType(), start), last)
        .getResult();
  Value offset =
      start.getType().isIndex() ? start : arith::IndexCastOp::create(b, b.getIndexType(), start);
  offset = arith::MaxSIOp::create(b, offset, arith::ConstantIndexOp::create(b, 0));
  return arith::MinSIOp::create(b, offset, last).getResult();
}

void buildPrimRegion(TensorBuilder &b, Region &region, TypeRange arguments, BodyFn body) {
  OpBuilder::InsertionGuard guard(b);
  Block *block =
      b.createBlock(&region, {}, arguments, SmallVector<Location>(arguments.size(), b.getLoc()));
  prim::YieldOp::create(b, body(block->getArguments()));
}

} // namespace shoal::importer
