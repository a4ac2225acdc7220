// Ops that make or rearrange elements at positions known in advance.
#include "StableHlo/Lowerings.h"

#include "Support/Constants.h"
#include "shoal/Dialect/Prim/PrimOps.h"

using namespace mlir;

namespace shoal::importer {
namespace {

Values lowerConstant(SourceOp &op) {
  auto value = dyn_cast_if_present<ElementsAttr>(op.attribute("value"));
  if (!op.require(value && value.getType() == op.op->getResult(0).getType(),
                  "needs a value of its result's type"))
    return {};
  DenseElementsAttr dense = listElements(value);
  if (!op.require(dense != nullptr,
                  "does not list its elements; print the module without eliding constants"))
    return {};
  return {op.b.constant(dense.bitcast(signless(dense.getElementType())))};
}

Values lowerUninitialized(SourceOp &op) {
  return {op.b.zeros(op.resultShape(), signless(op.resultElement()))};
}

Values lowerIota(SourceOp &op) {
  int64_t dim = op.integer("iota_dimension");
  if (!op.requireDims(dim, std::ssize(op.resultShape()), "dimensions"))
    return {};
  return {buildIota(op.b, op.resultShape(), dim, signless(op.resultElement()))};
}

Values lowerDimensionSize(SourceOp &op) {
  int64_t dim = op.integer("dimension");
  if (!op.requireDims(dim, rankOf(op.inputs[0]), "dimensions"))
    return {};
  auto size = static_cast<int32_t>(shapeOf(op.inputs[0])[dim]);
  return {op.b.splat({}, op.b.getI32IntegerAttr(size))};
}

Values broadcastTo(SourceOp &op, Dims dims) {
  Dims shape = op.resultShape();
  if (!op.requireDims(dims, std::ssize(shape), "dimensions"))
    return {};
  for (auto [size, dim] : llvm::zip_equal(shapeOf(op.inputs[0]), dims))
    if (!op.require(size == 1 || size == shape[dim], "cannot broadcast size {0} to {1}", size,
                    shape[dim]))
      return {};
  return {op.b.broadcast(op.inputs[0], shape, dims)};
}

Values lowerBroadcastInDim(SourceOp &op) {
  return broadcastTo(op, op.list("broadcast_dimensions", rankOf(op.inputs[0])));
}

Values lowerBroadcast(SourceOp &op) {
  Shape shape = op.list("broadcast_sizes");
  int64_t added = std::ssize(shape);
  llvm::append_range(shape, shapeOf(op.inputs[0]));
  op.requireShape(op.op->getResult(0), shape, "result");
  return broadcastTo(op, llvm::to_vector(llvm::seq(added, std::ssize(shape))));
}

Values lowerTranspose(SourceOp &op) {
  int64_t rank = rankOf(op.inputs[0]);
  Shape permutation = op.list("permutation", rank);
  if (!op.requireDims(permutation, rank, "dimensions"))
    return {};
  return {op.b.transpose(op.inputs[0], permutation)};
}

Values lowerReshape(SourceOp &op) {
  Value input = op.inputs[0];
  return op.checked(prim::ReshapeOp::create(op.b, op.resultOf(elementOf(input)), input));
}

Values lowerReverse(SourceOp &op) {
  return op.checked(prim::ReverseOp::create(op.b, op.inputs[0], op.list("dimensions")));
}

Values lowerPad(SourceOp &op) {
  op.requireSameElements(op.inputs[0], op.inputs[1]);
  return op.checked(prim::PadOp::create(op.b, op.resultOf(elementOf(op.inputs[0])), op.inputs[0],
                                        op.inputs[1], op.list("edge_padding_low"),
                                        op.list("edge_padding_high"), op.list("interior_padding")));
}

Values lowerSlice(SourceOp &op) {
  Dims shape = shapeOf(op.inputs[0]);
  int64_t rank = std::ssize(shape);
  Shape starts = op.list("start_indices", rank), limits = op.list("limit_indices", rank);
  Shape strides = op.list("strides", rank), sizes;
  for (auto [start, limit, stride, size] : llvm::zip_equal(starts, limits, strides, shape)) {
    if (!op.require(0 <= start && start <= limit && limit <= size && stride > 0,
                    "cannot take {0}:{1}:{2} of a dimension of size {3}", start, limit, stride,
                    size))
      return {};
    sizes.push_back(llvm::divideCeilSigned(limit - start, stride));
    if (sizes.back() == 1)
      stride = 1;
  }
  if (llvm::is_contained(sizes, 0))
    return {op.b.zeros(sizes, elementOf(op.inputs[0]))};
  return {op.b.extract(op.inputs[0], op.b.indices(starts), sizes, strides)};
}

Values lowerConcatenate(SourceOp &op) {
  int64_t dim = op.integer("dimension");
  if (!op.require(!op.inputs.empty(), "needs an operand") ||
      !op.requireDims(dim, rankOf(op.inputs[0]), "dimensions"))
    return {};
  Shape shape(shapeOf(op.inputs[0]));
  for (Value input : op.inputs) {
    if (rankOf(input) > dim)
      shape[dim] = shapeOf(input)[dim];
    if (!op.requireShape(input, shape, "operand") || !op.requireSameElements(op.inputs[0], input))
      return {};
  }
  return {tensor::ConcatOp::create(op.b, dim, op.inputs)};
}

/// Splits each element into narrower ones along a new last dimension, the low bits first.
Value splitBits(TensorBuilder &b, Value input, Type element, Dims shape) {
  int64_t last = rankOf(input);
  AffineMap maps[] = {b.project(last + 1, otherDims(last, {})), b.getMultiDimIdentityMap(last + 1)};
  unsigned width = element.getIntOrFloatBitWidth();
  auto body = [&](ValueRange arguments) -> Values {
    Scalar bits = Scalar(b, arguments[0]).bits();
    Scalar part(b, buildIndex(b, last, bits.type()));
    Value low = arith::TruncIOp::create(b, b.getIntegerType(width), bits >> (part * width));
    return {Scalar(b, low).bitcast(element)};
  };
  return b.generic(input, b.empty(shape, element), maps, body).getResult(0);
}

/// The inverse of `splitBits`.
Value joinBits(TensorBuilder &b, Value input, Type element) {
  int64_t last = rankOf(input) - 1;
  Dims shape = shapeOf(input).drop_back();
  AffineMap maps[] = {b.getMultiDimIdentityMap(last + 1), b.project(last + 1, otherDims(last, {}))};
  Type wide = b.getIntegerType(element.getIntOrFloatBitWidth());
  auto body = [&](ValueRange arguments) -> Values {
    Scalar bits = Scalar(b, arguments[0]).bits();
    Scalar part(b, buildIndex(b, last, wide));
    Scalar extended(b, arith::ExtUIOp::create(b, wide, bits));
    return {Scalar(b, arguments[1]) | (extended << (part * bits.width()))};
  };
  Value joined = b.generic(input, b.zeros(shape, wide), maps, body).getResult(0);
  return b.map(joined, shape, element,
               [&](ValueRange x) -> Value { return Scalar(b, x[0]).bitcast(element); });
}

Values lowerBitcast(SourceOp &op) {
  Value input = op.inputs[0];
  Type element = signless(op.resultElement());
  unsigned from = elementOf(input).getIntOrFloatBitWidth(), to = element.getIntOrFloatBitWidth();
  auto body = [&](ValueRange x) -> Value { return Scalar(op.b, x[0]).bitcast(element); };
  if (!isa<TensorType>(input.getType()))
    return op.require(from == to, "must keep the width of a scalar") ? Values{body(input)}
                                                                     : Values();
  if (from == to)
    return {op.b.map(input, shapeOf(input), element, body)};
  Shape longer(from > to ? shapeOf(input) : op.resultShape());
  longer.push_back(std::max(from, to) / std::min(from, to));
  if (from > to)
    return {splitBits(op.b, input, element, longer)};
  return op.requireShape(input, longer, "operand") ? Values{joinBits(op.b, input, element)}
                                                   : Values();
}

Values lowerMap(SourceOp &op) {
  for (Value input : op.inputs)
    op.requireShape(input, op.resultShape(), "operand");
  if (!op.ok())
    return {};
  Type element = signless(op.resultElement());
  return {op.b.map(op.inputs, op.resultShape(), element,
                   [&](ValueRange x) { return op.scalarRegion(0, x, element)[0]; })};
}

constexpr Lowering lowerings[] = {
    {"@AllocateBuffer", lowerUninitialized, 0},
    {"bitcast_convert", lowerBitcast},
    {"broadcast", lowerBroadcast},
    {"broadcast_in_dim", lowerBroadcastInDim},
    {"concatenate", lowerConcatenate, anyCount},
    {"constant", lowerConstant, 0},
    {"get_dimension_size", lowerDimensionSize},
    {"iota", lowerIota, 0},
    {"map", lowerMap, anyCount, 1, 1},
    {"pad", lowerPad, 2},
    {"reshape", lowerReshape},
    {"reverse", lowerReverse},
    {"slice", lowerSlice},
    {"transpose", lowerTranspose},
};

} // namespace

ArrayRef<Lowering> shapeLowerings() { return lowerings; }

} // namespace shoal::importer
