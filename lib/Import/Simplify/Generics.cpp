#include "Simplify/Rules.h"

#include "Support/Constants.h"
#include "Support/DeadCode.h"
#include "Support/Scalar.h"
#include "shoal/Dialect/Prim/Contraction.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using linalg::GenericOp;

namespace shoal::importer {
namespace {

Value yielded(GenericOp op) { return op.getBody()->getTerminator()->getOperand(0); }

/// Whether each loop takes its size from some operand.
bool givesAllSizes(ArrayRef<AffineMap> maps) {
  llvm::SmallBitVector sized(maps.back().getNumDims());
  for (AffineMap map : maps)
    for (AffineExpr index : map.getResults())
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        sized.set(loop.getPosition());
  return sized.all();
}

void setMaps(GenericOp op, ArrayRef<AffineMap> maps) {
  op.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
}

void foldViews(GenericOp op) {
  for (OpOperand &input : op.getInputsMutable()) {
    std::optional<View> view = matchView(input.get());
    if (!view || (view->broadcasts && isContraction(op)))
      continue;
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    AffineMap &map = maps[input.getOperandNumber()];
    map = view->map.compose(map);
    if (!givesAllSizes(maps))
      continue;
    input.set(view->source);
    setMaps(op, maps);
  }
}

void replaceInBody(GenericOp op, Value value, TypedAttr number) {
  TensorBuilder b(op.getLoc(), op.getBody(), op.getBody()->begin());
  value.replaceAllUsesWith(b.constant(number));
}

void inlineSplats(GenericOp op) {
  if (isContraction(op))
    return;
  for (auto [input, element] : llvm::zip(op.getInputs(), op.getBody()->getArguments()))
    if (TypedAttr number = uniformValue(input))
      replaceInBody(op, element, number);
}

void foldBody(GenericOp op) {
  Block &body = *op.getBody();
  for (Operation &scalar : body) {
    if (OpFoldResult folded = foldScalar(&scalar, uniformValue)) {
      if (auto value = dyn_cast<Value>(folded))
        scalar.getResult(0).replaceAllUsesWith(value);
      else
        replaceInBody(op, scalar.getResult(0), cast<TypedAttr>(cast<Attribute>(folded)));
    }
  }
  eraseUnusedScalars(body);
}

void dropUnreadInputs(GenericOp op) {
  for (auto i = static_cast<unsigned>(op.getNumDpsInputs()); i-- > 0;) {
    if (!op.getBody()->getArgument(i).use_empty())
      continue;
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    maps.erase(maps.begin() + i);
    if (!givesAllSizes(maps))
      continue;
    op.getInputsMutable().erase(i);
    op.getBody()->eraseArgument(i);
    setMaps(op, maps);
  }
}

/// A reduction over no elements is its initial value, and one over a single element a map.
Replacement dropTrivialReduction(TensorBuilder &b, GenericOp op) {
  Shape sizes = op.getStaticLoopRanges();
  if (llvm::is_contained(sizes, 0))
    return op.getOutputs();
  TypedAttr initial = uniformValue(op.getOutputs()[0]);
  Value result = op.getResult(0);
  if (op.getNumResults() != 1 || !initial || op.hasIndexSemantics() || isContraction(op) ||
      ShapedType::getNumElements(sizes) != typeOf(result).getNumElements())
    return std::nullopt;

  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  AffineMap toLoops = inverseAndBroadcastProjectedPermutation(maps.back());
  for (AffineMap &map : maps)
    map = map.compose(toLoops);
  auto body = [&](ValueRange elements) {
    Values arguments = elements.drop_back();
    arguments.push_back(b.constant(initial));
    Value value = b.inlineBlock(*op.getBody(), arguments)[0];
    // An initial value need not be applied, so the sign of a zero may stay.
    auto sum = value.getDefiningOp<arith::AddFOp>();
    if (sum && matchPattern(initial, m_AnyZeroFloat()) &&
        llvm::is_contained(sum->getOperands(), arguments.back()))
      value = sum.getLhs() == arguments.back() ? sum.getRhs() : sum.getLhs();
    return Values{value};
  };
  Value output = b.empty(shapeOf(result), elementOf(result));
  return b.generic(op.getInputs(), output, maps, body).getResults();
}

/// Views that have been folded into all their users linger until the end of the pass.
bool hasOneLiveUse(Value value) {
  return llvm::hasSingleElement(llvm::make_filter_range(value.getUsers(), [](Operation *user) {
    return !isa<GenericOp>(user) || !user->use_empty();
  }));
}

bool isConversion(GenericOp op) {
  return op.getNumDpsInputs() == 1 && op.getNumResults() == 1 &&
         llvm::hasNItems(*op.getBody(), 2) && yielded(op).getDefiningOp<arith::TruncFOp>() &&
         llvm::all_of(op.getIndexingMapsArray(), [](AffineMap map) { return map.isIdentity(); });
}

/// Makes the contraction or convolution that gives `value` give it transposed, in place. Dimension
/// `i` moves to `dims[i]`.
bool transposeProducer(Value value, Dims dims, Dims shape) {
  if (!hasOneLiveUse(value))
    return false;
  if (auto convolution = value.getDefiningOp<prim::ConvolutionOp>()) {
    convolution.setResultDims(pick(dims, convolution.getResultDims()));
  } else if (auto op = value.getDefiningOp<GenericOp>()) {
    TensorBuilder b(op.getLoc(), op);
    OpOperand &output = op.getOutputsMutable()[0];
    if (TypedAttr initial = uniformValue(output.get()); initial && isContraction(op)) {
      SmallVector<AffineMap> maps = op.getIndexingMapsArray();
      maps.back() = inversePermutation(b.project(std::ssize(dims), dims)).compose(maps.back());
      setMaps(op, maps);
      output.set(b.splat(shape, initial));
    } else if (isConversion(op) && transposeProducer(op.getInputs()[0], dims, shape)) {
      output.set(b.empty(shape, elementOf(value)));
    } else {
      return false;
    }
  } else {
    return false;
  }
  value.setType(typeOf(value).clone(shape));
  return true;
}

/// Integer arithmetic on boxed scalars, such as loop counters, needs no kernel.
Replacement unboxArithmetic(TensorBuilder &b, GenericOp op) {
  if (op.getNumLoops() > 0 || op.getInputs().empty())
    return std::nullopt;
  Values scalars;
  for (Value input : op.getInputs()) {
    auto box = input.getDefiningOp<tensor::FromElementsOp>();
    if (!box || !elementOf(input).isInteger())
      return std::nullopt;
    scalars.push_back(box.getElements()[0]);
  }
  if (!llvm::all_of(op.getBody()->without_terminator(), isIntegerArithmetic))
    return std::nullopt;
  return Values{buildBox(b, b.inlineBlock(*op.getBody(), scalars)[0])};
}

Replacement simplifyMap(TensorBuilder &b, GenericOp op) {
  Value result = op.getResult(0);
  if (op.getNumResults() != 1 || !op.getBody()->getArguments().back().use_empty())
    return std::nullopt;
  if (TypedAttr number = uniformValue(yielded(op)))
    return Values{b.splat(shapeOf(result), number)};
  std::optional<View> view = matchView(result);
  if (!view)
    return unboxArithmetic(b, op);
  if (view->isReshape())
    return view->source.getType() == result.getType() ? Replacement({view->source}) : std::nullopt;
  if (!view->map.isPermutation() || result.use_empty())
    return std::nullopt;
  Shape dims;
  for (AffineExpr index : view->map.getResults())
    dims.push_back(cast<AffineDimExpr>(index).getPosition());
  if (transposeProducer(view->source, dims, shapeOf(result)))
    return Values{view->source};
  return std::nullopt;
}

} // namespace

bool View::isReshape() const {
  SmallVector<unsigned> order;
  for (auto [index, size] : llvm::zip_equal(map.getResults(), shapeOf(source)))
    if (size != 1)
      order.push_back(cast<AffineDimExpr>(index).getPosition());
  return !broadcasts && llvm::is_sorted(order);
}

std::optional<View> matchView(Value value) {
  auto op = value.getDefiningOp<GenericOp>();
  if (!op || op.getNumOperands() != 2 || op.getNumResults() != 1 ||
      yielded(op) != op.getBody()->getArgument(0) || !isa<TensorType>(op.getOperand(0).getType()))
    return std::nullopt;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  Value source = op.getOperand(0);
  if (!maps[1].isPermutation())
    return std::nullopt;
  AffineMap map = maps[0].compose(inversePermutation(maps[1]));
  llvm::SmallDenseSet<AffineExpr> seen;
  for (auto [index, size] : llvm::zip_equal(map.getResults(), shapeOf(source)))
    if (isa<AffineDimExpr>(index) ? !seen.insert(index).second : index != 0 || size != 1)
      return std::nullopt;
  return View{source, map, typeOf(source).getNumElements() != typeOf(value).getNumElements()};
}

Replacement simplifyGeneric(TensorBuilder &b, GenericOp op) {
  if (op.getNumResults() == 0)
    return std::nullopt;
  foldViews(op);
  inlineSplats(op);
  foldBody(op);
  dropUnreadInputs(op);
  return op.getNumReductionLoops() > 0 ? dropTrivialReduction(b, op) : simplifyMap(b, op);
}

} // namespace shoal::importer
