#include "Gpu/Limits.h"
#include "Gpu/Rewrites.h"
#include "Gpu/Thread.h"

#include "llvm/ADT/TypeSwitch.h"

namespace shoal::codegen {

#define GEN_PASS_DEF_GPUSPREADPASS
#include "shoal/Codegen/Passes.h.inc"

Shape gpu::getLineShape(Value value, int64_t dim) {
  ArrayRef<int64_t> shape = shapeOf(value);
  return {product(shape.take_front(dim)), shape[dim], product(shape.drop_front(dim + 1))};
}

Value gpu::sliceLines(TensorBuilder &rewriter, Value input, int64_t first, int64_t count) {
  ArrayRef<int64_t> shape = shapeOf(input);
  if (count == shape[1])
    return input;
  auto list = [&](ArrayRef<int64_t> numbers) {
    return getAsIndexOpFoldResult(rewriter.getContext(), numbers);
  };
  return tensor::ExtractSliceOp::create(rewriter, input, list({0, first, 0}),
                                        list({shape[0], count, shape[2]}), list({1, 1, 1}));
}

Value gpu::padLines(TensorBuilder &rewriter, Value input, TypedAttr filler, int64_t low,
                    int64_t high) {
  if (low == 0 && high == 0)
    return input;
  Shape shape(shapeOf(input));
  shape[1] += low + high;
  return prim::PadOp::create(rewriter, RankedTensorType::get(shape, filler.getType()), input,
                             rewriter.splat({}, filler), Shape{0, low, 0}, Shape{0, high, 0},
                             Shape{0, 0, 0});
}

namespace {

using namespace gpu;

/// Scans an outer x length x inner value as `model` does.
Value scanLike(TensorBuilder &rewriter, prim::ScanOp model, Value input) {
  auto scan = cast<prim::ScanOp>(rewriter.clone(*model));
  scan->setOperand(0, input);
  scan.getResult().setType(cast<RankedTensorType>(input.getType()));
  scan.setDim(1);
  return scan;
}

/// Puts in front of each element of outer x pieces x piece x inner the total of the pieces that the
/// scan has passed.
Value prependTotals(TensorBuilder &rewriter, prim::ScanOp op, Value local, Value totals) {
  ArrayRef<int64_t> shape = shapeOf(local);
  Type type = elementTypeOf(op), index = rewriter.getIndexType();
  int64_t backwards = op.getReverse() ? 1 : 0;
  Value passed =
      padLines(rewriter, totals, rewriter.getZeroAttr(type), 1 - 2 * backwards, 2 * backwards - 1);
  AffineMap maps[] = {rewriter.getMultiDimIdentityMap(4), rewriter.project(4, {0, 1, 3})};
  return rewriter.elementwise(shape, type, {local, passed}, maps, [&](ValueRange elements) {
    Value piece = linalg::IndexOp::create(rewriter, 1);
    Value isFirst = arith::CmpIOp::create(rewriter, arith::CmpIPredicate::eq, piece,
                                          rewriter.integer(backwards * (shape[1] - 1), index));
    Value combined =
        rewriter.inlineBlock(op->getRegion(0).front(), {elements[1], elements[0]}).front();
    return arith::SelectOp::create(rewriter, isFirst, elements[0], combined);
  });
}

} // namespace

void gpu::splitScan(prim::ScanOp op) {
  Shape shape = getLineShape(op, op.getDim());
  int64_t outer = shape[0], length = shape[1], inner = shape[2];
  int64_t lineThreads = inner == 1 ? warpThreads : 1, piece = inner == 1 ? 512 : 64;
  if (!isAssociative(op) || length <= 2 * piece || outer * inner * lineThreads >= enoughThreads / 2)
    return;
  TensorBuilder rewriter(op);
  int64_t pieces = llvm::divideCeilSigned(length, piece), extra = pieces * piece - length;
  // The padding is where the scan ends, so its value does not matter.
  int64_t low = op.getReverse() ? extra : 0;
  Value padded = padLines(rewriter, rewriter.reshape(op.getInput(), shape),
                          rewriter.getZeroAttr(elementTypeOf(op)), low, extra - low);
  Value local = scanLike(rewriter, op, rewriter.reshape(padded, {outer * pieces, piece, inner}));
  Value ends = sliceLines(rewriter, local, op.getReverse() ? 0 : piece - 1, 1);
  Value totals = scanLike(rewriter, op, rewriter.reshape(ends, {outer, pieces, inner}));
  Value whole =
      prependTotals(rewriter, op, rewriter.reshape(local, {outer, pieces, piece, inner}), totals);
  whole = sliceLines(rewriter, rewriter.reshape(whole, shapeOf(padded)), low, length);
  replaceOp(op, rewriter.reshape(whole, shapeOf(op)));
  splitScan(totals.getDefiningOp<prim::ScanOp>());
}

namespace {

struct GpuSpreadPass : impl::GpuSpreadPassBase<GpuSpreadPass> {
  void runOnOperation() override {
    RowShapes rows;
    walkStep(getOperation(), [&](Operation *op) {
      if (auto reduce = dyn_cast<kernel::ReduceOp>(op);
          reduce && reduce.getInner() == 1 && !keepsOrder(op))
        rows.insert({reduce.getOuter(), reduce.getLength()});
    });
    walkStep(getOperation(), [&](Operation *op) {
      if (op->getNumResults() == 0 || countOf(op->getResult(0)) == 0)
        return;
      TypeSwitch<Operation *>(op)
          .Case([&](kernel::ReduceOp reduce) { splitReduction(reduce, rows); })
          .Case<linalg::GenericOp>(splitSelection)
          .Case<prim::ScanOp>(splitScan)
          .Case<prim::SortOp>(splitSort)
          .Case<prim::ScatterOp>(sortScatter);
    });
  }
};

} // namespace
} // namespace shoal::codegen
