// A fold such as argmax keeps its order but may be cut into pieces, once it is known to be
// associative. Exporters spell these in many ways, so that is proved and not matched.
#include "Gpu/Limits.h"
#include "Gpu/Rewrites.h"

namespace shoal::codegen::gpu {
namespace {

/// Three operands can be ordered in no way that three levels and a NaN do not show.
constexpr int levelCount = 4, nanLevel = 3;
constexpr int truthValue = -1;

/// A value of a body that only compares and selects.
struct Symbol {
  /// Which result it is a candidate for, or `truthValue`.
  int component = truthValue;
  int level = 0;
  /// Which operand a float came from: equal ones may still differ in their bits.
  int origin = 0;

  bool operator==(const Symbol &) const = default;
};

using Symbols = SmallVector<Symbol, 2>;

std::optional<Symbol> interpret(Operation &op, ArrayRef<Symbol> operands) {
  if (operands.size() < 2)
    return std::nullopt;
  Symbol x = operands.take_back(2).front(), y = operands.back();
  bool areTruths = operands.front().component == truthValue;
  auto truth = [](bool holds) { return Symbol{truthValue, holds}; };
  auto real = [](Symbol s) { return APFloat(s.level == nanLevel ? NAN : s.level); };
  if (x.component != y.component)
    return std::nullopt;
  if (isa<arith::SelectOp>(op) && areTruths)
    return operands.front().level != 0 ? x : y;
  if (isa<arith::AndIOp, arith::OrIOp>(op) && areTruths)
    return truth(x.level + y.level > (isa<arith::AndIOp>(op) ? 1 : 0));
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return truth(arith::applyCmpPredicate(compare.getPredicate(), real(x), real(y)));
  // Signed and unsigned comparisons together would be two orders.
  if (auto compare = dyn_cast<arith::CmpIOp>(op);
      compare && !areTruths && compare.getPredicate() < arith::CmpIPredicate::ult)
    return truth(
        arith::applyCmpPredicate(compare.getPredicate(), APInt(8, x.level), APInt(8, y.level)));
  return std::nullopt;
}

/// Empty if the body does anything but compare and select.
Symbols interpret(Block &body, const Symbols &accumulators, const Symbols &elements) {
  llvm::SmallDenseMap<Value, Symbol, 32> known;
  for (auto [argument, symbol] :
       llvm::zip(body.getArguments(), llvm::concat<const Symbol>(elements, accumulators)))
    known[argument] = symbol;
  auto getOperands = [&](Operation &op) {
    SmallVector<Symbol, 3> operands;
    for (Value operand : op.getOperands())
      if (known.contains(operand))
        operands.push_back(known.at(operand));
    return operands.size() == op.getNumOperands() ? operands : SmallVector<Symbol, 3>();
  };
  for (Operation &op : body.without_terminator())
    if (std::optional<Symbol> result = interpret(op, getOperands(op)))
      known[op.getResult(0)] = *result;
  Symbols results(getOperands(*body.getTerminator()));
  for (auto [component, result] : llvm::enumerate(results))
    if (result.component != static_cast<int>(component))
      return {};
  return results;
}

bool isAssociativeSelection(linalg::GenericOp op) {
  Block &body = *op.getBody();
  int count = static_cast<int>(op.getNumResults());
  if (count > 2 || !llvm::equal(ValueRange(op.getRegionInputArgs()).getTypes(),
                                ValueRange(op.getRegionOutputArgs()).getTypes()))
    return false;
  for (int number = 0; number < (count == 1 ? 1 << 6 : 1 << 12); ++number) {
    Symbols operands[3];
    for (int digit = 0, rest = number; digit < 3 * count; ++digit, rest /= levelCount) {
      bool isFloat = isa<FloatType>(elementTypeOf(op.getResult(digit / 3)));
      operands[digit % 3].push_back({digit / 3, rest % levelCount, isFloat ? digit % 3 : 0});
    }
    Symbols left = interpret(body, operands[0], operands[1]);
    if (left.empty() || interpret(body, left, operands[2]) !=
                            interpret(body, operands[0], interpret(body, operands[1], operands[2])))
      return false;
  }
  return true;
}

using Values = SmallVector<Value>;

/// Folds rows x length x 1 values into the rows of `inits`, with the body of `op`.
Values foldRows(TensorBuilder &rewriter, linalg::GenericOp op, const Values &inputs,
                const Values &inits) {
  SmallVector<AffineMap> maps(inputs.size(), rewriter.getMultiDimIdentityMap(3));
  Values flat = llvm::map_to_vector(
      inits, [&](Value init) { return rewriter.reshape(init, {countOf(init)}); });
  auto body = [&](ValueRange elements) {
    return rewriter.inlineBlock(op.getRegion().front(), elements);
  };
  return rewriter.fold(inputs, maps, flat, body).getResults();
}

/// Replaces each whole piece of the rows by what folding it gives.
void shorten(TensorBuilder &rewriter, linalg::GenericOp op, Values &rows, int64_t piece) {
  int64_t rowCount = shapeOf(rows.front())[0], length = shapeOf(rows.front())[1];
  int64_t pieces = length / piece, rest = length % piece;
  Values firsts, others;
  for (Value row : rows) {
    Value cut = rewriter.reshape(sliceLines(rewriter, row, 0, length - rest),
                                 {rowCount * pieces, piece, 1});
    firsts.push_back(sliceLines(rewriter, cut, 0, 1));
    others.push_back(sliceLines(rewriter, cut, 1, piece - 1));
  }
  for (auto [row, folded] : llvm::zip(rows, foldRows(rewriter, op, others, firsts))) {
    Values parts{rewriter.reshape(folded, {rowCount, pieces, 1})};
    if (rest > 0)
      parts.push_back(sliceLines(rewriter, row, length - rest, rest));
    row = rest > 0 ? tensor::ConcatOp::create(rewriter, 1, parts) : parts.front();
  }
}

} // namespace

void splitSelection(linalg::GenericOp op) {
  constexpr int64_t piece = 64, maxLength = 4 * piece;
  int64_t rowCount = countOf(op.getResult(0));
  int64_t length = product(op.getStaticLoopRanges()) / rowCount;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (length <= maxLength || rowCount >= enoughThreads ||
      !llvm::all_equal(ArrayRef(maps).take_back(op.getNumResults())) || !isAssociativeSelection(op))
    return;
  Shape order = getDims(maps.back());
  for (int64_t loop : llvm::seq<int64_t>(op.getNumLoops()))
    if (!maps.back().isFunctionOfDim(loop))
      order.push_back(loop);
  TensorBuilder rewriter(op);
  Values rows = llvm::map_to_vector(op.getRegionInputArgs(), [&](Value element) {
    return rewriter.reshape(tabulate(rewriter, op, element, order), {rowCount, length, 1});
  });
  while (shapeOf(rows.front())[1] > maxLength)
    shorten(rewriter, op, rows, piece);
  Values results = foldRows(rewriter, op, rows, op.getOutputs());
  for (Value &result : results)
    result = rewriter.reshape(result, shapeOf(op.getResult(0)));
  replaceOp(op, results);
}

} // namespace shoal::codegen::gpu
