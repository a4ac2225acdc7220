#include "Rewrite/Windows.h"

#include "Rewrite/Rewriting.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace shoal::codegen {

static Value pad(TensorBuilder &rewriter, Value input, Value filler, ArrayRef<int64_t> low,
                 ArrayRef<int64_t> high, ArrayRef<int64_t> dilations) {
  Shape shape, interior;
  bool changes = false;
  for (auto [size, before, after, dilation] : llvm::zip(shapeOf(input), low, high, dilations)) {
    shape.push_back(before + (size == 0 ? 0 : (size - 1) * dilation + 1) + after);
    interior.push_back(dilation - 1);
    changes |= before != 0 || after != 0 || dilation != 1;
  }
  if (!changes)
    return input;
  return prim::PadOp::create(rewriter, RankedTensorType::get(shape, elementTypeOf(input)), input,
                             filler, low, high, interior);
}

static Value zeros(TensorBuilder &rewriter, ArrayRef<int64_t> shape, Type elementType) {
  return rewriter.splat(shape, rewriter.getZeroAttr(elementType));
}

/// Folds each window of `inputs` into `inits`. The loops are the windows' positions and then the
/// places within one. `body` gets the elements and then the accumulators.
static linalg::GenericOp
foldWindows(TensorBuilder &rewriter, ValueRange inputs, ValueRange inits, ArrayRef<int64_t> window,
            ArrayRef<int64_t> strides, ArrayRef<int64_t> dilations,
            function_ref<SmallVector<Value>(ValueRange, ValueRange)> body) {
  int64_t tensorRank = window.size();
  SmallVector<AffineExpr> places;
  for (int64_t dim = 0; dim < tensorRank; ++dim)
    places.push_back(rewriter.getAffineDimExpr(dim) * strides[dim] +
                     rewriter.getAffineDimExpr(tensorRank + dim) * dilations[dim]);
  // An operand that is never read gives the inner loops their lengths.
  SmallVector<Value> operands{rewriter.empty(window, rewriter.getI1Type())};
  SmallVector<AffineMap> maps{
      rewriter.project(2 * tensorRank, llvm::to_vector(llvm::seq(tensorRank, 2 * tensorRank)))};
  llvm::append_range(operands, inputs);
  maps.append(inputs.size(), AffineMap::get(2 * tensorRank, 0, places, rewriter.getContext()));
  return rewriter.fold(operands, maps, inits, [&](ValueRange elements) {
    return body(elements.slice(1, inputs.size()), elements.take_back(inits.size()));
  });
}

void decomposeReduceWindow(prim::ReduceWindowOp op) {
  TensorBuilder rewriter(op);
  SmallVector<Value> padded, inits;
  for (auto [input, init] : llvm::zip(op.getInputs(), op.getInits())) {
    padded.push_back(pad(rewriter, input, init, op.getLow(), op.getHigh(), op.getInputDilations()));
    inits.push_back(rewriter.broadcast(init, shapeOf(op.getResult(0)), {}));
  }
  auto combine = [&](ValueRange elements, ValueRange accumulators) {
    SmallVector<Value> arguments(accumulators);
    llvm::append_range(arguments, elements);
    return rewriter.inlineBlock(op->getRegion(0).front(), arguments);
  };
  replaceOp(op, foldWindows(rewriter, padded, inits, op.getWindow(), op.getStrides(),
                            op.getWindowDilations(), combine)
                    .getResults());
}

/// The row-major position of the element that each window selects, or -1 if it covers only padding.
static Value selectPositions(TensorBuilder &rewriter, prim::SelectAndScatterOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getInput()), windows = shapeOf(op.getSource());
  Type elementType = elementTypeOf(op.getInput());
  Type positionType = rewriter.getIntegerType(llvm::isInt<32>(product(shape)) ? 32 : 64);
  Shape ones(shape.size(), 1);
  TypedAttr none = rewriter.getIntegerAttr(positionType, -1);
  Value positions = rewriter.elementwise({product(shape)}, positionType, {}, {}, [&](ValueRange) {
    return arith::IndexCastOp::create(rewriter, positionType, linalg::IndexOp::create(rewriter, 0));
  });
  SmallVector<Value> padded{pad(rewriter, op.getInput(), zeros(rewriter, {}, elementType),
                                op.getLow(), op.getHigh(), ones),
                            pad(rewriter, rewriter.reshape(positions, shape),
                                rewriter.splat({}, none), op.getLow(), op.getHigh(), ones)};
  SmallVector<Value> inits{zeros(rewriter, windows, elementType), rewriter.splat(windows, none)};
  auto choose = [&](ValueRange next, ValueRange best) -> SmallVector<Value> {
    auto compare = [&](arith::CmpIPredicate predicate, Value position) -> Value {
      return arith::CmpIOp::create(rewriter, predicate, position,
                                   rewriter.integer(0, positionType));
    };
    Value prefersBest = rewriter.inlineBlock(op.getSelect().front(), {best[0], next[0]}).front();
    Value holds =
        arith::AndIOp::create(rewriter, prefersBest, compare(arith::CmpIPredicate::sge, best[1]));
    Value keep = arith::OrIOp::create(rewriter, holds, compare(arith::CmpIPredicate::slt, next[1]));
    return {arith::SelectOp::create(rewriter, keep, best[0], next[0]),
            arith::SelectOp::create(rewriter, keep, best[1], next[1])};
  };
  return foldWindows(rewriter, padded, inits, op.getWindow(), op.getStrides(), ones, choose)
      .getResult(1);
}

/// Folds into each element, in their order, the sources of the windows that selected it.
static Value gatherSelected(TensorBuilder &rewriter, prim::SelectAndScatterOp op) {
  ArrayRef<int64_t> shape = shapeOf(op), windows = shapeOf(op.getSource());
  int64_t tensorRank = shape.size();
  Shape candidates, low, high, ones(tensorRank, 1);
  SmallVector<AffineExpr> places;
  for (int64_t dim = 0; dim < tensorRank; ++dim) {
    int64_t stride = op.getStrides()[dim], before = op.getLow()[dim];
    // The last window that can cover element i is number (i + before) / stride.
    int64_t first = llvm::divideFloorSigned(before, stride);
    int64_t last = llvm::divideFloorSigned(shape[dim] - 1 + before, stride);
    candidates.push_back(llvm::divideCeilSigned(op.getWindow()[dim], stride));
    low.push_back(candidates.back() - 1 - first);
    high.push_back(last + 1 - windows[dim]);
    places.push_back((rewriter.getAffineDimExpr(dim) + (before - first * stride)).floorDiv(stride) +
                     rewriter.getAffineDimExpr(tensorRank + dim));
  }
  Value positions = selectPositions(rewriter, op);
  Type positionType = elementTypeOf(positions);
  Value none = rewriter.splat({}, rewriter.getIntegerAttr(positionType, -1));
  SmallVector<Value> operands{rewriter.empty(candidates, rewriter.getI1Type()),
                              pad(rewriter, positions, none, low, high, ones),
                              pad(rewriter, op.getSource(),
                                  zeros(rewriter, {}, elementTypeOf(op.getSource())), low, high,
                                  ones)};
  SmallVector<AffineMap> maps{
      rewriter.project(2 * tensorRank, llvm::to_vector(llvm::seq(tensorRank, 2 * tensorRank)))};
  maps.append(2, AffineMap::get(2 * tensorRank, 0, places, rewriter.getContext()));
  auto receive = [&](ValueRange elements) -> SmallVector<Value> {
    Value own = rewriter.integer(0, rewriter.getIndexType());
    for (auto [dim, size] : llvm::enumerate(shape)) {
      own = arith::MulIOp::create(rewriter, own, rewriter.integer(size, own.getType()));
      own = arith::AddIOp::create(rewriter, own, linalg::IndexOp::create(rewriter, dim));
    }
    Value isSelected =
        arith::CmpIOp::create(rewriter, arith::CmpIPredicate::eq, elements[1],
                              arith::IndexCastOp::create(rewriter, positionType, own));
    Value next = rewriter.inlineBlock(op.getScatter().front(), {elements[3], elements[2]}).front();
    return {arith::SelectOp::create(rewriter, isSelected, next, elements[3])};
  };
  return rewriter.fold(operands, maps, rewriter.broadcast(op.getInit(), shape, {}), receive)
      .getResult(0);
}

void decomposeSelectAndScatter(prim::SelectAndScatterOp op, bool gathers) {
  TensorBuilder rewriter(op);
  int64_t windowCount = countOf(op.getSource());
  if (windowCount == 0)
    return replaceOp(op, rewriter.broadcast(op.getInit(), shapeOf(op), {}));
  if (gathers && countOf(op) > 1)
    return replaceOp(op, gatherSelected(rewriter, op));
  Value positions = rewriter.reshape(selectPositions(rewriter, op), {windowCount, 1});
  Value updates = rewriter.reshape(op.getSource(), {windowCount});
  Value start = rewriter.broadcast(op.getInit(), {countOf(op)}, {});
  ArrayRef<int64_t> noDims;
  Shape onlyDim{0};
  auto scatter = prim::ScatterOp::create(rewriter, start.getType(), start, positions, updates,
                                         noDims, onlyDim, noDims, noDims, onlyDim);
  scatter->getRegion(0).takeBody(op.getScatter());
  replaceOp(op, rewriter.reshape(scatter.getResult(0), shapeOf(op)));
}

/// Returns the result as (batch, group, feature in group, spatial...). After those, the loops are
/// the input feature and the places in the filter.
static Value convolveGroups(TensorBuilder &rewriter, prim::ConvolutionOp op, Value input,
                            Value filter, ArrayRef<int64_t> resultShape) {
  int64_t groups = op.getFeatureGroups() * op.getBatchGroups();
  Shape shape{resultShape[0], groups, resultShape[1] / groups};
  llvm::append_range(shape, resultShape.drop_front(2));
  int64_t keptCount = shape.size(), spatialCount = resultShape.size() - 2;
  auto loop = [&](int64_t position) { return rewriter.getAffineDimExpr(position); };
  SmallVector<AffineExpr> inputPlace{
      loop(0) + loop(1) * (op.getBatchGroups() > 1 ? shape[0] : 0),
      loop(keptCount) + loop(1) * (op.getFeatureGroups() > 1 ? shapeOf(filter)[1] : 0)};
  SmallVector<AffineExpr> filterPlace{loop(1) * shape[2] + loop(2), loop(keptCount)};
  for (int64_t dim = 0; dim < spatialCount; ++dim) {
    filterPlace.push_back(loop(keptCount + 1 + dim));
    inputPlace.push_back(loop(3 + dim) * op.getStrides()[dim] +
                         filterPlace.back() * op.getFilterDilations()[dim]);
  }
  auto toMap = [&](ArrayRef<AffineExpr> place) {
    return AffineMap::get(keptCount + 1 + spatialCount, 0, place, rewriter.getContext());
  };
  Type type = elementTypeOf(op);
  auto multiplyAdd = [&](ValueRange elements) -> SmallVector<Value> {
    Value term = arith::MulIOp::create(rewriter, elements[0], elements[1]);
    if (type.isInteger(1))
      return {arith::OrIOp::create(rewriter, elements[2], term)};
    return {arith::AddIOp::create(rewriter, elements[2], term)};
  };
  return rewriter
      .fold({input, filter}, {toMap(inputPlace), toMap(filterPlace)}, zeros(rewriter, shape, type),
            multiplyAdd)
      .getResult(0);
}

void decomposeConvolution(prim::ConvolutionOp op) {
  TensorBuilder rewriter(op);
  if (countOf(op.getInput()) == 0 || countOf(op.getFilter()) == 0)
    return replaceOp(op, zeros(rewriter, shapeOf(op), elementTypeOf(op)));
  if (isa<FloatType>(elementTypeOf(op)))
    return;
  auto withBatchAndFeature = [](int64_t filler, ArrayRef<int64_t> spatial) {
    Shape all(2, filler);
    llvm::append_range(all, spatial);
    return all;
  };
  Value input =
      pad(rewriter, rewriter.transpose(op.getInput(), op.getInputDims()),
          zeros(rewriter, {}, elementTypeOf(op)), withBatchAndFeature(0, op.getLow()),
          withBatchAndFeature(0, op.getHigh()), withBatchAndFeature(1, op.getInputDilations()));
  Value filter = rewriter.transpose(op.getFilter(), op.getFilterDims());
  SmallVector<int64_t> shape = applyPermutation(shapeOf(op), op.getResultDims());
  Value result = rewriter.reshape(convolveGroups(rewriter, op, input, filter, shape), shape);
  replaceOp(op, rewriter.transpose(result, invertPermutationVector(op.getResultDims())));
}

} // namespace shoal::codegen
