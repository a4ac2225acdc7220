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

/// As in XLA, a GPU may multiply f32 in TF32 unless the op asks for the highest precision, or for
/// an algorithm of its own.
bool allowsTf32(SourceOp &op) {
  std::string precision;
  if (Attribute given = op.attribute("precision_config"))
    llvm::raw_string_ostream(precision) << given;
  return op.element(0).isF32() && op.element(1).isF32() && op.resultElement().isF32() &&
         !op.attribute("algorithm") && !StringRef(precision).contains("HIGHEST");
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
    return TensorBuilder(value.getLoc(), value.getContext())
        .project(resultRank + std::ssize(contracted), loops);
  }
};

Values buildDot(SourceOp &op, Side left, Side right) {
  TensorBuilder &b = op.b;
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
  AffineMap maps[] = {left.map(batchCount, rank),
                      right.map(batchCount + std::ssize(left.free), rank),
                      b.project(rank + std::ssize(left.contracted), otherDims(rank, {}))};
  Type sum = sumType(op);
  auto body = [&](ValueRange arguments) -> Values {
    Scalar x(b, convertScalar(b, arguments[0], op.element(0), sum));
    Scalar y(b, convertScalar(b, arguments[1], op.element(1), sum));
    Value product =
        allowsTf32(op) ? arith::MulFOp::create(b, x, y, arith::FastMathFlags::afn) : Value(x * y);
    return {Scalar(b, arguments[2]) + Scalar(b, product)};
  };
  auto dot = b.generic({left.value, right.value}, b.zeros(shape, signless(sum)), maps, body);
  return {buildConvert(b, dot.getResult(0), sum, op.resultElement())};
}

Side readSide(SourceOp &op, unsigned operand) {
  std::string side = operand == 0 ? "lhs" : "rhs";
  return {op.inputs[operand], op.list(side + "_batching_dimensions"),
          op.list(side + "_contracting_dimensions")};
}

Values lowerDotGeneral(SourceOp &op) { return buildDot(op, readSide(op, 0), readSide(op, 1)); }

/// One copy of `input` for each group, along a new first dimension, with zeros outside that group's
/// part of `raggedDim`. The dimensions of `sizes` are `outerDims` of the input and then the groups.
Value separateGroups(TensorBuilder &b, Value input, int64_t raggedDim, Value sizes,
                     Dims outerDims) {
  Type integer = elementOf(sizes);
  auto ends = prim::ScanOp::create(b, sizes, rankOf(sizes) - 1, /*reverse=*/false);
  buildPrimRegion(b, ends.getBody(), {integer, integer},
                  [&](ValueRange x) { return Values{Scalar(b, x[0]) + Scalar(b, x[1])}; });
  Shape shape = {shapeOf(sizes).back()};
  llvm::append_range(shape, shapeOf(input));
  Shape sizeLoops = llvm::map_to_vector(outerDims, [](int64_t dim) { return dim + 1; });
  sizeLoops.push_back(0);
  int64_t loops = std::ssize(shape);
  AffineMap sizeMap = b.project(loops, sizeLoops);
  AffineMap maps[] = {b.project(loops, otherDims(loops, {0})), sizeMap, sizeMap,
                      b.getMultiDimIdentityMap(loops)};
  auto body = [&](ValueRange x) {
    Scalar index(b, buildIndex(b, raggedDim + 1, integer)), size(b, x[1]), end(b, x[2]);
    return Values{select((index >= end - size) & (index < end), Scalar(b, x[0]), 0)};
  };
  return b.generic({input, sizes, ends}, b.empty(shape, elementOf(input)), maps, body).getResult(0);
}

/// A product by groups of rows or of terms, computed densely, as XLA does on a CPU.
Values lowerRaggedDot(SourceOp &op) {
  Side left = readSide(op, 0), right = readSide(op, 1);
  int64_t ragged = op.integer("lhs_ragged_dimensions");
  if (!left.findFreeDims(op) || !op.requireDims(ragged, rankOf(left.value), "ragged dimensions"))
    return {};
  if (llvm::is_contained(left.batch, ragged))
    return buildDot(op, left, right);

  bool groupsTerms = llvm::is_contained(left.contracted, ragged);
  Value sizes = op.inputs[2];
  Shape outerDims;
  if (rankOf(sizes) > 1) {
    Dims peers = groupsTerms ? left.contracted : left.free;
    outerDims = left.batch;
    outerDims.append(peers.begin(), llvm::find(peers, ragged));
  }
  if (!op.require(elementOf(sizes).isInteger() && rankOf(sizes) > 0 &&
                      shapeOf(sizes).drop_back() == Dims(left.sizes(outerDims)),
                  "needs an integer size for each group"))
    return {};
  sizes = buildConvert(op.b, sizes, op.element(2), op.b.getI64Type());
  left.value = separateGroups(op.b, left.value, ragged, sizes, outerDims);
  for (int64_t &dim : llvm::concat<int64_t>(left.batch, left.contracted))
    ++dim;
  if (groupsTerms) {
    // The groups become the first batch dimension of the result.
    Shape shape = {shapeOf(sizes).back()};
    llvm::append_range(shape, shapeOf(right.value));
    right.value = op.b.broadcast(right.value, shape, otherDims(std::ssize(shape), {0}));
    for (int64_t &dim : llvm::concat<int64_t>(right.batch, right.contracted))
      ++dim;
    left.batch.insert(left.batch.begin(), 0);
    right.batch.insert(right.batch.begin(), 0);
  } else {
    left.contracted.push_back(0);
    right.contracted.push_back(op.integer("rhs_group_dimensions"));
  }
  return buildDot(op, left, right);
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
  TensorBuilder &b = op.b;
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
      op.integer("batch_group_count", 1),
      allowsTf32(op) || (staysHalf && op.resultElement() == operand)));
  return {buildConvert(b, result[0], sum, op.resultElement())};
}

constexpr Lowering lowerings[] = {
    {"convolution", lowerConvolution, 2},
    {"dot", lowerDot, 2},
    {"dot_general", lowerDotGeneral, 2},
    {"ragged_dot", lowerRaggedDot, 3},
};

} // namespace

ArrayRef<Lowering> contractionLowerings() { return lowerings; }

} // namespace shoal::importer
