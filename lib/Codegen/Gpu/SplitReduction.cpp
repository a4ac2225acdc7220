#include "Fusion/KernelPlan.h"
#include "Gpu/Limits.h"
#include "Gpu/Rewrites.h"
#include "Gpu/Thread.h"
#include "Rewrite/Views.h"

namespace shoal::codegen::gpu {
namespace {

/// A length near `wanted`. One that divides the whole needs no padding, which would keep the
/// reduction from sharing a kernel; a multiple of 8 keeps rows aligned.
int64_t choosePiece(int64_t length, int64_t wanted) {
  for (int64_t unit : {8, 1})
    for (int64_t piece = std::min(2 * wanted, length / 2) / unit * unit; piece > wanted / 4;
         piece -= unit)
      if (length % piece == 0)
        return piece;
  return static_cast<int64_t>(llvm::alignTo(wanted, 8));
}

/// The length of the pieces, or 0 if it has enough lines as it is.
int64_t choosePiece(kernel::ReduceOp op, const RowShapes &rows) {
  constexpr int64_t minBlockElements = 4096, wantedBlocks = 8 * enoughBlocks;
  int64_t outer = op.getOuter(), length = op.getLength(), inner = op.getInner();
  // A parameter's rows are as many as its shard has.
  if (constexpr int64_t longRow = 1 << 17; inner == 1 && keepsOrder(op))
    return length > longRow ? choosePiece(length, minBlockElements) : 0;
  // Short pieces let it share the kernel of a norm, where one team steps through each.
  if (constexpr int64_t least = 16;
      inner > 1 && rows.contains({outer * length, inner}) && length > maxPieceRows)
    for (int64_t piece = std::clamp(length / (4 * enoughBlocks), least, maxPieceRows);
         piece > least / 4; --piece)
      if (length % piece == 0)
        return piece;
  int64_t blocks = outer * llvm::divideCeilSigned(inner, warpThreads);
  int64_t worthwhilePieces = length * std::min(inner, warpThreads) / minBlockElements;
  if (blocks >= (inner == 1 ? enoughBlocks / 2 : 2 * enoughBlocks) || worthwhilePieces <= 4)
    return 0;
  return choosePiece(length, length / std::min(wantedBlocks / blocks, worthwhilePieces));
}

Value reduce(TensorBuilder &rewriter, kernel::ReduceOp model, Value input, int64_t length) {
  int64_t inner = model.getInner(), outer = countOf(input) / length / inner;
  return kernel::ReduceOp::create(rewriter,
                                  RankedTensorType::get({outer, inner}, elementTypeOf(model)),
                                  model.getKind(), rewriter.reshape(input, {outer, length, inner}));
}

/// The two operands' elements, if an elementwise generic does no more than such an op to them.
template <typename Scalar>
std::optional<std::array<Element, 2>> matchBinary(IndexSpace &space, Element element) {
  while (std::optional<Element> source = stepBack(space, element))
    element = *source;
  auto op = element.tensor.getDefiningOp<linalg::GenericOp>();
  auto scalar = op && isElementwise(op)
                    ? op.getBody()->getTerminator()->getOperand(0).getDefiningOp<Scalar>()
                    : nullptr;
  if (!scalar)
    return std::nullopt;
  std::array<Element, 2> operands;
  for (auto [side, value] : llvm::zip(operands, scalar->getOperands())) {
    auto argument = dyn_cast<BlockArgument>(value);
    if (!argument || argument.getOwner() != op.getBody())
      return std::nullopt;
    OpOperand *operand = &op->getOpOperand(argument.getArgNumber());
    side = {operand->get(), space.apply(op.getMatchingIndexingMap(operand), element.index)};
  }
  return operands;
}

/// Values and centres, if it sums the squares of their differences down columns.
std::optional<std::pair<Value, Value>> matchDeviations(kernel::ReduceOp op) {
  IndexSpace space;
  Index point;
  for (int64_t size : shapeOf(op.getInput()))
    point.push_back(space.variable(size));
  auto positionOf = [&](const Element &e) { return space.flatten(e.index, shapeOf(e.tensor)); };
  auto factors = matchBinary<arith::MulFOp>(space, {op.getInput(), point});
  if (op.getKind() != arith::AtomicRMWKind::addf || op.getInner() == 1 || !factors ||
      (*factors)[0].tensor != (*factors)[1].tensor || (*factors)[0].index != (*factors)[1].index)
    return std::nullopt;
  auto terms = matchBinary<arith::SubFOp>(space, factors->front());
  if (!terms)
    return std::nullopt;
  auto [value, centre] = *terms;
  if (countOf(value.tensor) != countOf(op.getInput()) || countOf(centre.tensor) != countOf(op) ||
      positionOf(value) != positionOf({op.getInput(), point}) ||
      positionOf(centre) != point[0] * op.getInner() + point[2])
    return std::nullopt;
  return std::pair(value.tensor, centre.tensor);
}

/// With d = x - p for a piece's first element p, and g = p - centre, the piece's sum is
/// sum(d^2) + g (2 sum(d) + n g). The pass over x then needs no centre, and so can be that which
/// finds the mean. Since p is one of the values, little cancels.
Value sumDeviations(TensorBuilder &rewriter, kernel::ReduceOp op, Value values, Value centres,
                    int64_t piece) {
  int64_t outer = op.getOuter(), pieces = op.getLength() / piece, inner = op.getInner();
  Type type = elementTypeOf(op);
  Shape shape{outer * pieces, piece, inner}, totals{outer, pieces, inner};
  Value x = rewriter.reshape(values, shape);
  Value pivots = rewriter.reshape(sliceLines(rewriter, x, 0, 1), {outer * pieces, inner});
  AffineMap each = rewriter.getMultiDimIdentityMap(3), across = rewriter.project(3, {0, 2});
  Value d = rewriter.elementwise(shape, type, {x, pivots}, {each, across}, [&](ValueRange e) {
    return arith::SubFOp::create(rewriter, e[0], e[1]);
  });
  Value squares = rewriter.combine(arith::AtomicRMWKind::mulf, d, d);
  SmallVector<Value> parts;
  for (Value part : {reduce(rewriter, op, squares, piece), reduce(rewriter, op, d, piece), pivots})
    parts.push_back(rewriter.reshape(part, totals));
  parts.push_back(rewriter.reshape(centres, {outer, inner}));
  return rewriter.elementwise(totals, type, parts, {each, each, each, across}, [&](ValueRange e) {
    auto add = [&](Value a, Value b) -> Value { return arith::AddFOp::create(rewriter, a, b); };
    auto times = [&](Value a, Value b) -> Value { return arith::MulFOp::create(rewriter, a, b); };
    Value gap = arith::SubFOp::create(rewriter, e[2], e[3]);
    Value count = arith::ConstantOp::create(rewriter, rewriter.getFloatAttr(type, piece));
    return add(e[0], times(gap, add(add(e[1], e[1]), times(count, gap))));
  });
}

} // namespace

void splitReduction(kernel::ReduceOp op, const RowShapes &rows) {
  int64_t piece = choosePiece(op, rows);
  if (piece == 0)
    return;
  int64_t pieces = llvm::divideCeilSigned(op.getLength(), piece);
  int64_t padding = pieces * piece - op.getLength();
  TensorBuilder rewriter(op);
  Value totals;
  if (auto deviations = padding == 0 && !keepsOrder(op) ? matchDeviations(op) : std::nullopt) {
    totals = sumDeviations(rewriter, op, deviations->first, deviations->second, piece);
  } else {
    TypedAttr neutral =
        arith::getIdentityValueAttr(op.getKind(), elementTypeOf(op), rewriter, op.getLoc());
    totals = reduce(rewriter, op, padLines(rewriter, op.getInput(), neutral, 0, padding), piece);
  }
  Value total = reduce(rewriter, op, totals, pieces);
  replaceOp(op, total);
  splitReduction(total.getDefiningOp<kernel::ReduceOp>(), {});
}

} // namespace shoal::codegen::gpu
