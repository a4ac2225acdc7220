#include "Lookups.h"
#include "Rules.h"

#include "shoal/Dialect/Prim/PrimOps.h"

#include <numeric>

using namespace mlir;
using namespace shoal::prim;

namespace shoal::spmd {
namespace {

using Dimensions = SmallVector<ShardingRule::Dimension>;

ArrayRef<int64_t> getShape(Value value) { return cast<ShapedType>(value.getType()).getShape(); }

/// The dimensions below `count` that neither list names.
SmallVector<int64_t> getOthers(int64_t count, ArrayRef<int64_t> first,
                               ArrayRef<int64_t> second = {}) {
  return llvm::filter_to_vector(llvm::seq(count), [&](int64_t dim) {
    return !llvm::is_contained(first, dim) && !llvm::is_contained(second, dim);
  });
}

/// A factor is a stretch of the flat index that lies within one dimension on both sides.
void describeReshape(ReshapeOp op, ShardingRule &rule) {
  rule.linearIn = {{0}};
  if (op.getType().getNumElements() == 0)
    return;
  int64_t inputBefore = 1;
  for (auto [inputDim, inputLength] : llvm::enumerate(getShape(op.getInput()))) {
    int64_t inputEnd = inputBefore * inputLength, resultBefore = 1;
    for (auto [resultDim, resultLength] : llvm::enumerate(getShape(op))) {
      int64_t resultEnd = resultBefore * resultLength;
      int64_t begin = std::lcm(inputBefore, resultBefore), end = std::gcd(inputEnd, resultEnd);
      if (end > begin && end % begin == 0)
        rule.addPartialFactor({{0, {int64_t(inputDim), begin / inputBefore, inputEnd / end}},
                               {1, {int64_t(resultDim), begin / resultBefore, resultEnd / end}}});
      resultBefore = resultEnd;
    }
    inputBefore = inputEnd;
  }
}

void addAllBut(Operation *op, ShardingRule &rule, ArrayRef<int64_t> wholeDims) {
  for (int64_t dim : getOthers(getShape(op->getResult(0)).size(), wholeDims))
    rule.addSharedDimension(dim);
}

void describeReverse(ReverseOp op, ShardingRule &rule) {
  addAllBut(op, rule, op.getDims());
  rule.linearIn = {{0}};
}

template <typename Op>
void describeAlongDim(Op op, ShardingRule &rule) {
  addAllBut(op, rule, op.getDimAttr().getInt());
}

void describePad(PadOp op, ShardingRule &rule) {
  for (auto [dim, low, interior] : llvm::enumerate(op.getLow(), op.getInterior()))
    if (interior == 0)
      addRunFactor(rule, dim, low);
  rule.linearIn = {{0, 1}};
}

void localizePad(PadOp op, OpBuilder &, ArrayRef<SplitTensor> tensors) {
  SmallVector<int64_t> low(op.getLow()), high(op.getHigh());
  for (size_t dim : llvm::seq(low.size())) {
    low[dim] = tensors.front().toLocal(dim, low[dim]);
    high[dim] = tensors.front().toLocal(dim, high[dim]);
  }
  op.setLow(low);
  op.setHigh(high);
}

/// The input dimension that goes with a dimension of the indices, if it is a batching one.
template <typename Op>
std::optional<int64_t> findBatchingDim(Op op, int64_t indicesDim) {
  for (auto [input, indices] : llvm::zip(op.getInputBatchingDims(), op.getIndicesBatchingDims()))
    if (indices == indicesDim)
      return input;
  return std::nullopt;
}

/// The last dimension of which each index names a single place.
template <typename Op>
std::optional<int64_t> findLookedUpDim(Op op, ArrayRef<int64_t> singleDims) {
  for (int64_t dim : llvm::reverse(op.getIndexedDims()))
    if (llvm::is_contained(singleDims, dim))
      return dim;
  return std::nullopt;
}

void describeGather(prim::GatherOp op, ShardingRule &rule) {
  constexpr unsigned input = 0, indices = 1, result = 2;
  for (auto [indicesDim, resultDim] :
       llvm::enumerate(getOthers(op.getType().getRank(), op.getOffsetDims()))) {
    Dimensions dimensions = {{indices, int64_t(indicesDim)}, {result, resultDim}};
    if (std::optional<int64_t> inputDim = findBatchingDim(op, indicesDim))
      dimensions.push_back({input, *inputDim});
    rule.addFactor(dimensions);
  }
  SmallVector<int64_t> slicedDims =
      getOthers(op.getSliceSizes().size(), op.getCollapsedDims(), op.getInputBatchingDims());
  for (auto [inputDim, resultDim] : llvm::zip(slicedDims, op.getOffsetDims()))
    rule.addFactor({{input, inputDim}, {result, resultDim}});
  rule.linearIn = {{input}};
  // Each rank looks up the rows that it holds, and gives zeros for the others.
  if (auto dim = findLookedUpDim(op, op.getCollapsedDims());
      dim && suitsElementType(Reduction::Sum, op.getType().getElementType()))
    rule.addFactor({{input, *dim}}, Reduction::Sum, /*isLookedUp=*/true);
  rule.masksPadding = true;
}

void localizeGather(prim::GatherOp op, OpBuilder &builder, ArrayRef<SplitTensor> tensors) {
  const SplitTensor &table = tensors.front();
  SmallVector<int64_t> sizes(op.getSliceSizes());
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (!llvm::is_contained(op.getInputBatchingDims(), dim) &&
        !llvm::is_contained(op.getCollapsedDims(), dim))
      size = table.toLocal(dim, size);
  op.setSliceSizes(sizes);
  if (auto dim = findLookedUpDim(op, op.getCollapsedDims()); dim && !table.getSplits(*dim).empty())
    lookUpInShard(builder, op, *dim, table);
}

std::optional<Reduction> matchScatterBody(Block &body) {
  Operation *combiner = body.getTerminator()->getOperand(0).getDefiningOp();
  if (body.getNumArguments() != 2 || !combiner ||
      !llvm::all_of(body.getArguments(), [&](Value argument) {
        return llvm::is_contained(combiner->getOperands(), argument);
      }))
    return std::nullopt;
  return matchCombiner(combiner);
}

void describeScatter(prim::ScatterOp op, ShardingRule &rule) {
  unsigned count = op.getInputs().size(), indices = count;
  auto list = [&](std::optional<int64_t> inputDim, int64_t updateDim) {
    Dimensions dimensions;
    for (unsigned index : llvm::seq(count)) {
      dimensions.push_back({indices + 1 + index, updateDim});
      if (inputDim)
        dimensions.append({{index, *inputDim}, {rule.getResultSlot(index), *inputDim}});
    }
    return dimensions;
  };
  std::optional<Reduction> reduction = matchScatterBody(op.getBody().front());
  for (auto [indicesDim, updateDim] :
       llvm::enumerate(getOthers(getShape(op.getUpdates().front()).size(), op.getWindowDims()))) {
    std::optional<int64_t> inputDim = findBatchingDim(op, indicesDim);
    Dimensions dimensions = list(inputDim, updateDim);
    dimensions.push_back({indices, int64_t(indicesDim)});
    if (inputDim)
      rule.addFactor(dimensions);
    else if (reduction)
      rule.addFactor(dimensions, reduction);
  }
  SmallVector<int64_t> windowedDims = getOthers(getShape(op.getInputs().front()).size(),
                                                op.getInsertedDims(), op.getInputBatchingDims());
  for (auto [inputDim, updateDim] : llvm::zip(windowedDims, op.getWindowDims()))
    if (!llvm::is_contained(op.getIndexedDims(), inputDim))
      rule.addFactor(list(inputDim, updateDim));
  rule.accumulators = {0};
  if (reduction == Reduction::Sum)
    rule.linearIn = {{0, indices + 1}};
  if (auto dim = findLookedUpDim(op, op.getInsertedDims()); dim && count == 1)
    rule.addFactor({{0, *dim}, {rule.getResultSlot(), *dim}}, std::nullopt, /*isLookedUp=*/true);
}

void localizeScatter(prim::ScatterOp op, OpBuilder &builder, ArrayRef<SplitTensor> tensors) {
  if (auto dim = findLookedUpDim(op, op.getInsertedDims());
      dim && !tensors.front().getSplits(*dim).empty())
    scatterIntoShard(builder, op, *dim, tensors.front());
}

void describeConvolution(ConvolutionOp op, ShardingRule &rule) {
  constexpr unsigned input = 0, filter = 1, result = 2;
  ArrayRef<int64_t> inputDims = op.getInputDims(), filterDims = op.getFilterDims(),
                    resultDims = op.getResultDims();
  if (op.getBatchGroups() == 1)
    rule.addFactor({{input, inputDims[0]}, {result, resultDims[0]}});
  if (op.getBatchGroups() == 1 && op.getFeatureGroups() == 1)
    rule.addFactor({{filter, filterDims[0]}, {result, resultDims[1]}});
  // A filter's gradient has the batch as its features.
  if (op.getFeatureGroups() == 1 && suitsElementType(Reduction::Sum, op.getType().getElementType()))
    rule.addFactor({{input, inputDims[1]}, {filter, filterDims[1]}}, Reduction::Sum);
  rule.flops = 2.0 * op.getType().getNumElements();
  for (int64_t dim : filterDims.drop_front())
    rule.flops *= getShape(op.getFilter())[dim];
}

template <typename Op>
void describeAttention(Op op, ShardingRule &rule) {
  rule.addSharedDimension(0);
  ArrayRef<int64_t> query = getShape(op.getQuery()), key = getShape(op.getKey());
  // Dropout's masks count the heads of a row.
  if (!op.getSeeds()) {
    SmallVector<std::pair<unsigned, Shard>> heads;
    for (unsigned slot : llvm::seq(rule.getNumSlots()))
      heads.push_back({slot, {1, 1, getShape(rule.getValue(slot))[1] / key[1]}});
    rule.addPartialFactor(heads);
  }
  rule.flops = (std::is_same_v<Op, AttentionOp> ? 4.0 : 10.0) * llvm::product_of(query) * key[2];
}

template <typename Op>
void describeWindows(Op op, ShardingRule &rule) {
  for (auto [dim, window, stride, low, high] :
       llvm::enumerate(op.getWindow(), op.getStrides(), op.getLow(), op.getHigh()))
    if (window == 1 && stride == 1 && low == 0 && high == 0)
      rule.addSharedDimension(dim);
}

} // namespace

void registerPrimRules(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, PrimDialect *) {
    Model<ReshapeOp, describeReshape>::attach(context);
    Model<ReverseOp, describeReverse>::attach(context);
    Model<PadOp, describePad, localizePad>::attach(context);
    Model<prim::GatherOp, describeGather, localizeGather>::attach(context);
    Model<prim::ScatterOp, describeScatter, localizeScatter>::attach(context);
    Model<ConvolutionOp, describeConvolution>::attach(context);
    Model<AttentionOp, describeAttention<AttentionOp>>::attach(context);
    Model<AttentionGradOp, describeAttention<AttentionGradOp>>::attach(context);
    Model<ReduceWindowOp, describeWindows<ReduceWindowOp>>::attach(context);
    Model<SelectAndScatterOp, describeWindows<SelectAndScatterOp>>::attach(context);
    Model<SortOp, describeAlongDim<SortOp>>::attach(context);
    Model<ScanOp, describeAlongDim<ScanOp>>::attach(context);
  });
}

} // namespace shoal::spmd
