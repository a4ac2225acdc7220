#include "shoal/Dialect/Spmd/SpmdOps.h"

using namespace mlir;
using namespace shoal::spmd;

OpFoldResult RedistributeOp::fold(FoldAdaptor) {
  if (getFrom() == getTo())
    return getInput();
  auto first = getInput().getDefiningOp<RedistributeOp>();
  if (!first || first.getBits() || getBits())
    return {};
  // Going back to a partial value that others reduce anyway would reduce it twice.
  if (first.getFrom().hasPartial() && !first->hasOneUse())
    return {};
  setFromAttr(first.getFrom());
  getInputMutable().assign(first.getInput());
  return getFrom() == getTo() ? getInput() : getResult();
}

LogicalResult LocalSliceOp::canonicalize(LocalSliceOp op, PatternRewriter &rewriter) {
  auto collective = op.getInput().getDefiningOp<CollectiveOpInterface>();
  if (!collective || collective.getAxes() != op.getAxes())
    return failure();
  unsigned index = cast<OpResult>(op.getInput()).getResultNumber();
  int64_t dim = op.getDimAttr().getInt();
  if (auto gather = dyn_cast<AllGatherOp>(*collective); gather && gather.getDims()[index] == dim) {
    rewriter.replaceOp(op, gather.getInputs()[index]);
    return success();
  }
  auto reduce = dyn_cast<AllReduceOp>(*collective);
  if (!reduce || reduce->getNumResults() != 1 || !reduce->hasOneUse())
    return failure();
  rewriter.setInsertionPoint(reduce);
  rewriter.replaceOp(op, ReduceScatterOp::create(rewriter, reduce.getLoc(), op.getType(),
                                                 reduce.getInputs(), op.getAxes(),
                                                 reduce.getReduction(), ArrayRef(dim)));
  rewriter.eraseOp(reduce);
  return success();
}

LogicalResult shoal::spmd::detail::canonicalizeCollective(CollectiveOpInterface op,
                                                          PatternRewriter &rewriter) {
  if (op->use_empty()) {
    rewriter.eraseOp(op);
    return success();
  }
  auto permute = dyn_cast<PermuteOp>(*op);
  bool givesZeros = permute && permute.getSources().front() < 0;
  if (op.getStart() || givesZeros || getGroupSize(op, op.getAxes()) != 1)
    return failure();
  rewriter.replaceOp(op, op->getOperands());
  return success();
}
