#include "Gpu/Integers.h"
#include "Gpu/Limits.h"
#include "Gpu/Rewrites.h"

namespace shoal::codegen::gpu {
namespace {

/// One outer x length x inner tensor for each input of the sort.
using Lines = SmallVector<Value>;

/// Sorts `runs` runs of `run` elements, from element `first` of each line on.
Lines sortRuns(Rewriter &rewriter, prim::SortOp op, const Lines &lines, int64_t first, int64_t runs,
               int64_t run) {
  int64_t outer = shapeOf(lines.front())[0], inner = shapeOf(lines.front())[2];
  Lines inputs = llvm::map_to_vector(lines, [&](Value line) {
    return rewriter.reshape(sliceLines(rewriter, line, first, runs * run),
                            {outer * runs, run, inner});
  });
  auto sort = cast<prim::SortOp>(rewriter.clone(*op));
  sort->setOperands(inputs);
  sort.setDim(1);
  Lines sorted;
  for (auto [result, input] : llvm::zip(sort.getResults(), inputs)) {
    result.setType(input.getType());
    sorted.push_back(rewriter.reshape(result, {outer, runs * run, inner}));
  }
  return sorted;
}

/// In the body of a generic over the lines: the element at another place of the same line.
Value extract(Value line, Integer place) {
  Rewriter &rewriter = *place.rewriter;
  Value index[] = {Integer::loop(rewriter, 0).value, place.value, Integer::loop(rewriter, 2).value};
  return tensor::ExtractOp::create(rewriter, line, index);
}

Integer isLess(prim::SortOp op, const Lines &lines, Integer left, Integer right) {
  SmallVector<Value> arguments;
  for (auto [number, line] : llvm::enumerate(lines))
    for (Integer place : {left, right})
      arguments.push_back(isKey(op, number) ? extract(line, place) : Value());
  return {left.rewriter, left.rewriter->inlineRegion(op.getComparator(), arguments).front()};
}

/// Where an element of two merged runs comes from. It searches for the place that the merge has
/// reached in the left run; the place in the right run follows from that.
Value findSource(Rewriter &rewriter, prim::SortOp op, const Lines &lines, int64_t run) {
  using arith::MaxSIOp, arith::MinSIOp;
  Integer place = Integer::loop(rewriter, 1), one = place.like(1);
  Integer begin = place & place.like(-2 * run), length = place.like(shapeOf(lines.front())[1]);
  Integer middle = (begin + place.like(run)).apply<MinSIOp>(length);
  Integer end = (middle + place.like(run)).apply<MinSIOp>(length);
  Integer sum = place + middle, last = place.apply<MinSIOp>(middle);
  Integer left = (sum - end).apply<MaxSIOp>(begin);
  for (int64_t jump = run; jump > 0; jump /= 2) {
    Integer guess = (left + place.like(jump)).apply<MinSIOp>(last);
    left = isLess(op, lines, sum - guess, guess - one).choose(left, guess);
  }
  Integer right = sum - left;
  Integer rightIsFirst = isLess(op, lines, right, left);
  return (left < middle).choose(((right < end) & rightIsFirst).choose(right, left), right).value;
}

Lines mergeRuns(Rewriter &rewriter, prim::SortOp op, const Lines &lines, int64_t run) {
  ArrayRef<int64_t> shape = shapeOf(lines.front());
  Value sources = rewriter.elementwise(shape, rewriter.getIndexType(), {}, {}, [&](ValueRange) {
    return findSource(rewriter, op, lines, run);
  });
  return llvm::map_to_vector(lines, [&](Value line) {
    return rewriter.elementwise(
        shape, elementTypeOf(line), sources, rewriter.getMultiDimIdentityMap(3),
        [&](ValueRange source) { return extract(line, {&rewriter, source[0]}); });
  });
}

} // namespace

void splitSort(prim::SortOp op) {
  Shape shape = getLineShape(op.getResult(0), op.getDim());
  int64_t length = shape[1], run = getSortCapacity(op);
  if (length <= run)
    return;
  Rewriter rewriter(op);
  Lines inputs = llvm::map_to_vector(op.getInputs(),
                                     [&](Value input) { return rewriter.reshape(input, shape); });
  Lines lines = sortRuns(rewriter, op, inputs, 0, length / run, run);
  if (int64_t rest = length % run) {
    Lines tails = sortRuns(rewriter, op, inputs, length - rest, 1, rest);
    for (auto [line, tail] : llvm::zip(lines, tails))
      line = tensor::ConcatOp::create(rewriter, 1, ValueRange{line, tail});
  }
  for (; run < length; run *= 2)
    lines = mergeRuns(rewriter, op, lines, run);
  for (Value &line : lines)
    line = rewriter.reshape(line, shapeOf(op.getResult(0)));
  replaceOp(op, lines);
}

} // namespace shoal::codegen::gpu
