#include "Rewrite/Views.h"

#include "Rewrite/Rewriting.h"

namespace shoal::codegen {

std::optional<Element> stepBack(IndexSpace &space, const Element &element) {
  Operation *producer = element.tensor.getDefiningOp();
  if (auto reshape = dyn_cast_or_null<prim::ReshapeOp>(producer))
    return Element{reshape.getInput(),
                   space.reshape(element.index, shapeOf(reshape), shapeOf(reshape.getInput()))};
  if (auto generic = dyn_cast_or_null<linalg::GenericOp>(producer))
    if (OpOperand *copied = getCopiedOperand(generic))
      return Element{copied->get(),
                     space.apply(generic.getMatchingIndexingMap(copied), element.index)};
  auto slice = dyn_cast_or_null<tensor::ExtractSliceOp>(producer);
  if (!slice || !slice.getOffsets().empty())
    return std::nullopt;
  Element source{slice.getSource(), {}};
  for (auto [coordinate, offset, stride] :
       llvm::zip(element.index, slice.getStaticOffsets(), slice.getStaticStrides()))
    source.index.push_back(coordinate * stride + offset);
  return source;
}

std::optional<Element> stepForward(IndexSpace &space, const Element &element) {
  if (!element.tensor.hasOneUse())
    return std::nullopt;
  OpOperand &use = *element.tensor.use_begin();
  if (auto reshape = dyn_cast<prim::ReshapeOp>(use.getOwner()))
    return Element{reshape,
                   space.reshape(element.index, shapeOf(element.tensor), shapeOf(reshape))};
  auto generic = dyn_cast<linalg::GenericOp>(use.getOwner());
  if (!generic || getCopiedOperand(generic) != &use)
    return std::nullopt;
  AffineMap map = generic.getMatchingIndexingMap(&use);
  if (!map.isPermutation())
    return std::nullopt;
  return Element{generic.getResult(0), space.apply(inversePermutation(map), element.index)};
}

} // namespace shoal::codegen
