#include "RowSums.h"

#include "../PassSupport.h"
#include "shoal/Dialect/Prim/TensorBuilder.h"

using namespace mlir;

namespace shoal {

bool reducesRows(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic || op->getNumResults() != 1 || generic.getNumReductionLoops() == 0)
    return false;
  SmallVector<AffineMap> maps = generic.getIndexingMapsArray();
  AffineMap result = maps.pop_back_val();
  AffineMap all = AffineMap::getMultiDimIdentityMap(result.getNumDims(), op->getContext());
  spmd::ShardingRule rule = spmd::ShardingRule::of(op);
  return result.getResults() == all.getResults().take_front(result.getNumResults()) &&
         rule.flops == 0 && rule.hasReduction() &&
         llvm::all_of(maps, [&](AffineMap map) { return map == all || map.getNumResults() == 0; });
}

static void sumRowsFirst(linalg::GenericOp op) {
  constexpr int64_t leastRowLength = 64;
  SmallVector<int64_t> shape = op.getStaticLoopRanges();
  auto kept = static_cast<unsigned>(shape.size() - 1);
  while (kept > 1 && llvm::product_of(ArrayRef(shape).drop_front(kept)) < leastRowLength)
    --kept;
  spmd::ShardingRule rule = spmd::ShardingRule::of(op);
  std::optional<spmd::Reduction> reduction = rule.getFactors().back().reduction;
  Type type = getElementTypeOrSelf(op.getResult(0));
  if (kept <= getShape(op.getResult(0)).size() || !reduction || !isa<FloatType>(type))
    return;

  TensorBuilder builder(op.getLoc(), op);
  auto rowsType = RankedTensorType::get(ArrayRef(shape).take_front(kept), type);
  Value start = arith::ConstantOp::create(
      builder, DenseElementsAttr::get(rowsType, spmd::getIdentity(*reduction, type)));
  auto rows = cast<linalg::GenericOp>(builder.clone(*op));
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.back() = builder.getMultiDimIdentityMap(shape.size()).getMajorSubMap(kept);
  SmallVector<Attribute> iterators(op.getIteratorTypes().getValue());
  std::fill_n(iterators.begin(), kept,
              builder.getAttr<linalg::IteratorTypeAttr>(utils::IteratorType::parallel));
  rows.setIndexingMapsAttr(builder.getAffineMapArrayAttr(maps));
  rows.setIteratorTypesAttr(builder.getArrayAttr(iterators));
  rows.getOutputsMutable().assign(start);
  rows.getResult(0).setType(rowsType);

  AffineMap each = builder.getMultiDimIdentityMap(kept);
  Value total =
      builder
          .generic(rows.getResult(0), op.getOutputs().front(),
                   {each, AffineMap::get(kept, 0, op.getIndexingMapsArray().back().getResults(),
                                         op.getContext())},
                   [&](ValueRange x) {
                     return SmallVector<Value>{combine(builder, *reduction, x[1], x[0])};
                   })
          .getResult(0);
  total.getDefiningOp()->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  op.getResult(0).replaceAllUsesWith(total);
  op.erase();
}

void sumRowsFirst(func::FuncOp step) {
  for (Operation *op : listOps(step.front()))
    if (reducesRows(op) && !op->hasAttr(batchAttrName) && !op->hasAttr(batchReductionAttrName))
      sumRowsFirst(cast<linalg::GenericOp>(op));
}

} // namespace shoal
