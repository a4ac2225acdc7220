#include "Gpu/Integers.h"
#include "Gpu/Limits.h"
#include "Gpu/Rewrites.h"

namespace shoal::codegen::gpu {
namespace {

/// One outer x length x inner tensor for each input of the sort.
using Lines = SmallVector<Value>;

/// Sorts `runs` runs of `run` elements, from element `first` of each line on.
Lines sortRuns(TensorBuilder &rewriter, prim::SortOp op, const Lines &lines, int64_t first,
               int64_t runs, int64_t run) {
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
  TensorBuilder &rewriter = *place.rewriter;
  Value index[] = {Integer::loop(rewriter, 0).value, place.value, Integer::loop(rewriter, 2).value};
  return tensor::ExtractOp::create(rewriter, line, index);
}

Integer isLess(prim::SortOp op, const Lines &lines, Integer left, Integer right) {
  SmallVector<Value> arguments;
  for (auto [number, line] : llvm::enumerate(lines))
    for (Integer place : {left, right})
      arguments.push_back(isKey(op, number) ? extract(line, place) : Value());
  return {left.rewriter, left.rewriter->inlineBlock(op.getComparator().front(), arguments).front()};
}

/// In the body of a generic over the lines: the two runs that merge at this place.
struct Runs {
  Runs(TensorBuilder &rewriter, int64_t length, int64_t run)
      : place(Integer::loop(rewriter, 1)), begin(place & place.like(-2 * run)),
        middle((begin + place.like(run)).apply<arith::MinSIOp>(place.like(length))),
        end((middle + place.like(run)).apply<arith::MinSIOp>(place.like(length))) {}

  /// How far the merge can have come in the left run, when it is to fill `next`.
  Integer clamp(Integer left, Integer next) const {
    return left.apply<arith::MaxSIOp>(next + middle - end).apply<arith::MinSIOp>(middle);
  }

  Integer place, begin, middle, end;
};

/// Where an element of two merged runs comes from. It searches for the place that the merge has
/// reached in the left run; the place in the right run follows from that.
Integer findSource(prim::SortOp op, const Lines &lines, const Runs &runs, int64_t run) {
  auto [place, begin, middle, end] = runs;
  Integer sum = place + middle, last = place.apply<arith::MinSIOp>(middle);
  Integer left = runs.clamp(begin, place);
  for (int64_t jump = run; jump > 0; jump /= 2) {
    Integer guess = (left + place.like(jump)).apply<arith::MinSIOp>(last);
    left = isLess(op, lines, sum - guess, guess - place.like(1)).choose(left, guess);
  }
  Integer right = sum - left;
  Integer rightIsFirst = isLess(op, lines, right, left);
  return (left < middle).choose(((right < end) & rightIsFirst).choose(right, left), right);
}

/// Under a comparator that is no order, as `<` is not on NaN, two searches may find one element.
/// So they only say which run is next, and counting those picks gives a permutation.
Value countSources(TensorBuilder &rewriter, prim::SortOp op, const Lines &lines, int64_t run) {
  ArrayRef<int64_t> shape = shapeOf(lines.front());
  Type count = rewriter.getI64Type(), index = rewriter.getIndexType();
  Value picks = rewriter.elementwise(shape, count, {}, {}, [&](ValueRange) {
    Runs runs(rewriter, shape[1], run);
    Integer isLeft = findSource(op, lines, runs, run) < runs.middle;
    return isLeft.choose(runs.place.like(1), runs.place.like(0)).castTo(count).value;
  });
  auto scan = prim::ScanOp::create(rewriter, picks, /*dim=*/1, /*reverse=*/false);
  {
    OpBuilder::InsertionGuard guard(rewriter);
    Location place = rewriter.getLoc();
    Block *body = rewriter.createBlock(&scan.getBody(), {}, {count, count}, {place, place});
    Value sum = arith::AddIOp::create(rewriter, body->getArgument(0), body->getArgument(1));
    prim::YieldOp::create(rewriter, sum);
  }
  Value sources = rewriter.elementwise(shape, index, {}, {}, [&](ValueRange) {
    Runs runs(rewriter, shape[1], run);
    auto read = [&](Value line, Integer place) {
      return Integer{&rewriter, extract(line, place)}.castTo(index);
    };
    Integer reached =
        runs.begin + read(scan, runs.place) - read(scan, runs.begin) + read(picks, runs.begin);
    Integer before = runs.clamp(reached - read(picks, runs.place), runs.place);
    Integer after = runs.clamp(reached, runs.place + runs.place.like(1));
    return (before < after).choose(before, runs.place + runs.middle - before).value;
  });
  splitScan(scan);
  return sources;
}

/// One comparison of a pair of integers is an order whatever they hold.
bool isSurelyOrder(prim::SortOp op) {
  Block &body = op.getComparator().front();
  auto compare = body.getTerminator()->getOperand(0).getDefiningOp<arith::CmpIOp>();
  using enum arith::CmpIPredicate;
  return compare && llvm::is_contained({slt, sgt, ult, ugt}, compare.getPredicate()) &&
         llvm::equal(compare.getOperands(), body.getArguments().take_front(2));
}

Lines mergeRuns(TensorBuilder &rewriter, prim::SortOp op, const Lines &lines, int64_t run) {
  ArrayRef<int64_t> shape = shapeOf(lines.front());
  auto search = [&](ValueRange) {
    return findSource(op, lines, Runs(rewriter, shape[1], run), run).value;
  };
  Value sources = isSurelyOrder(op)
                      ? rewriter.elementwise(shape, rewriter.getIndexType(), {}, {}, search)
                      : countSources(rewriter, op, lines, run);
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
  TensorBuilder rewriter(op);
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
