#include "Support/Constants.h"

#include "Support/Scalar.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace shoal::importer {
namespace {

constexpr unsigned maxEvaluationDepth = 32;

bool isScalarGeneric(Operation *op) {
  auto generic = dyn_cast_if_present<linalg::GenericOp>(op);
  return generic && generic.getNumLoops() == 0;
}

/// One step of `traceScalar`; null at the end.
Value previous(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    Operation *owner = argument.getOwner()->getParentOp();
    return isScalarGeneric(owner) ? owner->getOperand(argument.getArgNumber()) : Value();
  }
  Operation *op = value.getDefiningOp();
  if (isScalarGeneric(op))
    return op->getRegion(0).front().back().getOperand(cast<OpResult>(value).getResultNumber());
  if (isa<tensor::ExtractOp, tensor::FromElementsOp>(op) && op->getNumOperands() == 1)
    return op->getOperand(0);
  return {};
}

} // namespace

DenseElementsAttr listElements(ElementsAttr value) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  if (!resource)
    return dyn_cast<DenseIntOrFPElementsAttr>(value);
  ArrayRef<char> bytes = resource.getData();
  ShapedType type = resource.getType();
  if (!type.getElementType().isIntOrFloat())
    return {};
  unsigned width = type.getElementTypeBitWidth();
  if (std::ssize(bytes) != type.getNumElements() * std::max(width / 8, 1U))
    return {};
  if (width > 1)
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  SmallVector<bool> flags(bytes.begin(), bytes.end());
  return DenseElementsAttr::get(type, ArrayRef(flags));
}

TypedAttr uniformValue(Value value) {
  auto constant = value.getDefiningOp<arith::ConstantOp>();
  if (!constant)
    return {};
  TypedAttr attribute = constant.getValue();
  if (auto splat = dyn_cast<SplatElementsAttr>(attribute); splat && !splat.empty())
    return splat.getSplatValue<TypedAttr>();
  return isa<IntegerAttr, FloatAttr>(attribute) ? attribute : TypedAttr();
}

OpFoldResult foldScalar(Operation *op, function_ref<TypedAttr(Value)> known) {
  if (!isa_and_present<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
      op->getNumOperands() == 0 || op->getNumResults() != 1 ||
      !op->getResult(0).getType().isIntOrIndexOrFloat())
    return {};
  // Upstream folds a truncation only if it is exact.
  if (auto truncation = dyn_cast<arith::TruncFOp>(op); truncation && !truncation.getRoundingmode())
    if (auto number = dyn_cast_if_present<FloatAttr>(known(truncation.getIn())))
      return FloatAttr::get(truncation.getType(), number.getValueAsDouble());

  // A first attempt may only put the operands in order.
  for (int attempt = 0; attempt < 2; ++attempt) {
    auto operands = llvm::map_to_vector<3>(op->getOperands(),
                                           [&](Value value) -> Attribute { return known(value); });
    SmallVector<OpFoldResult, 1> results;
    if (failed(op->fold(operands, results)))
      break;
    if (results.empty())
      continue;
    auto attribute = dyn_cast<Attribute>(results[0]);
    return !attribute || isa<IntegerAttr, FloatAttr>(attribute) ? results[0] : OpFoldResult();
  }
  return {};
}

Value traceScalar(Value value) {
  while (Value earlier = previous(value))
    value = earlier;
  return value;
}

TypedAttr Evaluator::evaluate(Value value, unsigned depth) {
  value = traceScalar(value);
  if (auto found = known.find(value); found != known.end())
    return found->second;
  TypedAttr number = uniformValue(value);
  if (Operation *op = value.getDefiningOp(); op && !number && depth < maxEvaluationDepth) {
    auto evaluateOperand = [&](Value operand) { return evaluate(operand, depth + 1); };
    if (OpFoldResult folded = foldScalar(op, evaluateOperand))
      number = isa<Value>(folded) ? evaluateOperand(cast<Value>(folded))
                                  : cast<TypedAttr>(cast<Attribute>(folded));
  }
  return known[value] = number;
}

} // namespace shoal::importer
