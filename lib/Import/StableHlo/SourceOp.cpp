#include "StableHlo/SourceOp.h"

#include "StableHlo/Syntax.h"
#include "StableHlo/Translator.h"

using namespace mlir;

namespace shoal::importer {
namespace {

/// No valid op has a longer list, and a splat could claim any length.
constexpr int64_t maxListLength = 1024;

bool appendInteger(const APInt &value, Shape &list) {
  if (value.getBitWidth() > 64)
    return false;
  list.push_back(value.getBitWidth() == 1 ? value.getBoolValue() : value.getSExtValue());
  return true;
}

/// Flattens any of the ways in which versions of StableHLO have written integers.
bool appendIntegers(Attribute attribute, Shape &list) {
  if (auto integer = dyn_cast<IntegerAttr>(attribute))
    return appendInteger(integer.getValue(), list);
  if (auto array = dyn_cast<ArrayAttr>(attribute))
    return llvm::all_of(array, [&](Attribute element) { return appendIntegers(element, list); });
  if (auto dense = dyn_cast<DenseIntElementsAttr>(attribute))
    return dense.size() <= maxListLength &&
           llvm::all_of(dense, [&](const APInt &value) { return appendInteger(value, list); });
  if (auto array = dyn_cast<DenseI64ArrayAttr>(attribute))
    llvm::append_range(list, array.asArrayRef());
  else if (auto flags = dyn_cast<DenseBoolArrayAttr>(attribute))
    llvm::append_range(list, flags.asArrayRef());
  else
    return false;
  return true;
}

} // namespace

SourceOp::SourceOp(Operation *op, Translator &translator, Values inputs)
    : op(op), b(translator.builder()), inputs(std::move(inputs)), translator(translator) {}

bool SourceOp::ok() const { return translator.ok(); }

bool SourceOp::check(const prim::Violation &violation) {
  if (violation)
    translator.fail(op, *violation);
  return ok();
}

bool SourceOp::requireOperands(size_t count) {
  return require(op->getNumOperands() == count, "needs {0} operands, but has {1}", count,
                 op->getNumOperands());
}

bool SourceOp::requireDims(Dims dims, int64_t tensorRank, StringRef what) {
  return check(prim::checkDims(dims, tensorRank, what));
}

bool SourceOp::requireShape(Value tensor, Dims shape, StringRef what) {
  return check(prim::checkShape(shapeOf(tensor), shape, what));
}

bool SourceOp::requireFloats() {
  for (Value input : inputs)
    requireSameElements(inputs[0], input);
  return require(isa<FloatType>(element(0)), "does not apply to {0}", element(0));
}

bool SourceOp::requireSameElements(Value first, Value second) {
  return require(elementOf(first) == elementOf(second), "mixes elements of {0} and {1}",
                 elementOf(first), elementOf(second));
}

Values SourceOp::checked(Operation *primOp) {
  if (ok())
    check(prim::findViolation(primOp));
  return primOp->getResults();
}

Attribute SourceOp::attribute(StringRef name) const { return findAttribute(op, name); }

int64_t SourceOp::integer(StringRef name, std::optional<int64_t> fallback) {
  return list(name, 1, fallback).front();
}

StringRef SourceOp::word(StringRef name) const {
  auto text = dyn_cast_if_present<StringAttr>(attribute(name));
  return text ? text.getValue() : "";
}

Shape SourceOp::list(StringRef name) {
  Shape values;
  Attribute found = attribute(name);
  require(!found || appendIntegers(found, values), "needs integers for '{0}'", name);
  return values;
}

Shape SourceOp::list(StringRef name, int64_t count, std::optional<int64_t> fallback) {
  Shape values = list(name);
  if (!values.empty() || !fallback)
    require(std::ssize(values) == count, "needs {0} value{1} for '{2}', but has {3}", count,
            count == 1 ? "" : "s", name, values.size());
  values.resize(count, fallback.value_or(0));
  return values;
}

Values SourceOp::scalarRegion(unsigned region, ValueRange arguments, TypeRange results) {
  auto boxed = [](TypeRange scalars) {
    return llvm::map_to_vector(scalars,
                               [](Type type) -> Type { return RankedTensorType::get({}, type); });
  };
  Values yielded = translator.translateRegion(op->getRegion(region), arguments,
                                              boxed(arguments.getTypes()), boxed(results),
                                              /*onScalars=*/true);
  if (ok())
    return yielded;
  return llvm::map_to_vector(results, [&](Type type) { return b.constant(b.getZeroAttr(type)); });
}

Values SourceOp::tensorRegion(unsigned region, ValueRange arguments, TypeRange argumentTypes,
                              TypeRange resultTypes) {
  return translator.translateRegion(op->getRegion(region), arguments, argumentTypes, resultTypes,
                                    /*onScalars=*/false);
}

SmallVector<Type> flatten(TypeRange types) {
  SmallVector<Type> leaves;
  for (Type type : types) {
    if (auto tuple = dyn_cast<TupleType>(type))
      leaves.append(flatten(tuple.getTypes()));
    else if (!isToken(type))
      leaves.push_back(type);
  }
  return leaves;
}

SmallVector<Type> translatedTypes(TypeRange types) {
  return llvm::map_to_vector(flatten(types), signless);
}

} // namespace shoal::importer
