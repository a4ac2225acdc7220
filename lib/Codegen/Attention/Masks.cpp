#include "Attention/Masks.h"

#include "mlir/IR/Matchers.h"

namespace shoal::codegen {
namespace {

/// A value that is one constant where a mask holds, and another elsewhere.
struct Choice {
  Mask mask;
  TypedAttr inside, outside;

  bool negate() {
    if (!mask.negate())
      return false;
    std::swap(inside, outside);
    return true;
  }
};

TypedAttr foldWith(Operation *op, ArrayRef<Attribute> operands) {
  // Upstream folds only the narrowings that lose nothing.
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op))
    return FloatAttr::get(narrowing.getType(), cast<FloatAttr>(operands[0]).getValueAsDouble());
  OwningOpRef copy(op->clone());
  SmallVector<OpFoldResult> results;
  if (failed(copy->fold(operands, results)) || results.empty())
    return {};
  if (auto value = dyn_cast<Value>(results[0])) {
    size_t number = llvm::find(op->getOperands(), value) - op->getOperands().begin();
    return number < operands.size() ? cast<TypedAttr>(operands[number]) : TypedAttr();
  }
  return dyn_cast<TypedAttr>(cast<Attribute>(results[0]));
}

bool isInBody(Operation *op) { return op && isa<linalg::GenericOp>(op->getParentOp()); }

class MaskReader {
public:
  MaskReader(AxisSpace &space, const Axes &query, const Axes &key)
      : space(space), everywhere(query, key) {}

  std::optional<Choice> read(const Element &element) {
    if (TypedAttr constant = getSplatValue(element.tensor))
      return Choice{everywhere, constant, constant};
    std::optional<Choice> choice;
    if (Operation *op = element.tensor.getDefiningOp(); --patience > 0) {
      if (std::optional<Element> inner = space.stepInto(element)) {
        choice = read(*inner);
      } else if (isInBody(op)) {
        choice = readBand(op, element.index);
        if (!choice)
          choice = readOp(op, element.index);
      }
    }
    return choice ? choice : readWhole(element);
  }

  std::optional<Choice> readWhole(const Element &element) {
    Element source = space.findSource(element);
    if (!source.tensor || !elementTypeOf(source.tensor).isInteger(1))
      return std::nullopt;
    Choice choice = truthOf(everywhere, source.tensor.getContext());
    choice.mask.terms.push_back({source});
    return choice;
  }

private:
  static Choice truthOf(const Mask &mask, MLIRContext *context) {
    return {mask, BoolAttr::get(context, true), BoolAttr::get(context, false)};
  }

  std::optional<Choice> readOp(Operation *op, const Index &index) {
    std::vector<Choice> operands;
    for (Value operand : op->getOperands()) {
      std::optional<Choice> choice = read({operand, index});
      if (!choice)
        return std::nullopt;
      operands.push_back(*choice);
    }
    for (unsigned flips : llvm::seq(1U << operands.size())) {
      std::vector<Choice> flipped = operands;
      auto flip = [&](size_t at) { return (flips >> at & 1) == 0 || flipped[at].negate(); };
      if (llvm::all_of(llvm::seq(operands.size()), flip))
        if (std::optional<Choice> choice = conjoin(op, flipped))
          return choice;
    }
    return std::nullopt;
  }

  /// If the op gives one value whenever any operand's mask fails.
  std::optional<Choice> conjoin(Operation *op, ArrayRef<Choice> operands) const {
    Choice joint{everywhere, {}, {}};
    for (unsigned failing : llvm::seq(1U << operands.size())) {
      SmallVector<Attribute> values;
      for (auto [at, operand] : llvm::enumerate(operands))
        if ((failing >> at & 1) == 0)
          values.push_back(operand.inside);
        else if (!operand.mask.isEmpty())
          values.push_back(operand.outside);
      if (values.size() < operands.size())
        continue;
      TypedAttr result = foldWith(op, values);
      if (!result || (joint.outside && joint.outside != result))
        return std::nullopt;
      (failing == 0 ? joint.inside : joint.outside) = result;
    }
    if (!joint.outside || joint.outside == joint.inside)
      return Choice{everywhere, joint.inside, joint.inside};
    for (const Choice &operand : operands)
      joint.mask.intersect(operand.mask);
    return joint;
  }

  std::optional<Choice> readBand(Operation *op, const Index &index) {
    using enum arith::CmpIPredicate;
    auto compare = dyn_cast<arith::CmpIOp>(op);
    if (!compare || !llvm::is_contained({sge, sgt, sle, slt}, compare.getPredicate()))
      return std::nullopt;
    std::optional left = readPosition({compare.getLhs(), index});
    std::optional right = readPosition({compare.getRhs(), index});
    if (!left || !right)
      return std::nullopt;
    arith::CmpIPredicate predicate = compare.getPredicate();
    IndexExpr excess = predicate == sge || predicate == sgt ? *left - *right : *right - *left;
    excess = excess - (predicate == sgt || predicate == slt ? 1 : 0);
    Choice choice = truthOf(everywhere, op->getContext());
    IndexExpr distance = space.positionIn(everywhere.query) - space.positionIn(everywhere.key);
    if (space.getRange(excess).min >= 0)
      choice.outside = choice.inside;
    else if (everywhere.query.empty() || everywhere.key.empty())
      return std::nullopt;
    else if (excess.terms == distance.terms)
      choice.mask.least = -excess.constant;
    else if (excess.terms == (distance * -1).terms)
      choice.mask.most = excess.constant;
    else
      return std::nullopt;
    return choice;
  }

  /// An integer that follows from the axes, and does not overflow on the way.
  std::optional<IndexExpr> readPosition(const Element &element) {
    Type type = elementTypeOf(element.tensor);
    if (--patience < 0 || !type.isIntOrIndex() || elementBytes(type) < 4)
      return std::nullopt;
    std::optional<IndexExpr> position = readAnyPosition(element);
    auto isSmall = [](Interval range) { return range.min > -(1 << 30) && range.max < 1 << 30; };
    return position && isSmall(space.getRange(*position)) ? position : std::nullopt;
  }

  std::optional<IndexExpr> readAnyPosition(const Element &element) {
    if (TypedAttr constant = getSplatValue(element.tensor))
      return cast<IntegerAttr>(constant).getInt();
    if (DenseIntElementsAttr table; matchPattern(element.tensor, m_Constant(&table))) {
      auto isItsPlace = [](const auto &each) { return each.value() == each.index(); };
      return llvm::all_of(llvm::enumerate(table), isItsPlace)
                 ? std::optional(space.flatten(element.index, shapeOf(element.tensor)))
                 : std::nullopt;
    }
    if (std::optional<Element> inner = space.stepInto(element))
      return readPosition(*inner);
    Operation *op = element.tensor.getDefiningOp();
    if (auto index = dyn_cast_or_null<linalg::IndexOp>(op))
      return element.index[index.getDim()];
    if (!isInBody(op) ||
        !isa<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp, arith::AddIOp, arith::SubIOp>(op))
      return std::nullopt;
    std::optional first = readPosition({op->getOperand(0), element.index});
    if (!first || op->getNumOperands() == 1)
      return first;
    std::optional second = readPosition({op->getOperand(1), element.index});
    return second ? std::optional(*first + *second * (isa<arith::SubIOp>(op) ? -1 : 1)) : second;
  }

  AxisSpace &space;
  Mask everywhere;
  /// Bounds the search, which would otherwise follow the data back through the whole step.
  int patience = 400;
};

} // namespace

void Mask::intersect(const Mask &other) {
  least = std::max(least, other.least);
  most = most && other.most ? std::min(most, other.most) : std::max(most, other.most);
  llvm::append_range(terms, other.terms);
}

bool Mask::negate() {
  if (terms.size() + least.has_value() + most.has_value() != 1)
    return false;
  if (least)
    most = *least - 1, least.reset();
  else if (most)
    least = *most + 1, most.reset();
  else
    terms[0].wanted = !terms[0].wanted;
  return true;
}

bool Mask::mayHideWholeRows(const AxisSpace &space) const {
  return !terms.empty() || least > 0 ||
         (most && (*most < 0 || space.sizeOf(query) > space.sizeOf(key)));
}

Axes Mask::getAxes(AxisSpace &space) const {
  Axes axes;
  for (const Term &term : terms)
    axes = axes + space.axesOf(term.element).value_or(Axes());
  llvm::sort(axes);
  return (hasBand() ? axes + query : axes) - key + key;
}

SmallVector<Element, 2> Mask::getInputs() const {
  return llvm::map_to_vector<2>(terms, [](const Term &term) { return term.element; });
}

Value Mask::evaluate(AxisBuilder &builder, ValueRange elements) const {
  Value always = builder.integer(1, builder.getI1Type()), holds = always;
  auto require = [&](Value condition) {
    holds = holds == always ? condition : arith::AndIOp::create(builder, holds, condition);
  };
  auto bound = [&](arith::CmpIPredicate predicate, int64_t limit) {
    Value distance =
        arith::SubIOp::create(builder, builder.coordinate(query), builder.coordinate(key));
    require(arith::CmpIOp::create(builder, predicate, distance,
                                  builder.integer(limit, distance.getType())));
  };
  if (least)
    bound(arith::CmpIPredicate::sge, *least);
  if (most)
    bound(arith::CmpIPredicate::sle, *most);
  for (auto [term, element] : llvm::zip(terms, elements))
    require(term.wanted ? element : arith::XOrIOp::create(builder, element, always));
  return holds;
}

Element Mask::toBias(AxisSpace &space, AxisBuilder &builder, Type type) const {
  return builder.compute(getAxes(space), type, getInputs(), [&](ValueRange elements) -> Value {
    Value holds = evaluate(builder, elements), zero = builder.number(0, type);
    return arith::SelectOp::create(builder, holds, zero, builder.number(-INFINITY, type));
  });
}

std::optional<Mask> findMask(AxisSpace &space, const Element &condition, bool wanted,
                             const Axes &query, const Axes &key) {
  MaskReader reader(space, query, key);
  for (std::optional<Choice> choice : {reader.read(condition), reader.readWhole(condition)})
    if (choice && (cast<BoolAttr>(choice->inside).getValue() == wanted || choice->negate()))
      return choice->mask;
  return std::nullopt;
}

std::optional<std::pair<Mask, double>> findZeros(AxisSpace &space, const Element &bias,
                                                 const Axes &query, const Axes &key) {
  auto isZero = [](TypedAttr number) { return cast<FloatAttr>(number).getValue().isZero(); };
  std::optional<Choice> choice = MaskReader(space, query, key).read(bias);
  if (!choice || !(isZero(choice->inside) || (isZero(choice->outside) && choice->negate())))
    return std::nullopt;
  return std::pair(choice->mask, cast<FloatAttr>(choice->outside).getValueAsDouble());
}

} // namespace shoal::codegen
