// The scalars that become offsets and predicates.
#include "Simplify/Rules.h"

#include "Support/Constants.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace shoal::importer {
namespace {

Replacement simplifyExtract(OpsBuilder &b, tensor::ExtractOp op) {
  Value tensor = op.getTensor();
  if (TypedAttr number = uniformValue(tensor))
    return Values{buildConstant(b, number)};
  if (auto box = tensor.getDefiningOp<tensor::FromElementsOp>(); box && rankOf(tensor) == 0)
    return Values{box.getElements()[0]};
  return std::nullopt;
}

} // namespace

Value readElement(OpsBuilder &b, Value tensor, Dims indices) {
  if (DenseElementsAttr elements; matchPattern(tensor, m_Constant(&elements))) {
    SmallVector<uint64_t> position(indices.begin(), indices.end());
    return buildConstant(b, cast<TypedAttr>(elements.getValues<Attribute>()[position]));
  }
  if (std::optional<View> view = matchView(tensor))
    return readElement(b, view->source, view->map.compose(indices));
  if (auto concat = tensor.getDefiningOp<tensor::ConcatOp>()) {
    Shape within(indices);
    int64_t &index = within[concat.getDim()];
    for (Value piece : concat.getInputs()) {
      if (index < shapeOf(piece)[concat.getDim()])
        return readElement(b, piece, within);
      index -= shapeOf(piece)[concat.getDim()];
    }
  }
  Values position;
  for (int64_t index : indices)
    position.push_back(arith::ConstantIndexOp::create(b, index));
  return tensor::ExtractOp::create(b, tensor, position);
}

ConstantIntRanges ScalarSimplifier::rangeOf(Value value) const {
  if (auto number = dyn_cast_if_present<IntegerAttr>(uniformValue(value)))
    return ConstantIntRanges::constant(number.getValue());
  if (scf::ForOp loop = scf::getForInductionVarOwner(value)) {
    APInt lower, upper;
    if (matchPattern(loop.getLowerBound(), m_ConstantInt(&lower)) &&
        matchPattern(loop.getUpperBound(), m_ConstantInt(&upper)) && lower.slt(upper))
      return ConstantIntRanges::fromSigned(lower, upper - 1);
  }
  if (auto found = ranges.find(value); found != ranges.end())
    return found->second;
  return ConstantIntRanges::maxRange(ConstantIntRanges::getStorageBitwidth(value.getType()));
}

Replacement ScalarSimplifier::foldByRange(OpsBuilder &b, Operation *op) {
  auto inference = dyn_cast<InferIntRangeInterface>(op);
  auto isInteger = [](Type type) { return type.isIntOrIndex(); };
  if (!inference || op->getNumOperands() == 0 || op->getNumResults() != 1 ||
      !llvm::all_of(op->getOperandTypes(), isInteger) || !isInteger(op->getResult(0).getType()))
    return std::nullopt;
  Value result = op->getResult(0), first = op->getOperand(0);
  auto operands = llvm::map_to_vector<3>(op->getOperands(), [&](Value x) { return rangeOf(x); });
  ConstantIntRanges range = rangeOf(result);
  inference.inferResultRanges(operands,
                              [&](Value, const ConstantIntRanges &found) { range = found; });
  if (std::optional<APInt> constant = range.getConstantValue())
    return Values{buildConstant(b, b.getIntegerAttr(result.getType(), *constant))};

  if ((isa<arith::MaxSIOp>(op) && operands[0].smin().sge(operands[1].smax())) ||
      (isa<arith::MinSIOp>(op) && operands[0].smax().sle(operands[1].smin())) ||
      (isa<arith::MinUIOp>(op) && operands[0].umax().ule(operands[1].umin())))
    return Values{first};
  if (auto cast = first.getDefiningOp<arith::IndexCastOp>();
      cast && isa<arith::IndexCastOp>(op) && result.getType().isIndex()) {
    ConstantIntRanges wide = rangeOf(cast.getIn());
    unsigned width = first.getType().getIntOrFloatBitWidth();
    if (wide.smin().isSignedIntN(width) && wide.smax().isSignedIntN(width))
      return Values{cast.getIn()};
  }
  ranges.insert_or_assign(result, range);
  return std::nullopt;
}

Replacement ScalarSimplifier::simplify(OpsBuilder &b, Operation *op) {
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return simplifyExtract(b, extract);
  if (auto box = dyn_cast<tensor::FromElementsOp>(op); box && rankOf(box) == 0) {
    Value element = box.getElements()[0];
    if (TypedAttr number = uniformValue(element))
      return Values{buildSplat(b, {}, number)};
    auto extract = element.getDefiningOp<tensor::ExtractOp>();
    return extract && extract.getIndices().empty() ? Replacement({extract.getTensor()})
                                                   : std::nullopt;
  }
  OpFoldResult folded = foldScalar(op, uniformValue);
  if (!folded)
    return foldByRange(b, op);
  if (auto value = dyn_cast<Value>(folded))
    return Values{value};
  return Values{buildConstant(b, cast<TypedAttr>(cast<Attribute>(folded)))};
}

} // namespace shoal::importer
