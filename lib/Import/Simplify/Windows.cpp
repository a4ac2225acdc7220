#include "Simplify/Rules.h"

#include "Support/Constants.h"

using namespace mlir;

namespace shoal::importer {
namespace {

/// Whether combining `initial` with a number gives that number. StableHLO requires this of an
/// initial value, so samples only have to catch the programs that rely on one that is not neutral.
bool isNeutral(Block &body, TypedAttr initial) {
  Builder b(initial.getContext());
  Type type = initial.getType();
  SmallVector<TypedAttr> samples;
  if (type.isInteger()) {
    unsigned width = type.getIntOrFloatBitWidth();
    for (const APInt &bits : {APInt::getZero(width), APInt::getAllOnes(width),
                              APInt::getSignedMinValue(width), APInt::getSignedMaxValue(width)})
      samples.push_back(b.getIntegerAttr(type, bits));
  } else {
    for (bool isNegative : {false, true}) {
      samples.push_back(b.getFloatAttr(type, isNegative ? -0.5 : 0.5));
      samples.push_back(b.getFloatAttr(
          type, APFloat::getLargest(cast<FloatType>(type).getFloatSemantics(), isNegative)));
    }
  }
  return llvm::all_of(samples, [&](TypedAttr sample) {
    Evaluator evaluator;
    evaluator.assume(body.getArgument(0), initial);
    evaluator.assume(body.getArgument(1), sample);
    return evaluator.evaluate(body.getTerminator()->getOperand(0)) == sample;
  });
}

} // namespace

/// JAX writes a running sum as a window that covers each prefix, which is quadratic work.
Replacement simplifyReduceWindow(TensorBuilder &b, prim::ReduceWindowOp op) {
  auto isOne = [](int64_t value) { return value == 1; };
  Value input = op.getInputs()[0];
  TypedAttr initial = uniformValue(op.getInits()[0]);
  if (op.getNumResults() != 1 || !initial || op.getResult(0).getType() != input.getType() ||
      !llvm::all_of(llvm::concat<const int64_t>(op.getStrides(), op.getInputDilations(),
                                                op.getWindowDilations()),
                    isOne))
    return std::nullopt;
  std::optional<size_t> scanned;
  for (auto [dim, window, size, low, high] :
       llvm::enumerate(op.getWindow(), shapeOf(input), op.getLow(), op.getHigh())) {
    if (window == 1 && low == 0)
      continue;
    if (scanned || window != size || (low != 0 && high != 0))
      return std::nullopt;
    scanned = dim;
  }
  if (!isNeutral(op.getBody().front(), initial))
    return std::nullopt;
  if (!scanned)
    return Values{input};

  bool reverse = op.getHigh()[*scanned] != 0;
  auto scan = prim::ScanOp::create(b, input, *scanned, reverse);
  Type element = elementOf(input);
  buildPrimRegion(b, scan.getBody(), {element, element}, [&](ValueRange arguments) {
    Values inWindowOrder = arguments;
    if (reverse)
      std::swap(inWindowOrder[0], inWindowOrder[1]);
    return b.inlineBlock(op.getBody().front(), inWindowOrder);
  });
  return Values{scan};
}

} // namespace shoal::importer
