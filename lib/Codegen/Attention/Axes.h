// Speaks of tensors by the loops that run over them, whatever their shapes and transposes.
#ifndef SHOAL_LIB_CODEGEN_ATTENTION_AXES_H
#define SHOAL_LIB_CODEGEN_ATTENTION_AXES_H

#include "Rewrite/Rewriting.h"
#include "Rewrite/Views.h"

namespace shoal::codegen {

/// Variables of an AxisSpace, the outermost first. A loop of length 1 has none.
using Axes = SmallVector<unsigned>;
/// The axes that make up each dimension of a tensor.
using Layout = SmallVector<Axes>;

Axes operator+(Axes first, const Axes &second);
Axes operator-(Axes first, const Axes &second);

/// Here an Element may also be a scalar of a generic's body, at an index of its loops.
class AxisSpace : public IndexSpace {
public:
  Axes add(int64_t size);
  Layout addLayout(Value tensor);
  int64_t sizeOf(const Axes &axes) const;
  IndexExpr positionIn(const Axes &axes) const;
  Element elementOf(Value tensor, const Layout &layout) const;
  /// The order in which they run through the element's tensor, if they do so exactly once.
  std::optional<Axes> axesOf(const Element &element);

  /// The same number, one view, operand or elementwise generic further back.
  std::optional<Element> stepInto(const Element &element);
  /// The earliest tensor that holds it, perhaps narrower, and has axes. Null if there is none.
  Element findSource(Element element);
  bool isSame(const Element &first, const Element &second);

private:
  std::optional<Element> stepToSource(const Element &element);
};

/// Writes generics over the axes of their inputs, which must all have some.
class AxisBuilder : public TensorBuilder {
public:
  using Body = function_ref<Value(ValueRange)>;

  AxisBuilder(AxisSpace &space, Operation *place) : TensorBuilder(place), space(space) {}

  Element compute(const Axes &axes, Type type, ArrayRef<Element> inputs, Body body);
  Element reduce(arith::AtomicRMWKind kind, const Axes &kept, const Axes &reduced, Type type,
                 ArrayRef<Element> inputs, Body body);
  Value arrange(const Element &element, const Layout &layout);

  /// These are for bodies.
  Value coordinate(const Axes &axis);
  Value number(double value, Type type);
  Value convert(Value value, Type type);

private:
  Shape shapeFor(const Axes &axes) const;
  void view(ArrayRef<Element> elements, SmallVector<Value> &inputs, SmallVector<AffineMap> &maps);

  AxisSpace &space;
  Axes loops;
};

/// Each axis as a dimension of its own.
Layout spread(const Axes &axes);

std::optional<double> getNumber(Value value);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_ATTENTION_AXES_H
