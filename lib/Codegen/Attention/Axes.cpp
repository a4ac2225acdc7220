#include "Attention/Axes.h"

namespace shoal::codegen {

Axes operator+(Axes first, const Axes &second) {
  first.append(second - first);
  return first;
}

Axes operator-(Axes first, const Axes &second) {
  llvm::erase_if(first, [&](unsigned axis) { return llvm::is_contained(second, axis); });
  return first;
}

Layout spread(const Axes &axes) {
  return llvm::map_to_vector(axes, [](unsigned axis) { return Axes{axis}; });
}

std::optional<double> getNumber(Value value) {
  auto number = dyn_cast_if_present<FloatAttr>(getSplatValue(value));
  return number ? std::optional(number.getValueAsDouble()) : std::nullopt;
}

Axes AxisSpace::add(int64_t size) {
  return size > 1 ? Axes{variable(size).terms.front().atom} : Axes();
}

Layout AxisSpace::addLayout(Value tensor) {
  return llvm::map_to_vector(shapeOf(tensor), [&](int64_t size) { return add(size); });
}

int64_t AxisSpace::sizeOf(const Axes &axes) const { return getRange(positionIn(axes)).max + 1; }

IndexExpr AxisSpace::positionIn(const Axes &axes) const {
  IndexExpr position;
  for (unsigned axis : axes) {
    IndexExpr coordinate;
    coordinate.terms.push_back({axis, 1});
    position = position * (getAtom(axis).range.max + 1) + coordinate;
  }
  return position;
}

Element AxisSpace::elementOf(Value tensor, const Layout &layout) const {
  return {tensor, llvm::map_to_vector<4>(layout, [&](const Axes &dim) { return positionIn(dim); })};
}

std::optional<Axes> AxisSpace::axesOf(const Element &element) {
  if (!isa<RankedTensorType>(element.tensor.getType()))
    return std::nullopt;
  IndexExpr position = flatten(element.index, shapeOf(element.tensor));
  auto terms = position.terms;
  llvm::sort(terms, [](auto first, auto second) { return first.scale > second.scale; });
  Axes axes = llvm::map_to_vector(terms, [](IndexExpr::Term term) { return term.atom; });
  bool isDense =
      isLinear(position) && position == positionIn(axes) && sizeOf(axes) == countOf(element.tensor);
  return isDense ? std::optional(axes) : std::nullopt;
}

std::optional<Element> AxisSpace::stepInto(const Element &element) {
  Value value = element.tensor;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto generic = dyn_cast<linalg::GenericOp>(argument.getOwner()->getParentOp());
    if (!generic || argument.getArgNumber() >= generic.getNumDpsInputs())
      return std::nullopt;
    OpOperand &operand = generic->getOpOperand(argument.getArgNumber());
    return Element{operand.get(), apply(generic.getMatchingIndexingMap(&operand), element.index)};
  }
  if (std::optional<Element> viewed = stepBack(*this, element))
    return viewed;
  auto generic = value.getDefiningOp<linalg::GenericOp>();
  if (!generic || generic.getNumResults() != 1 || !isElementwise(generic))
    return std::nullopt;
  return Element{generic.getBody()->getTerminator()->getOperand(0),
                 apply(inversePermutation(generic.getIndexingMapsArray().back()), element.index)};
}

std::optional<Element> AxisSpace::stepToSource(const Element &element) {
  if (auto widening = element.tensor.getDefiningOp<arith::ExtFOp>())
    return Element{widening.getIn(), element.index};
  return stepInto(element);
}

Element AxisSpace::findSource(Element element) {
  Element source;
  for (std::optional next = std::move(element); next; next = stepToSource(*next))
    if (axesOf(*next))
      source = *next;
  return source;
}

bool AxisSpace::isSame(const Element &first, const Element &second) {
  auto locate = [&](Element element) {
    for (std::optional next = element; next; next = stepToSource(*next))
      if (isa<RankedTensorType>(next->tensor.getType()))
        element = *next;
    bool isTensor = isa<RankedTensorType>(element.tensor.getType());
    return std::pair(element.tensor, isTensor
                                         ? Index{flatten(element.index, shapeOf(element.tensor))}
                                         : element.index);
  };
  return locate(first) == locate(second);
}

Shape AxisBuilder::shapeFor(const Axes &axes) const {
  return llvm::map_to_vector<6>(axes, [&](unsigned axis) { return space.sizeOf({axis}); });
}

void AxisBuilder::view(ArrayRef<Element> elements, SmallVector<Value> &inputs,
                       SmallVector<AffineMap> &maps) {
  for (const Element &element : elements) {
    Axes axes = space.axesOf(element).value_or(Axes());
    auto loopOf = [&](unsigned axis) -> int64_t { return llvm::find(loops, axis) - loops.begin(); };
    inputs.push_back(reshape(element.tensor, shapeFor(axes)));
    maps.push_back(project(loops.size(), llvm::map_to_vector(axes, loopOf)));
  }
}

Element AxisBuilder::compute(const Axes &axes, Type type, ArrayRef<Element> inputs, Body body) {
  SmallVector<Value> tensors;
  SmallVector<AffineMap> maps;
  loops = axes;
  view(inputs, tensors, maps);
  return space.elementOf(elementwise(shapeFor(axes), type, tensors, maps, body), spread(axes));
}

Element AxisBuilder::reduce(arith::AtomicRMWKind kind, const Axes &kept, const Axes &reduced,
                            Type type, ArrayRef<Element> inputs, Body body) {
  SmallVector<Value> tensors;
  SmallVector<AffineMap> maps;
  loops = kept + reduced;
  view(inputs, tensors, maps);
  // A loop takes its length from an operand.
  if (!inversePermutation(concatAffineMaps(maps, getContext()))) {
    tensors.push_back(empty(shapeFor(loops), getI1Type()));
    maps.push_back(getMultiDimIdentityMap(loops.size()));
  }
  Value start = splat(shapeFor(kept), arith::getIdentityValueAttr(kind, type, *this, getLoc()));
  linalg::GenericOp op = fold(tensors, maps, start, [&](ValueRange elements) {
    Value term = body(elements.take_front(inputs.size()));
    return SmallVector{arith::getReductionOp(kind, *this, getLoc(), elements.back(), term)};
  });
  return space.elementOf(op.getResult(0), spread(kept));
}

Value AxisBuilder::arrange(const Element &element, const Layout &layout) {
  Axes axes;
  Shape shape;
  for (const Axes &dim : layout) {
    axes = axes + dim;
    shape.push_back(space.sizeOf(dim));
  }
  auto pass = [](ValueRange elements) { return elements[0]; };
  return reshape(compute(axes, elementTypeOf(element.tensor), element, pass).tensor, shape);
}

Value AxisBuilder::coordinate(const Axes &axis) {
  Value index = linalg::IndexOp::create(*this, llvm::find(loops, axis.front()) - loops.begin());
  return arith::IndexCastOp::create(*this, getI32Type(), index);
}

Value AxisBuilder::number(double value, Type type) {
  return arith::ConstantOp::create(*this, getFloatAttr(type, value));
}

Value AxisBuilder::convert(Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (elementBytes(value.getType()) < elementBytes(type))
    return arith::ExtFOp::create(*this, type, value);
  return arith::TruncFOp::create(*this, type, value);
}

} // namespace shoal::codegen
