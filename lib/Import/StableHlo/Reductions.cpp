// Reductions, windows and sorting.
#include "StableHlo/Lowerings.h"

#include "shoal/Dialect/Prim/PrimOps.h"

using namespace mlir;

namespace shoal::importer {
namespace {

/// How many inputs an op reduces, each with an initial value and a result; 0 on failure.
unsigned countReduced(SourceOp &op) {
  unsigned count = op.op->getNumResults();
  return op.require(count > 0, "needs a result") && op.requireOperands(2 * size_t(count)) ? count
                                                                                          : 0;
}

Values lowerReduce(SourceOp &op) {
  TensorBuilder &b = op.b;
  unsigned count = countReduced(op);
  if (count == 0)
    return {};
  ArrayRef<Value> inputs = ArrayRef(op.inputs).take_front(count);
  int64_t rank = rankOf(inputs[0]);
  Shape reduced = op.list("dimensions"), kept = otherDims(rank, reduced);
  for (auto [input, init] : llvm::zip_equal(inputs, ArrayRef(op.inputs).drop_front(count))) {
    op.requireShape(input, shapeOf(inputs[0]), "input");
    op.requireShape(init, {}, "initial value");
  }
  Combiner combiner(op, 0, count);
  if (!op.requireDims(reduced, rank, "dimensions"))
    return {};

  Values outputs = combiner.convertOperands(count);
  for (Value &output : outputs)
    output = b.broadcast(output, pick(shapeOf(inputs[0]), kept), {});
  SmallVector<AffineMap> maps(count, b.getMultiDimIdentityMap(rank));
  maps.append(count, b.project(rank, kept));
  auto reduction = b.generic(inputs, outputs, maps, [&](ValueRange arguments) {
    Values both(arguments.drop_front(count));
    both.append(combiner.convertElements(arguments));
    return combiner.combine(both);
  });
  return combiner.roundResults(reduction.getResults());
}

Values lowerReduceWindow(SourceOp &op) {
  unsigned count = countReduced(op);
  if (count == 0)
    return {};
  Combiner combiner(op, 0, count);
  if (!op.ok())
    return {};
  int64_t rank = rankOf(op.inputs[0]);
  SmallVector<Type> types;
  for (auto [i, type] : llvm::enumerate(combiner.types()))
    types.push_back(op.resultOf(type, i));
  auto [low, high] = readPadding(op, rank);
  Values inputs = combiner.convertOperands(0), inits = combiner.convertOperands(count);
  auto window = prim::ReduceWindowOp::create(
      op.b, types, inputs, inits, op.list("window_dimensions", rank),
      op.list("window_strides", rank, 1), low, high, op.list("base_dilations", rank, 1),
      op.list("window_dilations", rank, 1));
  combiner.buildRegion(window.getBody());
  return combiner.roundResults(op.checked(window));
}

void buildPredicate(SourceOp &op, Region &target, TypeRange arguments) {
  buildPrimRegion(op.b, target, arguments,
                  [&](ValueRange values) { return op.scalarRegion(0, values, op.b.getI1Type()); });
}

Values lowerSelectAndScatter(SourceOp &op) {
  Combiner combiner(op, 1, 1, /*mayWiden=*/false);
  if (!op.ok())
    return {};
  Value input = op.inputs[0];
  int64_t rank = rankOf(input);
  auto [low, high] = readPadding(op, rank);
  Value source = combiner.convertOperands(1)[0], init = combiner.convertOperands(2)[0];
  auto scatter = prim::SelectAndScatterOp::create(
      op.b, op.resultOf(combiner.types()[0]), input, source, init,
      op.list("window_dimensions", rank, 1), op.list("window_strides", rank, 1), low, high);
  buildPredicate(op, scatter.getSelect(), {elementOf(input), elementOf(input)});
  combiner.buildRegion(scatter.getScatter());
  return op.checked(scatter);
}

Values lowerSort(SourceOp &op) {
  if (!op.require(!op.inputs.empty(), "needs an operand"))
    return {};
  int64_t dim = op.integer("dimension", -1);
  auto sort = prim::SortOp::create(op.b, ValueRange(op.inputs).getTypes(), op.inputs,
                                   dim < 0 ? dim + rankOf(op.inputs[0]) : dim);
  SmallVector<Type> pairs;
  for (Value input : op.inputs)
    pairs.append(2, elementOf(input));
  buildPredicate(op, sort.getComparator(), pairs);
  return op.checked(sort);
}

using Order = function_ref<Scalar(Scalar, Scalar)>;

/// The first `count` of `keys` and of `values` along `dim`, once sorted by the keys.
Values sortAndTake(TensorBuilder &b, Value keys, Value values, int64_t dim, int64_t count,
                   Order precedes) {
  auto sort = prim::SortOp::create(b, TypeRange{keys.getType(), values.getType()},
                                   ValueRange{keys, values}, dim);
  Type key = elementOf(keys), value = elementOf(values);
  buildPrimRegion(b, sort.getComparator(), {key, key, value, value},
                  [&](ValueRange x) { return Values{precedes(Scalar(b, x[0]), Scalar(b, x[1]))}; });
  Shape shape(shapeOf(keys));
  shape[dim] = count;
  SmallVector<OpFoldResult> origin = b.indices(Shape(shape.size(), 0));
  return {b.extract(sort.getResult(0), origin, shape), b.extract(sort.getResult(1), origin, shape)};
}

/// The `k` largest along the last dimension and their positions; of equals, the first come first.
Values lowerTopK(SourceOp &op) {
  Value input = op.inputs[0];
  int64_t k = op.integer("k"), last = rankOf(input) - 1;
  if (!op.require(last >= 0 && k >= 0 && k <= shapeOf(input).back(),
                  "needs a last dimension of at least k = {0} elements", k))
    return {};
  Value positions = buildIota(op.b, shapeOf(input), last, op.b.getI32Type());
  return sortAndTake(op.b, input, positions, last, k, [&](Scalar x, Scalar y) {
    if (x.isFloat())
      return totalOrderKey(x) > totalOrderKey(y);
    bool isUnsigned = op.element(0).isUnsignedInteger() || x.width() == 1;
    return isUnsigned ? x.compare(arith::CmpIPredicate::ugt, y) : x > y;
  });
}

/// JAX's `approx_max_k` and `approx_min_k`. The exact answer meets any recall target.
Values lowerApproximateTopK(SourceOp &op) {
  Value input = op.inputs[0];
  int64_t dim = op.integer("reduction_dim");
  auto callees = dyn_cast_if_present<ArrayAttr>(op.attribute("called_computations"));
  auto callee = callees && callees.size() == 1 ? dyn_cast<FlatSymbolRefAttr>(callees[0]) : nullptr;
  bool descends = callee && callee.getValue().starts_with("top_k_gt_");
  if (!op.require(descends || (callee && callee.getValue().starts_with("top_k_lt_")),
                  "is supported only with JAX's own comparators") ||
      !op.requireDims(dim, rankOf(input), "dimensions") ||
      !op.requireShape(op.inputs[1], shapeOf(input), "indices") ||
      !op.require(isa<FloatType>(elementOf(input)) && std::ssize(op.resultShape()) > dim &&
                      op.resultShape()[dim] <= shapeOf(input)[dim],
                  "needs floats, and a result no larger than its input"))
    return {};
  return sortAndTake(op.b, input, op.inputs[1], dim, op.resultShape()[dim],
                     [&](Scalar x, Scalar y) { return descends ? x > y : x < y; });
}

constexpr Lowering lowerings[] = {
    {"@ApproxTopK", lowerApproximateTopK, 4, 2},
    {"@mhlo.topk", lowerTopK, 1, 2},
    {"reduce", lowerReduce, anyCount, anyCount, 1},
    {"reduce_window", lowerReduceWindow, anyCount, anyCount, 1},
    {"select_and_scatter", lowerSelectAndScatter, 3, 1, 2},
    {"sort", lowerSort, anyCount, anyCount, 1},
    {"top_k", lowerTopK, 1, 2},
};

} // namespace

ArrayRef<Lowering> reductionLowerings() { return lowerings; }

std::pair<Shape, Shape> readPadding(SourceOp &op, int64_t count) {
  Shape low, high;
  for (auto [i, amount] : llvm::enumerate(op.list("padding", 2 * count, 0)))
    (i % 2 == 0 ? low : high).push_back(amount);
  return {low, high};
}

} // namespace shoal::importer
