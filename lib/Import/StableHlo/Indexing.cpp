// Ops that read or write at positions known only at run time.
#include "StableHlo/Lowerings.h"

#include "shoal/Dialect/Prim/PrimOps.h"

using namespace mlir;

namespace shoal::importer {
namespace {

bool requireIntegers(SourceOp &op, unsigned operand) {
  Type element = op.element(operand);
  return op.require(element.isInteger() && !element.isInteger(1),
                    "needs integer indices, but has {0}", element);
}

/// The clamped offsets of a slice of `sizes`, from the operands that begin at `first`.
SmallVector<OpFoldResult> readOffsets(SourceOp &op, unsigned first, Dims sizes) {
  SmallVector<OpFoldResult> offsets;
  for (auto [dim, limit] : llvm::enumerate(shapeOf(op.inputs[0]))) {
    Value start = op.inputs[first + dim];
    if (!op.require(sizes[dim] >= 0 && sizes[dim] <= limit,
                    "takes {0} elements of dimension {1}, which has {2}", sizes[dim], dim, limit) ||
        !op.requireShape(start, {}, "start index") || !requireIntegers(op, first + dim))
      return {};
    offsets.push_back(buildOffset(op.b, buildUnbox(op.b, start, elementOf(start)),
                                  op.element(first + dim).isUnsignedInteger(), limit - sizes[dim]));
  }
  return offsets;
}

Values lowerDynamicSlice(SourceOp &op) {
  if (!op.require(!op.inputs.empty(), "needs an operand") ||
      !op.requireOperands(1 + rankOf(op.inputs[0])))
    return {};
  Shape sizes = op.list("slice_sizes", rankOf(op.inputs[0]));
  SmallVector<OpFoldResult> offsets = readOffsets(op, 1, sizes);
  return op.ok() ? Values{op.b.extract(op.inputs[0], offsets, sizes)} : Values();
}

Values lowerDynamicUpdateSlice(SourceOp &op) {
  if (!op.require(!op.inputs.empty(), "needs an operand") ||
      !op.requireOperands(2 + rankOf(op.inputs[0])))
    return {};
  Value input = op.inputs[0], update = op.inputs[1];
  if (!op.requireSameElements(input, update) ||
      !op.require(rankOf(input) == rankOf(update), "needs an update with {0} dimensions",
                  rankOf(input)))
    return {};
  SmallVector<OpFoldResult> offsets = readOffsets(op, 2, shapeOf(update));
  return op.ok() ? Values{op.b.update(input, update, offsets)} : Values();
}

/// Signed indices with the same meaning; the largest unsigned ones are out of range either way.
Value makeSigned(TensorBuilder &b, Value indices, Type element) {
  if (!element.isUnsignedInteger())
    return indices;
  return b.map(indices, shapeOf(indices), b.getI64Type(), [&](ValueRange x) -> Value {
    Scalar wide(b, convertScalar(b, x[0], element, b.getI64Type()));
    if (element.getIntOrFloatBitWidth() < 64)
      return wide;
    return wide.apply<arith::MinUIOp>(wide.like(APInt::getSignedMaxValue(64)));
  });
}

/// Indices as prim takes them: signed, with the index vector last.
struct Indices {
  Value value;
  Shape batchingDims;
};

Indices readIndices(SourceOp &op, unsigned operand, StringRef batchingKey) {
  Value value = op.inputs[operand];
  int64_t rank = rankOf(value), vectorDim = op.integer("index_vector_dim", 0);
  Shape batching = op.list(batchingKey);
  if (!requireIntegers(op, operand) ||
      !op.require(vectorDim >= 0 && vectorDim <= rank && !llvm::is_contained(batching, vectorDim),
                  "needs an index vector dimension in [0, {0}] that is no batching dimension",
                  rank))
    return {};
  value = makeSigned(op.b, value, op.element(operand));
  if (vectorDim == rank) {
    Shape shape(shapeOf(value));
    shape.push_back(1);
    return {op.b.reshape(value, shape), batching};
  }
  for (int64_t &dim : batching)
    dim -= dim > vectorDim ? 1 : 0;
  Shape permutation = otherDims(rank, vectorDim);
  permutation.push_back(vectorDim);
  return {op.b.transpose(value, permutation), batching};
}

Values lowerGather(SourceOp &op) {
  Indices indices = readIndices(op, 1, "start_indices_batching_dims");
  if (!op.ok())
    return {};
  Value input = op.inputs[0];
  return op.checked(prim::GatherOp::create(
      op.b, op.resultOf(elementOf(input)), input, indices.value, op.list("offset_dims"),
      op.list("collapsed_slice_dims"), op.list("operand_batching_dims"), indices.batchingDims,
      op.list("start_index_map"), op.list("slice_sizes")));
}

Values lowerScatter(SourceOp &op) {
  unsigned count = op.op->getNumResults();
  if (!op.require(count > 0, "needs a result") || !op.requireOperands((2 * size_t(count)) + 1))
    return {};
  Indices indices = readIndices(op, count, "scatter_indices_batching_dims");
  Combiner combiner(op, 0, count);
  if (!op.ok())
    return {};
  Values inputs = combiner.convertOperands(0), updates = combiner.convertOperands(count + 1);
  auto scatter =
      prim::ScatterOp::create(op.b, ValueRange(inputs).getTypes(), inputs, indices.value, updates,
                              op.list("update_window_dims"), op.list("inserted_window_dims"),
                              op.list("input_batching_dims"), indices.batchingDims,
                              op.list("scatter_dims_to_operand_dims"));
  combiner.buildRegion(scatter.getBody());
  return combiner.roundResults(op.checked(scatter));
}

constexpr Lowering lowerings[] = {
    {"dynamic_slice", lowerDynamicSlice, anyCount},
    {"dynamic_update_slice", lowerDynamicUpdateSlice, anyCount},
    {"gather", lowerGather, 2},
    {"scatter", lowerScatter, anyCount, anyCount, 1},
};

} // namespace

ArrayRef<Lowering> indexingLowerings() { return lowerings; }

} // namespace shoal::importer
