// Brings loops, branches and the function's signature into the core form.
#include "Normalize/Steps.h"

#include "Support/Constants.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace shoal::importer {
namespace {

bool isScalar(Value value) { return value.getType().isIntOrIndexOrFloat(); }

void boxOperands(MutableArrayRef<OpOperand> operands) {
  for (OpOperand &operand : operands) {
    if (!isScalar(operand.get()))
      continue;
    TensorBuilder b(operand.getOwner()->getLoc(), operand.getOwner());
    operand.set(buildBox(b, operand.get()));
  }
}

/// Makes each scalar in `values` a tensor, and gives its users the element.
void boxValues(ValueRange values) {
  for (Value value : llvm::make_filter_range(values, isScalar)) {
    Type scalar = value.getType();
    TensorBuilder b(value.getLoc(), value.getContext());
    b.setInsertionPointAfterValue(value);
    auto uses = llvm::to_vector(llvm::make_pointer_range(value.getUses()));
    value.setType(RankedTensorType::get({}, scalar.isIndex() ? b.getI64Type() : scalar));
    Value element = buildUnbox(b, value, scalar);
    for (OpOperand *use : uses)
      use->set(element);
  }
}

void boxCarries(Operation *op) {
  if (auto loop = dyn_cast<LoopLikeOpInterface>(op))
    boxOperands(loop.getInitsMutable());
  for (Region &region : op->getRegions()) {
    if (region.empty())
      continue;
    Operation *terminator = region.front().getTerminator();
    boxOperands(terminator->getOpOperands().drop_front(isa<scf::ConditionOp>(terminator) ? 1 : 0));
    boxValues(region.getArguments().drop_front(isa<scf::ForOp>(op) ? 1 : 0));
  }
  boxValues(op->getResults());
}

/// Gives the loop `index` constants for bounds, if its own are known.
bool makeBoundsConstant(TensorBuilder &b, scf::ForOp loop) {
  Shape bounds;
  for (Value bound : loop.getOperands().take_front(loop.getNumControlOperands())) {
    auto number = dyn_cast_if_present<IntegerAttr>(Evaluator().evaluate(bound));
    if (!number || (loop.getUnsignedCmp() && number.getValue().isNegative()))
      return false;
    bounds.push_back(number.getValue().getSExtValue());
  }
  if (bounds.back() <= 0)
    return false;
  for (auto [operand, bound] : llvm::zip(loop->getOpOperands(), bounds))
    if (!operand.get().getDefiningOp<arith::ConstantIndexOp>())
      operand.set(arith::ConstantIndexOp::create(b, bound));
  loop.setUnsignedCmp(false);
  Value counter = loop.getInductionVar();
  if (Type type = counter.getType(); !type.isIndex()) {
    counter.setType(b.getIndexType());
    b.setInsertionPointToStart(loop.getBody());
    auto cast = arith::IndexCastOp::create(b, type, counter);
    counter.replaceAllUsesExcept(cast, cast);
  }
  return true;
}

Values rewriteAsWhile(TensorBuilder &b, scf::ForOp loop) {
  Values inits = {loop.getLowerBound()};
  llvm::append_range(inits, loop.getInits());
  SmallVector<Type> types(ValueRange(inits).getTypes());
  auto result = scf::WhileOp::create(b, types, inits);
  ValueRange carries =
      b.createBlock(&result.getBefore(), {}, types, SmallVector<Location>(types.size(), b.getLoc()))
          ->getArguments();
  auto less = loop.getUnsignedCmp() ? arith::CmpIPredicate::ult : arith::CmpIPredicate::slt;
  scf::ConditionOp::create(b, arith::CmpIOp::create(b, less, carries[0], loop.getUpperBound()),
                           carries);
  result.getAfter().takeBody(loop.getRegion());
  b.setInsertionPoint(result.getYieldOp());
  Value next = arith::AddIOp::create(b, result.getAfterArguments()[0], loop.getStep());
  result.getYieldOp()->insertOperands(0, next);
  return result.getResults().drop_front();
}

/// Both sides may run, since no scalar op of the core form traps.
Values rewriteAsSelect(TensorBuilder &b, scf::IfOp choice) {
  if (choice.getNumResults() == 0)
    return {};
  Values results = b.inlineBlock(*choice.thenBlock(), {});
  for (auto [result, otherwise] : llvm::zip_equal(results, b.inlineBlock(*choice.elseBlock(), {})))
    result = arith::SelectOp::create(b, choice.getCondition(), result, otherwise);
  return results;
}

Replacement expandAffine(TensorBuilder &b, Operation *op) {
  auto values = affine::expandAffineMap(
      b, b.getLoc(), op->getAttrOfType<AffineMapAttr>("map").getValue(), op->getOperands());
  if (!values)
    return std::nullopt;
  Value result = values->front();
  for (Value other : llvm::drop_begin(*values))
    result = isa<affine::AffineMinOp>(op) ? arith::MinSIOp::create(b, result, other).getResult()
                                          : arith::MaxSIOp::create(b, result, other).getResult();
  return Values{result};
}

} // namespace

Replacement normalizeControlOp(TensorBuilder &b, Operation *op, Refusals &refusals) {
  if (isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op))
    if (Replacement expanded = expandAffine(b, op))
      return expanded;
  if (auto region = dyn_cast<scf::ExecuteRegionOp>(op))
    return b.inlineBlock(region.getRegion().front(), {});
  if (!isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp>(op)) {
    if (isa_and_present<scf::SCFDialect, affine::AffineDialect>(op->getDialect()) &&
        !op->hasTrait<OpTrait::IsTerminator>())
      refusals.add("'" + op->getName().getStringRef() + "'", op->getLoc());
    return std::nullopt;
  }
  if (op->getParentOfType<linalg::GenericOp>()) {
    if (auto choice = dyn_cast<scf::IfOp>(op); choice && isMemoryEffectFree(op))
      return rewriteAsSelect(b, choice);
    refusals.add("loops and switches in the body of a linalg op", op->getLoc());
    return std::nullopt;
  }
  if (auto loop = dyn_cast<scf::ForOp>(op); loop && !makeBoundsConstant(b, loop))
    return rewriteAsWhile(b, loop);
  boxCarries(op);
  return std::nullopt;
}

void boxSignature(func::FuncOp function) {
  Operation *terminator = function.front().getTerminator();
  boxOperands(terminator->getOpOperands());
  boxValues(function.getArguments());
  function.setType(FunctionType::get(function.getContext(), function.front().getArgumentTypes(),
                                     terminator->getOperandTypes()));
}

} // namespace shoal::importer
