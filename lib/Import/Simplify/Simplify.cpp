#include "shoal/Import/Import.h"

#include "Simplify/Rules.h"
#include "Support/Constants.h"
#include "Support/DeadCode.h"
#include "Support/Entry.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace shoal {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "shoal/Import/Passes.h.inc"
} // namespace shoal

namespace shoal::importer {
namespace {

bool isEmptyTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape() && tensor.getNumElements() == 0;
}

/// Nothing need be computed for results that have no elements.
Replacement dropEmptyWork(TensorBuilder &b, Operation *op) {
  if (op->getNumResults() == 0 || !llvm::all_of(op->getResultTypes(), isEmptyTensor) ||
      !isa_and_present<linalg::LinalgDialect, tensor::TensorDialect, prim::PrimDialect>(
          op->getDialect()))
    return std::nullopt;
  return llvm::map_to_vector(
      op->getResults(), [&](Value result) { return b.zeros(shapeOf(result), elementOf(result)); });
}

/// The region that a branch on a constant runs.
Region *takenBranch(Operation *op) {
  if (!isa<scf::IfOp, scf::IndexSwitchOp>(op))
    return nullptr;
  std::optional<int64_t> selector = getConstantIntValue(op->getOperand(0));
  if (!selector)
    return nullptr;
  auto choice = dyn_cast<scf::IndexSwitchOp>(op);
  if (!choice)
    return &op->getRegion(*selector == 0 ? 1 : 0);
  for (auto [value, region] : llvm::zip_equal(choice.getCases(), choice.getCaseRegions()))
    if (value == *selector)
      return &region;
  return &choice.getDefaultRegion();
}

Replacement simplifyOp(TensorBuilder &b, Operation *op, ScalarSimplifier &scalars) {
  if (!isa<func::FuncOp>(op->getParentOp()) &&
      !isa_and_present<scf::SCFDialect>(op->getParentOp()->getDialect()))
    return std::nullopt;
  if (Replacement empty = dropEmptyWork(b, op))
    return empty;
  if (Region *branch = takenBranch(op))
    return branch->empty() ? Values() : b.inlineBlock(branch->front(), {});
  if (Replacement scalar = scalars.simplify(b, op))
    return scalar;
  return llvm::TypeSwitch<Operation *, Replacement>(op)
      .Case([&](linalg::GenericOp op) { return simplifyGeneric(b, op); })
      .Case([&](prim::GatherOp op) { return simplifyGather(b, op); })
      .Case([&](prim::ScatterOp op) { return simplifyScatter(b, op); })
      .Case([&](prim::ReduceWindowOp op) { return simplifyReduceWindow(b, op); })
      .Default([&](Operation *op) { return simplifyMovement(b, op); });
}

/// Gives each user its own splat or empty tensor, so that sharing one ties no dimensions together.
void unshareFillers(func::FuncOp function) {
  function.walk([](Operation *op) {
    if (op->getNumResults() != 1 || !op->getResult(0).hasNUsesOrMore(2) ||
        !isa<TensorType>(op->getResult(0).getType()) ||
        !(isa<tensor::EmptyOp>(op) || uniformValue(op->getResult(0))))
      return;
    OpBuilder b(op);
    for (OpOperand &use : llvm::make_early_inc_range(llvm::drop_begin(op->getUses())))
      use.set(b.clone(*op)->getResult(0));
  });
}

struct Simplify : impl::SimplifyPassBase<Simplify> {
  void runOnOperation() override {
    if (isPartitioned(getOperation()))
      return;
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>()) {
      if (!function.getBody().hasOneBlock())
        continue;
      ScalarSimplifier scalars;
      rewriteInOrder(function.front(),
                     [&](TensorBuilder &b, Operation *op) { return simplifyOp(b, op, scalars); });
      rewriteInOrder(function.front(), restoreReshape);
      forwardInvariantCarries(function);
      eraseDeadCode(function);
      unshareFillers(function);
    }
  }
};

} // namespace
} // namespace shoal::importer
