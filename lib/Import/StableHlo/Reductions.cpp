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
  OpsBuilder &b = op.b;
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
    output = buildBroadcast(b, output, pick(shapeOf(inputs[0]), kept), {});
  SmallVector<AffineMap> maps(count, b.getMultiDimIdentityMap(rank));
  maps.append(count, projection(b.getContext(), rank, kept));
  auto reduction = buildGeneric(b, inputs, outputs, maps, [&](ValueRange arguments) {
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

/// The `k` largest along the last dimension and their positions; of equals, the first come first.
Values lowerTopK(SourceOp &op) {
  OpsBuilder &b = op.b;
  Value input = op.inputs[0];
  Shape shape(shapeOf(input));
  int64_t k = op.integer("k"), last = rankOf(input) - 1;
  if (!op.require(last >= 0 && k >= 0 && k <= shape.back(),
                  "needs a last dimension of at least k = {0} elements", k))
    return {};
  Type element = elementOf(input), position = b.getI32Type();
  Values inputs = {input, buildIota(b, shape, last, position)};
  auto sort = prim::SortOp::create(b, ValueRange(inputs).getTypes(), inputs, last);
  buildPrimRegion(b, sort.getComparator(), {element, element, position, position},
                  [&](ValueRange arguments) -> Values {
                    Scalar x(b, arguments[0]), y(b, arguments[1]);
                    if (x.isFloat())
                      return {totalOrderKey(x) > totalOrderKey(y)};
                    if (op.element(0).isUnsignedInteger() || element.isInteger(1))
                      return {x.compare(arith::CmpIPredicate::ugt, y)};
                    return {x > y};
                  });
  shape.back() = k;
  SmallVector<OpFoldResult> origin = asIndices(b, Shape(shape.size(), 0));
  return {buildSlice(b, sort.getResult(0), origin, shape),
          buildSlice(b, sort.getResult(1), origin, shape)};
}

constexpr Lowering lowerings[] = {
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
