// Gathers and scatters whose indices have a simple structure.
#include "Simplify/Rules.h"

#include "Support/Constants.h"

using namespace mlir;

namespace shoal::importer {
namespace {

constexpr unsigned maxIotaDepth = 8;

std::optional<unsigned> iotaDim(Value tensor, unsigned depth);

/// The loop whose index a scalar in the body of `op` equals.
std::optional<unsigned> iotaLoop(linalg::GenericOp op, Value scalar, unsigned depth);

/// The input of `op` that `scalar` is an element of.
OpOperand *inputOf(linalg::GenericOp op, Value scalar) {
  auto element = dyn_cast<BlockArgument>(scalar);
  return element && element.getOwner() == op.getBody() ? op.getMatchingOpOperand(element) : nullptr;
}

/// Whether `scalar` asks if an iota is negative, as JAX does to wrap indices around.
bool isNeverTrue(linalg::GenericOp op, Value scalar, unsigned depth) {
  if (depth > maxIotaDepth)
    return false;
  if (OpOperand *input = inputOf(op, scalar)) {
    auto producer = input->get().getDefiningOp<linalg::GenericOp>();
    return producer && producer.getNumResults() == 1 && producer.getNumReductionLoops() == 0 &&
           isNeverTrue(producer, producer.getBody()->back().getOperand(0), depth + 1);
  }
  auto test = scalar.getDefiningOp<arith::CmpIOp>();
  return test && test.getPredicate() == arith::CmpIPredicate::slt && isZeroInteger(test.getRhs()) &&
         iotaLoop(op, test.getLhs(), depth + 1);
}

std::optional<unsigned> iotaLoop(linalg::GenericOp op, Value scalar, unsigned depth) {
  if (OpOperand *input = inputOf(op, scalar)) {
    std::optional<unsigned> dim = iotaDim(input->get(), depth + 1);
    auto loop = dim ? dyn_cast<AffineDimExpr>(op.getMatchingIndexingMap(input).getResult(*dim))
                    : AffineDimExpr(nullptr);
    return loop ? std::optional(loop.getPosition()) : std::nullopt;
  }
  if (auto index = scalar.getDefiningOp<linalg::IndexOp>())
    return index.getDim();
  if (auto select = scalar.getDefiningOp<arith::SelectOp>())
    return isNeverTrue(op, select.getCondition(), depth + 1)
               ? iotaLoop(op, select.getFalseValue(), depth + 1)
               : std::nullopt;
  Operation *cast = scalar.getDefiningOp();
  if (!isa_and_present<arith::IndexCastOp, arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(cast) ||
      !scalar.getType().isInteger() || depth > maxIotaDepth)
    return std::nullopt;
  std::optional<unsigned> loop = iotaLoop(op, cast->getOperand(0), depth + 1);
  unsigned width = scalar.getType().getIntOrFloatBitWidth();
  return loop && llvm::isIntN(width, op.getStaticLoopRanges()[*loop] - 1) ? loop : std::nullopt;
}

/// The dimension along which each element of `tensor` equals its own index.
std::optional<unsigned> iotaDim(Value tensor, unsigned depth) {
  auto op = tensor.getDefiningOp<linalg::GenericOp>();
  if (!op || op.getNumResults() != 1 || op.getNumReductionLoops() > 0 || depth > maxIotaDepth)
    return std::nullopt;
  std::optional<unsigned> loop = iotaLoop(op, op.getBody()->back().getOperand(0), depth);
  if (!loop)
    return std::nullopt;
  return op.getIndexingMapsArray().back().getResultPosition(
      getAffineDimExpr(*loop, op.getContext()));
}

/// In `x[arange(n), y]` the first index only pairs rows. As a batching dimension, it can be split.
/// Returns the dimensions that `op` still drops from its windows.
template <typename Op>
Shape batchIotaIndices(TensorBuilder &b, Op op, Value input, Dims droppedDims) {
  Shape dropped(droppedDims);
  auto concat = op.getIndices().template getDefiningOp<tensor::ConcatOp>();
  if (!concat || std::cmp_not_equal(concat.getDim() + 1, rankOf(concat)))
    return dropped;
  Shape inputBatch(op.getInputBatchingDims()), indicesBatch(op.getIndicesBatchingDims()), indexed;
  Values kept;
  Dims remaining = op.getIndexedDims();
  for (Value piece : concat.getInputs()) {
    Dims targets = remaining.take_front(shapeOf(piece).back());
    remaining = remaining.drop_front(targets.size());
    std::optional<unsigned> dim = iotaDim(piece, 0);
    bool isLastLeft = kept.empty() && remaining.empty();
    if (dim && *dim != concat.getDim() && targets.size() == 1 && !isLastLeft &&
        llvm::is_contained(dropped, targets[0]) && !llvm::is_contained(indicesBatch, *dim) &&
        shapeOf(input)[targets[0]] == shapeOf(piece)[*dim]) {
      llvm::erase(dropped, targets[0]);
      size_t place = llvm::lower_bound(inputBatch, targets[0]) - inputBatch.begin();
      inputBatch.insert(inputBatch.begin() + place, targets[0]);
      indicesBatch.insert(indicesBatch.begin() + place, *dim);
    } else {
      kept.push_back(piece);
      llvm::append_range(indexed, targets);
    }
  }
  if (kept.size() < concat.getInputs().size()) {
    op.getIndicesMutable().set(
        kept.size() == 1 ? kept[0] : tensor::ConcatOp::create(b, concat.getDim(), kept));
    op.setInputBatchingDims(inputBatch);
    op.setIndicesBatchingDims(indicesBatch);
    op.setIndexedDims(indexed);
  }
  return dropped;
}

bool isOneVector(Value indices) {
  return ShapedType::getNumElements(shapeOf(indices).drop_back()) == 1;
}

Value readComponent(TensorBuilder &b, Value indices, size_t component) {
  Shape position(rankOf(indices), 0);
  position.back() = static_cast<int64_t>(component);
  return readElement(b, indices, position);
}

/// A scatter at one constant index, if its window lies inside, only updates a slice.
Replacement scatterAsUpdate(TensorBuilder &b, prim::ScatterOp op) {
  Dims shape = shapeOf(op.getInputs()[0]);
  Shape starts(shape.size(), 0), sizes(shape.size(), 1);
  Shape dropped =
      llvm::to_vector(llvm::concat<const int64_t>(op.getInsertedDims(), op.getInputBatchingDims()));
  for (auto [dim, windowDim] :
       llvm::zip_equal(otherDims(std::ssize(shape), dropped), op.getWindowDims()))
    sizes[dim] = shapeOf(op.getUpdates()[0])[windowDim];
  for (auto [component, dim] : llvm::enumerate(op.getIndexedDims())) {
    std::optional<int64_t> start =
        getConstantIntValue(readComponent(b, op.getIndices(), component));
    if (!start || *start < 0 || *start > shape[dim] - sizes[dim])
      return std::nullopt;
    starts[dim] = *start;
  }

  Values operands;
  for (Value input : op.getInputs())
    operands.push_back(b.extract(input, b.indices(starts), sizes));
  for (Value update : op.getUpdates())
    operands.push_back(b.reshape(update, sizes));
  Values results = b.map(operands, sizes, llvm::map_to_vector(op.getInputs(), elementOf),
                         [&](ValueRange x) { return b.inlineBlock(op.getBody().front(), x); });
  for (auto [result, input] : llvm::zip_equal(results, op.getInputs()))
    result = b.update(input, result, b.indices(starts));
  return results;
}

} // namespace

Replacement simplifyGather(TensorBuilder &b, prim::GatherOp op) {
  Value input = op.getInput();
  if (TypedAttr number = uniformValue(input))
    return Values{b.splat(shapeOf(op), number)};
  if (!isOneVector(op.getIndices())) {
    op.setCollapsedDims(batchIotaIndices(b, op, input, op.getCollapsedDims()));
    return std::nullopt;
  }
  Dims sizes = op.getSliceSizes();
  SmallVector<OpFoldResult> offsets = b.indices(Shape(sizes.size(), 0));
  for (auto [component, dim] : llvm::enumerate(op.getIndexedDims()))
    offsets[dim] = buildOffset(b, readComponent(b, op.getIndices(), component),
                               /*isUnsigned=*/false, shapeOf(input)[dim] - sizes[dim]);
  return Values{b.reshape(b.extract(input, offsets, sizes), shapeOf(op))};
}

Replacement simplifyScatter(TensorBuilder &b, prim::ScatterOp op) {
  if (typeOf(op.getUpdates()[0]).getNumElements() == 0)
    return op.getInputs();
  if (isOneVector(op.getIndices()))
    return scatterAsUpdate(b, op);
  op.setInsertedDims(batchIotaIndices(b, op, op.getInputs()[0], op.getInsertedDims()));
  return std::nullopt;
}

} // namespace shoal::importer
