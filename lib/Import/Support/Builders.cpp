#include "Support/Builders.h"

#include "Support/Scalar.h"
#include "shoal/Dialect/Prim/PrimOps.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace shoal::importer {

/// Indexes a tensor of shape `from` whose dimensions are `dims` of `to`, or stretch from size 1.
static AffineMap broadcastMap(Builder &b, Dims from, Dims to, Dims dims) {
  SmallVector<AffineExpr> indices;
  for (auto [size, dim] : llvm::zip_equal(from, dims))
    indices.push_back(size == to[dim] ? b.getAffineDimExpr(dim) : b.getAffineConstantExpr(0));
  return AffineMap::get(to.size(), 0, indices, b.getContext());
}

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

AffineMap projection(MLIRContext *context, int64_t loopCount, Dims loops) {
  auto results =
      llvm::map_to_vector(loops, [&](int64_t loop) { return getAffineDimExpr(loop, context); });
  return AffineMap::get(loopCount, 0, results, context);
}

Value buildConstant(OpsBuilder &b, TypedAttr value) { return arith::ConstantOp::create(b, value); }

Value buildSplat(OpsBuilder &b, Dims shape, TypedAttr element) {
  auto type = RankedTensorType::get(shape, element.getType());
  return buildConstant(b, DenseElementsAttr::get(type, ArrayRef<Attribute>(element)));
}

Value buildZeros(OpsBuilder &b, Dims shape, Type element) {
  return buildSplat(b, shape, b.getZeroAttr(element));
}

Value buildEmpty(OpsBuilder &b, Dims shape, Type element) {
  return tensor::EmptyOp::create(b, shape, element);
}

linalg::GenericOp buildGeneric(OpsBuilder &b, ValueRange inputs, ValueRange outputs,
                               ArrayRef<AffineMap> maps, BodyFn body) {
  SmallVector<utils::IteratorType> iterators(maps.back().getNumDims(),
                                             utils::IteratorType::reduction);
  for (AffineExpr result : maps.back().getResults())
    iterators[cast<AffineDimExpr>(result).getPosition()] = utils::IteratorType::parallel;
  auto generic = linalg::GenericOp::create(b, outputs.getTypes(), inputs, outputs, maps, iterators);
  OpBuilder::InsertionGuard guard(b);
  Block *block = b.createBlock(&generic.getRegion());
  for (Value operand : generic->getOperands())
    block->addArgument(elementOf(operand), b.getLoc());
  linalg::YieldOp::create(b, body(block->getArguments()));
  return generic;
}

Values buildMap(OpsBuilder &b, ValueRange inputs, Dims shape, TypeRange elements, BodyFn body) {
  AffineMap identity = b.getMultiDimIdentityMap(shape.size());
  SmallVector<AffineMap> maps;
  for (Value input : inputs)
    maps.push_back(broadcastMap(b, shapeOf(input), shape, otherDims(rankOf(input), {})));
  Values outputs;
  for (Type element : elements) {
    outputs.push_back(buildEmpty(b, shape, element));
    maps.push_back(identity);
  }
  return buildGeneric(
             b, inputs, outputs, maps,
             [&](ValueRange arguments) { return body(arguments.take_front(inputs.size())); })
      .getResults();
}

Value buildMap(OpsBuilder &b, ValueRange inputs, Dims shape, Type element, ScalarFn body) {
  return buildMap(b, inputs, shape, TypeRange(element),
                  [&](ValueRange arguments) { return Values{body(arguments)}; })[0];
}

Value buildBroadcast(OpsBuilder &b, Value input, Dims shape, Dims dims) {
  if (SplatElementsAttr splat; matchPattern(input, m_Constant(&splat)))
    return buildSplat(b, shape, splat.getSplatValue<TypedAttr>());
  AffineMap maps[] = {broadcastMap(b, shapeOf(input), shape, dims),
                      b.getMultiDimIdentityMap(shape.size())};
  return buildGeneric(b, input, buildEmpty(b, shape, elementOf(input)), maps,
                      [](ValueRange arguments) { return Values{arguments[0]}; })
      .getResult(0);
}

Value buildTranspose(OpsBuilder &b, Value input, Dims permutation) {
  if (llvm::is_sorted(permutation))
    return input;
  Shape inverse(permutation.size());
  for (auto [position, dim] : llvm::enumerate(permutation))
    inverse[dim] = static_cast<int64_t>(position);
  return buildBroadcast(b, input, pick(shapeOf(input), permutation), inverse);
}

Value buildReshape(OpsBuilder &b, Value input, Dims shape) {
  if (shapeOf(input) == shape)
    return input;
  return prim::ReshapeOp::create(b, typeOf(input).clone(shape), input);
}

Value buildIndex(OpsBuilder &b, int64_t loop, Type integer) {
  return arith::IndexCastOp::create(b, integer, linalg::IndexOp::create(b, loop));
}

Value buildIota(OpsBuilder &b, Dims shape, int64_t dim, Type element) {
  return buildMap(b, {}, shape, element, [&](ValueRange) -> Value {
    Type integer =
        element.isInteger() ? element : b.getIntegerType(shape[dim] > INT32_MAX ? 64 : 32);
    return convertScalar(b, buildIndex(b, dim, integer), integer, element);
  });
}

Value buildConvert(OpsBuilder &b, Value input, Type from, Type to) {
  if (signless(from) == signless(to))
    return input;
  return buildMap(b, input, shapeOf(input), signless(to),
                  [&](ValueRange x) { return convertScalar(b, x[0], from, to); });
}

Value buildBox(OpsBuilder &b, Value scalar) {
  if (scalar.getType().isIndex())
    scalar = b.createOrFold<arith::IndexCastOp>(b.getI64Type(), scalar);
  if (TypedAttr value; matchPattern(scalar, m_Constant(&value)))
    return buildSplat(b, {}, value);
  return tensor::FromElementsOp::create(b, RankedTensorType::get({}, scalar.getType()), scalar);
}

Value buildUnbox(OpsBuilder &b, Value tensor, Type scalarType) {
  Value scalar = tensor::ExtractOp::create(b, tensor, ValueRange());
  return scalarType.isIndex() ? arith::IndexCastOp::create(b, scalarType, scalar) : scalar;
}

OpFoldResult buildOffset(OpsBuilder &b, Value start, bool isUnsigned, int64_t limit) {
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

SmallVector<OpFoldResult> asIndices(OpsBuilder &b, Dims values) {
  return getAsIndexOpFoldResult(b.getContext(), values);
}

Value buildSlice(OpsBuilder &b, Value input, ArrayRef<OpFoldResult> offsets, Dims sizes,
                 Dims strides) {
  Shape ones(sizes.size(), 1);
  return tensor::ExtractSliceOp::create(b, typeOf(input).clone(sizes), input, offsets,
                                        asIndices(b, sizes),
                                        asIndices(b, strides.empty() ? Dims(ones) : strides));
}

Value buildUpdate(OpsBuilder &b, Value input, Value update, ArrayRef<OpFoldResult> offsets) {
  return tensor::InsertSliceOp::create(b, update, input, offsets, asIndices(b, shapeOf(update)),
                                       asIndices(b, Shape(offsets.size(), 1)));
}

void buildPrimRegion(OpsBuilder &b, Region &region, TypeRange arguments, BodyFn body) {
  OpBuilder::InsertionGuard guard(b);
  Block *block =
      b.createBlock(&region, {}, arguments, SmallVector<Location>(arguments.size(), b.getLoc()));
  prim::YieldOp::create(b, body(block->getArguments()));
}

Values cloneBody(OpBuilder &b, Block &block, ValueRange arguments) {
  IRMapping mapping;
  mapping.map(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator())
    b.clone(op, mapping);
  return llvm::map_to_vector(block.getTerminator()->getOperands(),
                             [&](Value value) { return mapping.lookupOrDefault(value); });
}

} // namespace shoal::importer
