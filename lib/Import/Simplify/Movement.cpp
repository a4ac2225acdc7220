// Ops that only move elements.
#include "Simplify/Rules.h"

#include "Support/Constants.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace shoal::importer {
namespace {

bool isEmpty(Value tensor) { return typeOf(tensor).getNumElements() == 0; }

bool allZero(Dims values) {
  return llvm::all_of(values, [](int64_t value) { return value == 0; });
}

/// The earliest value that holds the same elements in the same order.
Value skipReshapes(Value value) {
  while (true) {
    if (auto reshape = value.getDefiningOp<prim::ReshapeOp>())
      value = reshape.getInput();
    else if (std::optional<View> view = matchView(value); view && view->isReshape())
      value = view->source;
    else
      return value;
  }
}

Shape longDims(Dims shape) {
  Shape dims;
  for (auto [dim, size] : llvm::enumerate(shape))
    if (size != 1)
      dims.push_back(static_cast<int64_t>(dim));
  return dims;
}

/// A view, which generics can fold, for a reshape that only adds or drops unit dimensions.
Replacement reshapeAsView(TensorBuilder &b, Value input, Dims shape) {
  Shape from = longDims(shapeOf(input)), to = longDims(shape);
  if (pick(shapeOf(input), from) != pick(shape, to))
    return std::nullopt;
  SmallVector<AffineExpr> indices(rankOf(input), b.getAffineConstantExpr(0));
  for (auto [inputDim, resultDim] : llvm::zip_equal(from, to))
    indices[inputDim] = b.getAffineDimExpr(resultDim);
  AffineMap maps[] = {AffineMap::get(shape.size(), 0, indices, b.getContext()),
                      b.getMultiDimIdentityMap(shape.size())};
  return b
      .generic(input, b.empty(shape, elementOf(input)), maps,
               [](ValueRange elements) { return Values{elements[0]}; })
      .getResults();
}

Replacement simplifyReshape(TensorBuilder &b, prim::ReshapeOp op) {
  Value source = skipReshapes(op.getInput());
  if (source.getType() == op.getType())
    return Values{source};
  if (DenseElementsAttr elements; matchPattern(source, m_Constant(&elements)))
    return Values{b.constant(elements.reshape(op.getType()))};
  op.getInputMutable().set(source);
  return reshapeAsView(b, source, shapeOf(op));
}

/// Makes the offsets that have turned out to be constant static.
template <typename SliceOp>
void foldOffsets(SliceOp op) {
  SmallVector<OpFoldResult> offsets = op.getMixedOffsets();
  if (failed(foldDynamicIndexList(offsets, /*onlyNonNegative=*/true)))
    return;
  auto [constants, values] = decomposeMixedValues(offsets);
  op.setStaticOffsets(constants);
  op.getOffsetsMutable().assign(values);
}

Replacement simplifySlice(TensorBuilder &b, tensor::ExtractSliceOp op) {
  foldOffsets(op);
  Value source = op.getSource();
  if (source.getType() == op.getType())
    return Values{source};
  if (TypedAttr number = uniformValue(source))
    return Values{b.splat(shapeOf(op), number)};
  DenseElementsAttr elements;
  if (op.getType().getNumElements() != 1 || !op.getOffsets().empty() ||
      !matchPattern(source, m_Constant(&elements)))
    return std::nullopt;
  int64_t position = linearize(op.getStaticOffsets(), computeStrides(shapeOf(source)));
  return Values{b.splat(shapeOf(op), cast<TypedAttr>(elements.getValues<Attribute>()[position]))};
}

Replacement simplifyUpdate(tensor::InsertSliceOp op) {
  foldOffsets(op);
  if (isEmpty(op.getSource()))
    return Values{op.getDest()};
  return op.getSourceType() == op.getType() ? Replacement({op.getSource()}) : std::nullopt;
}

Replacement simplifyConcat(TensorBuilder &b, tensor::ConcatOp op) {
  Values pieces(llvm::make_filter_range(op.getInputs(), std::not_fn(isEmpty)));
  if (pieces.size() == 1)
    return pieces;
  TypedAttr number = uniformValue(pieces.front());
  if (number && llvm::all_of(pieces, [&](Value piece) { return uniformValue(piece) == number; }))
    return Values{b.splat(shapeOf(op), number)};
  op.getInputsMutable().assign(pieces);
  return std::nullopt;
}

Replacement simplifyPad(TensorBuilder &b, prim::PadOp op) {
  Value input = op.getInput();
  if (isEmpty(input) || (uniformValue(input) && uniformValue(input) == uniformValue(op.getValue())))
    return Values{b.broadcast(op.getValue(), shapeOf(op), {})};
  auto removes = [](int64_t amount) { return amount <= 0; };
  if (!allZero(op.getInterior()) || !llvm::all_of(op.getLow(), removes) ||
      !llvm::all_of(op.getHigh(), removes))
    return std::nullopt;
  Shape starts = llvm::map_to_vector(op.getLow(), std::negate<>());
  return Values{b.extract(input, b.indices(starts), shapeOf(op))};
}

Replacement simplifyReverse(prim::ReverseOp op) {
  Value input = op.getInput();
  if (uniformValue(input) || longDims(pick(shapeOf(input), op.getDims())).empty())
    return Values{input};
  return std::nullopt;
}

/// The layout `dims` of `operand` once a transpose before it has been skipped.
Shape skipTranspose(OpOperand &operand, Dims dims) {
  std::optional<View> view = matchView(operand.get());
  if (!view || !view->map.isPermutation())
    return Shape(dims);
  operand.set(view->source);
  AffineMap inverse = inversePermutation(view->map);
  return llvm::map_to_vector(dims,
                             [&](int64_t dim) -> int64_t { return inverse.getDimPosition(dim); });
}

} // namespace

Replacement simplifyMovement(TensorBuilder &b, Operation *op) {
  return llvm::TypeSwitch<Operation *, Replacement>(op)
      .Case([&](prim::ReshapeOp op) { return simplifyReshape(b, op); })
      .Case([&](tensor::ExtractSliceOp op) { return simplifySlice(b, op); })
      .Case([&](tensor::InsertSliceOp op) { return simplifyUpdate(op); })
      .Case([&](tensor::ConcatOp op) { return simplifyConcat(b, op); })
      .Case([&](prim::PadOp op) { return simplifyPad(b, op); })
      .Case([&](prim::ReverseOp op) { return simplifyReverse(op); })
      .Case([&](prim::ConvolutionOp op) {
        op.setInputDims(skipTranspose(op.getInputMutable(), op.getInputDims()));
        op.setFilterDims(skipTranspose(op.getFilterMutable(), op.getFilterDims()));
        return std::nullopt;
      })
      .Default([](Operation *) { return std::nullopt; });
}

Replacement restoreReshape(TensorBuilder &b, Operation *op) {
  if (!isa<linalg::GenericOp>(op) || op->getNumResults() != 1 || op->use_empty())
    return std::nullopt;
  Value result = op->getResult(0), source = skipReshapes(result);
  return source == result ? std::nullopt : Replacement({b.reshape(source, shapeOf(result))});
}

} // namespace shoal::importer
