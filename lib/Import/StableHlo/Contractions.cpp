#include "StableHlo/Lowerings.h"

#include "shoal/Dialect/Prim/PrimOps.h"

using namespace mlir;

namespace shoal::importer {
namespace {

/// The type in which products of the two operands are summed.
Type sumType(SourceOp &op) {
  Type types[] = {op.element(0), op.element(1), op.resultElement()};
  if (llvm::any_of(types, [](Type type) { return type.isF64(); }))
    return op.b.getF64Type();
  if (llvm::any_of(types, llvm::IsaPred<FloatType>))
    return op.b.getF32Type();
  return op.resultElement().isInteger(1) ? op.b.getI64Type() : op.resultElement();
}

/// The dimensions of one side of a dot product.
struct Side {
  Value value;
  Shape batch, contracted, free = {};

  bool findFreeDims(SourceOp &op) {
    Shape paired = llvm::to_vector(llvm::concat<int64_t>(batch, contracted));
    free = otherDims(rankOf(value), paired);
    return op.requireDims(paired, rankOf(value), "batching and contracting dimensions");
  }

  Shape sizes(Dims dims) const { return pick(shapeOf(value), dims); }

  /// The loops are the result's dimensions, and then the contracted ones.
  AffineMap map(int64_t firstFreeLoop, int64_t resultRank) const {
    Shape loops(rankOf(value));
    for (auto [dims, first] :
         {std::pair<Dims, int64_t>(batch, 0), {free, firstFreeLoop}, {contracted, resultRank}})
      for (int64_t dim : dims)
        loops[dim] = first++;
    return projection(value.getContext(), resultRank + std::ssize(contracted), loops);
  }
};

Values buildDot(SourceOp &op, Side left, Side right) {
  OpsBuilder &b = op.b;
  if (!left.findFreeDims(op) || !right.findFreeDims(op) ||
      !op.require(left.sizes(left.batch) == right.sizes(right.batch),
                  "pairs batching dimensions of different sizes") ||
      !op.require(left.sizes(left.contracted) == right.sizes(right.contracted),
                  "pairs contracting dimensions of different sizes"))
    return {};
  Shape shape = left.sizes(left.batch);
  shape.append(left.sizes(left.free));
  shape.append(right.sizes(right.free));
  if (!op.requireShape(op.op->getResult(0), shape, "result"))
    return {};

  int64_t rank = std::ssize(shape), batchCount = std::ssize(left.batch);
  AffineMap maps[] = {
      left.map(batchCount, rank), right.map(batchCount + std::ssize(left.free), rank),
      projection(b.getContext(), rank + std::ssize(left.contracted), otherDims(rank, {}))};
  Type sum = sumType(op);
  auto body = [&](ValueRange arguments) -> Values {
    Scalar x(b, convertScalar(b, arguments[0], op.element(0), sum));
    Scalar y(b, convertScalar(b, arguments[1], op.element(1), sum));
    return {Scalar(b, arguments[2]) + (x * y)};
  };
  auto dot = buildGeneric(b, op.inputs, buildZeros(b, shape, signless(sum)), maps, body);
  return {buildConvert(b, dot.getResult(0), sum, op.resultElement())};
}

Values lowerDotGeneral(SourceOp &op) {
  return buildDot(
      op, {op.inputs[0], op.list("lhs_batching_dimensions"), op.list("lhs_contracting_dimensions")},
      {op.inputs[1], op.list("rhs_batching_dimensions"), op.list("rhs_contracting_dimensions")});
}

Values lowerDot(SourceOp &op) {
  return buildDot(op, {op.inputs[0], {}, {rankOf(op.inputs[0]) - 1}}, {op.inputs[1], {}, {0}});
}

Shape readLayout(SourceOp &op, StringRef tensor, StringRef first, StringRef second) {
  Shape dims = {op.integer((tensor + first + "_dimension").str()),
                op.integer((tensor + second + "_dimension").str())};
  dims.append(op.list((tensor + "_spatial_dimensions").str()));
  return dims;
}

Values lowerConvolution(SourceOp &op) {
  OpsBuilder &b = op.b;
  Shape inputDims = readLayout(op, "input", "_batch", "_feature");
  Shape filterDims = readLayout(op, "kernel", "_output_feature", "_input_feature");
  Shape resultDims = readLayout(op, "output", "_batch", "_feature");
  int64_t spatial = std::ssize(filterDims) - 2;

  Type sum = sumType(op);
  bool staysHalf = sum.isF32() && isHalf(op.element(0)) && op.element(0) == op.element(1);
  Type operand = staysHalf ? op.element(0) : sum;
  Value input = buildConvert(b, op.inputs[0], op.element(0), operand);
  Value filter = buildConvert(b, op.inputs[1], op.element(1), operand);

  Shape reversed;
  for (auto [i, reverses] : llvm::enumerate(op.list("window_reversal", spatial, 0)))
    if (reverses != 0)
      reversed.push_back(filterDims[2 + i]);
  if (!reversed.empty())
    filter = op.checked(prim::ReverseOp::create(b, filter, reversed))[0];

  auto [low, high] = readPadding(op, spatial);
  Values result = op.checked(prim::ConvolutionOp::create(
      b, op.resultOf(signless(sum)), input, filter, inputDims, filterDims, resultDims,
      op.list("window_strides", spatial, 1), low, high, op.list("lhs_dilation", spatial, 1),
      op.list("rhs_dilation", spatial, 1), op.integer("feature_group_count", 1),
      op.integer("batch_group_count", 1)));
  return {buildConvert(b, result[0], sum, op.resultElement())};
}

constexpr Lowering lowerings[] = {
    {"convolution", lowerConvolution, 2},
    {"dot", lowerDot, 2},
    {"dot_general", lowerDotGeneral, 2},
};

} // namespace

ArrayRef<Lowering> contractionLowerings() { return lowerings; }

} // namespace shoal::importer
