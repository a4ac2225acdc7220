#include "shoal/Dialect/Prim/Contraction.h"

using namespace mlir;

namespace shoal {

static OpOperand *findInput(linalg::GenericOp op, Value factor) {
  if (isa_and_nonnull<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(factor.getDefiningOp()))
    factor = factor.getDefiningOp()->getOperand(0);
  auto argument = dyn_cast<BlockArgument>(factor);
  return argument && argument.getOwner() == op.getBody() ? op.getMatchingOpOperand(argument)
                                                         : nullptr;
}

std::optional<Contraction> matchContraction(linalg::GenericOp op) {
  if (op.getNumResults() != 1)
    return std::nullopt;
  Value total = op.getBody()->getArguments().back();
  Operation *sum = op.getBody()->getTerminator()->getOperand(0).getDefiningOp();
  if (!isa_and_nonnull<arith::AddFOp, arith::AddIOp>(sum) || !total.hasOneUse() ||
      *total.user_begin() != sum)
    return std::nullopt;
  Operation *product = sum->getOperand(1 - total.use_begin()->getOperandNumber()).getDefiningOp();
  if (!isa_and_nonnull<arith::MulFOp, arith::MulIOp>(product))
    return std::nullopt;
  Contraction found{findInput(op, product->getOperand(0)), findInput(op, product->getOperand(1)),
                    product};
  return found.lhs && found.rhs ? std::optional(found) : std::nullopt;
}

bool isContraction(linalg::GenericOp op) {
  std::optional<Contraction> found =
      op.getNumDpsInputs() == 2 ? matchContraction(op) : std::nullopt;
  return found && found->lhs != found->rhs;
}

} // namespace shoal
