#include "Rewrite/Rewriting.h"
#include "shoal/Dialect/Spmd/SpmdOps.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

namespace shoal::codegen {

#define GEN_PASS_DEF_CLEANUPPASS
#include "shoal/Codegen/Passes.h.inc"

namespace {

void replaceWithEmpty(OpOperand &use) {
  if (isa<RankedTensorType>(use.get().getType()) && !use.get().getDefiningOp<tensor::EmptyOp>())
    use.set(TensorBuilder(use.getOwner()).empty(shapeOf(use.get()), elementTypeOf(use.get())));
}

void eraseUnusedScalars(Block &body) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body.without_terminator())))
    if (op.use_empty())
      op.erase();
}

void simplifyGeneric(linalg::GenericOp op) {
  if (llvm::any_of(op.getInputs(), [](Value input) { return countOf(input) == 0; }) &&
      product(op.getStaticLoopRanges()) == 0)
    return replaceOp(op, op.getOutputs());
  eraseUnusedScalars(*op.getBody());
  for (OpOperand &operand : op->getOpOperands())
    if (op.getBody()->getArgument(operand.getOperandNumber()).use_empty())
      replaceWithEmpty(operand);
  if (op.getNumResults() != 1 || !isElementwise(op))
    return;
  OpOperand *copied = getCopiedOperand(op);
  Value source = copied ? copied->get() : op.getBody()->getTerminator()->getOperand(0);
  if (TypedAttr element = getSplatValue(source))
    replaceOp(op, TensorBuilder(op).splat(shapeOf(op.getResult(0)), element));
  else if (copied && source.getType() == op.getResult(0).getType() &&
           op.getMatchingIndexingMap(copied) == op.getIndexingMapsArray().back())
    replaceOp(op, source);
}

void simplifyReshape(prim::ReshapeOp op) {
  if (auto before = op.getInput().getDefiningOp<prim::ReshapeOp>())
    op.getInputMutable().set(before.getInput());
  if (op.getInput().getType() == op.getType())
    replaceOp(op, op.getInput());
  else if (TypedAttr element = getSplatValue(op.getInput()))
    replaceOp(op, TensorBuilder(op).splat(shapeOf(op), element));
}

void simplify(Operation *op) {
  // A wait must keep the operands of its collective.
  if (isa<spmd::WaitOp>(op))
    return;
  for (OpOperand &use : op->getOpOperands())
    if (countOf(use.get()) == 0)
      replaceWithEmpty(use);
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return simplifyGeneric(generic);
  if (auto reshape = dyn_cast<prim::ReshapeOp>(op))
    return simplifyReshape(reshape);
  if (auto insert = dyn_cast<tensor::InsertSliceOp>(op)) {
    if (countOf(insert.getSource()) == 0)
      replaceOp(op, insert.getDest());
    else if (insert.getSourceType() == insert.getType())
      replaceOp(op, insert.getSource());
  } else if (auto scatter = dyn_cast<prim::ScatterOp>(op)) {
    if (countOf(scatter.getUpdates().front()) == 0)
      replaceOp(op, scatter.getInputs());
  }
}

// Every rank runs the same program, so all of them drop a collective together.
void eraseUnused(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (op.use_empty() && !op.hasTrait<OpTrait::IsTerminator>())
      op.erase();
    else if (isControlFlow(&op))
      for (Region &region : op.getRegions())
        for (Block &nested : region)
          eraseUnused(nested);
  }
}

struct CleanUpPass : impl::CleanUpPassBase<CleanUpPass> {
  void runOnOperation() override {
    func::FuncOp step = findStep(getOperation());
    if (!step)
      return;
    walkStep(step.front(), simplify);
    eraseUnused(step.front());
    IRRewriter rewriter(&getContext());
    DominanceInfo dominance(step);
    eliminateCommonSubExpressions(rewriter, dominance, step);
  }
};

} // namespace
} // namespace shoal::codegen
