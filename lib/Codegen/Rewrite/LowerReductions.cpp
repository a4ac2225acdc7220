#include "Rewrite/Rewriting.h"

namespace shoal::codegen {

#define GEN_PASS_DEF_LOWERREDUCTIONSPASS
#include "shoal/Codegen/Passes.h.inc"

namespace {

using Combiner = arith::AtomicRMWKind;

/// A window up to this size is folded in order, many windows at a time.
constexpr int64_t maxFoldedWindow = 256;
/// With this many rows, threads have enough to share without cutting them.
constexpr int64_t enoughRows = 16;
constexpr int64_t rowBlock = 1 << 14;
/// How many elements a block of a column reduction covers: it should stay in cache.
constexpr int64_t columnBlock = 1 << 16;

/// The largest divisor of `length` in [least, most] that is a multiple of `unit`, or 0.
int64_t findDivisor(int64_t length, int64_t least, int64_t most, int64_t unit) {
  for (int64_t divisor = most / unit * unit; divisor >= least; divisor -= unit)
    if (length % divisor == 0)
      return divisor;
  return 0;
}

/// The length of the blocks to reduce first, or 0.
int64_t chooseBlock(int64_t outer, int64_t length, int64_t inner) {
  if (inner > 1) {
    int64_t most = std::max<int64_t>(256, columnBlock / inner);
    return length >= 4 * most ? findDivisor(length, 16, most, 1) : 0;
  }
  if (outer >= enoughRows || length <= 4 * rowBlock)
    return 0;
  int64_t wholeVectors = findDivisor(length, 256, rowBlock, 64);
  return wholeVectors != 0 ? wholeVectors : findDivisor(length, 256, 4 * rowBlock, 1);
}

Value reduce(TensorBuilder &rewriter, Combiner kind, Value input, int64_t length, int64_t inner,
             bool cutsBlocks) {
  int64_t outer = countOf(input) / length / inner;
  auto create = [&](Value from, int64_t rows, int64_t count) -> Value {
    auto type = RankedTensorType::get({rows, inner}, elementTypeOf(input));
    return kernel::ReduceOp::create(rewriter, type, kind,
                                    rewriter.reshape(from, {rows, count, inner}));
  };
  bool isFixed = keepsOrder(rewriter.getInsertionBlock()->getParentOp());
  int64_t block = cutsBlocks ? chooseBlock(isFixed ? 1 : outer, length, inner) : 0;
  if (block == 0)
    return create(input, outer, length);
  return create(create(input, outer * (length / block), block), outer, length / block);
}

/// The loops in the order in which the largest input lies in memory.
Shape getLoopOrder(linalg::GenericOp op) {
  OpOperand *largest = nullptr;
  for (OpOperand *input : op.getDpsInputOperands())
    if (op.payloadUsesValueFromOperand(input) &&
        (!largest || countOf(input->get()) > countOf(largest->get())))
      largest = input;
  SetVector<int64_t> inner;
  if (largest)
    inner.insert_range(getDims(op.getMatchingIndexingMap(largest)));
  Shape order;
  for (int64_t loop : llvm::seq<int64_t>(op.getNumLoops()))
    if (!inner.contains(loop))
      order.push_back(loop);
  llvm::append_range(order, inner);
  return order;
}

bool isSmallWindow(linalg::GenericOp op) {
  bool slides = llvm::any_of(op.getIndexingMapsArray(), [](AffineMap map) {
    return llvm::any_of(map.getResults(), llvm::IsaPred<AffineBinaryOpExpr>);
  });
  return slides && product(op.getStaticLoopRanges()) <= maxFoldedWindow * countOf(op.getResult(0));
}

void lower(linalg::GenericOp op, const SimpleReduction &reduction, bool cutsBlocks) {
  TensorBuilder rewriter(op);
  Shape order = getLoopOrder(op), resultLoops = getDims(op.getIndexingMapsArray().back());
  Value value = tabulate(rewriter, op, reduction.term, order);
  ArrayRef<int64_t> shape = shapeOf(value);
  // Each run of reduced dimensions takes one step, from the innermost outwards.
  int64_t length = 1, inner = 1;
  Shape keptLoops, keptShape;
  for (auto [loop, size] : llvm::reverse(llvm::zip(order, shape))) {
    if (!llvm::is_contained(resultLoops, loop)) {
      length *= size;
      continue;
    }
    if (size > 1 && length > 1)
      value = reduce(rewriter, reduction.kind, value, std::exchange(length, 1), inner, cutsBlocks);
    inner *= size;
    keptLoops.insert(keptLoops.begin(), loop);
    keptShape.insert(keptShape.begin(), size);
  }
  if (length > 1)
    value = reduce(rewriter, reduction.kind, value, length, inner, cutsBlocks);
  Shape permutation;
  for (int64_t loop : resultLoops)
    permutation.push_back(llvm::find(keptLoops, loop) - keptLoops.begin());
  value = rewriter.transpose(rewriter.reshape(value, keptShape), permutation);
  Value init = op.getOutputs().front();
  if (!isNeutral(init, reduction.kind))
    value = rewriter.combine(reduction.kind, init, value);
  replaceOp(op, value);
}

struct LowerReductionsPass : impl::LowerReductionsPassBase<LowerReductionsPass> {
  using Base::Base;

  void runOnOperation() override {
    walkStep(getOperation(), [&](Operation *op) {
      auto generic = dyn_cast<linalg::GenericOp>(op);
      if (!generic || elementTypeOf(generic.getResult(0)).isIndex())
        return;
      std::optional<SimpleReduction> reduction = matchSimpleReduction(generic);
      if (reduction && !isSmallWindow(generic))
        lower(generic, *reduction, cutsBlocks);
    });
  }
};

} // namespace
} // namespace shoal::codegen
