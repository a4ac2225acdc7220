#include "PassSupport.h"

using namespace mlir;

namespace shoal {

LogicalResult transformStep(func::FuncOp step, function_ref<LogicalResult()> transform) {
  if (step.isExternal())
    return success();
  if (failed(verifyStep(step)))
    return failure();
  return isPartitioned(step) ? success() : transform();
}

FailureOr<std::map<unsigned, unsigned>> parseArgumentMap(func::FuncOp step, StringRef option,
                                                         StringRef form, StringRef text) {
  auto error = [&] { return std::move(emitError(step.getLoc()) << option << " "); };
  std::map<unsigned, unsigned> map;
  SmallVector<StringRef> entries;
  text.split(entries, ',', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  for (StringRef entry : entries) {
    auto [keyText, valueText] = entry.split(':');
    unsigned key = 0, value = 0;
    if (keyText.trim().getAsInteger(10, key) || valueText.trim().getAsInteger(10, value))
      return error() << "has '" << entry << "' where it needs " << form << ", such as 3:0";
    if (key >= step.getNumArguments())
      return error() << "names argument " << key << ", but the step has " << step.getNumArguments()
                     << ", counted from 0";
    if (!map.emplace(key, value).second)
      return error() << "names argument " << key << " twice";
  }
  return map;
}

FailureOr<std::map<unsigned, unsigned>> parseBatchArguments(func::FuncOp step, StringRef text) {
  auto named = parseArgumentMap(step, "batch-args", "argument:dimension", text);
  if (failed(named))
    return failure();
  for (auto [argument, dim] : *named) {
    Value value = step.getArgument(argument);
    if (dim >= getShape(value).size())
      return emitError(value.getLoc())
             << "batch-args names dimension " << dim << " of " << describeArgument(step, argument)
             << ", but " << value.getType() << " has " << getShape(value).size()
             << ", counted from 0";
  }
  return named;
}

void pinRedistributions(func::FuncOp step) {
  step.walk([](spmd::RedistributeOp op) {
    OpBuilder builder(op);
    auto pin = spmd::PinOp::create(builder, op.getLoc(), op.getInput(), op.getTo());
    pin->setDiscardableAttrs(op->getDiscardableAttrDictionary());
    op.replaceAllUsesWith(pin.getResult());
    op.erase();
  });
}

BoundaryAttributes::BoundaryAttributes(func::FuncOp step, bool areResults)
    : step(step), areResults(areResults) {
  for (unsigned index : llvm::seq(areResults ? step.getNumResults() : step.getNumArguments()))
    lists.emplace_back(areResults ? step.getResultAttrDict(index) : step.getArgAttrDict(index));
}

BoundaryAttributes BoundaryAttributes::ofArguments(func::FuncOp step) { return {step, false}; }
BoundaryAttributes BoundaryAttributes::ofResults(func::FuncOp step) { return {step, true}; }

void BoundaryAttributes::apply() {
  auto dictionaries = llvm::map_to_vector(
      lists, [&](const NamedAttrList &list) { return list.getDictionary(step.getContext()); });
  if (areResults)
    step.setAllResultAttrs(dictionaries);
  else
    step.setAllArgAttrs(dictionaries);
}

Value combine(ImplicitLocOpBuilder &builder, spmd::Reduction reduction, Value first, Value second) {
  using Kind = arith::AtomicRMWKind;
  auto apply = [&](Kind ofFloats, Kind ofIntegers) {
    return arith::getReductionOp(isa<FloatType>(first.getType()) ? ofFloats : ofIntegers, builder,
                                 builder.getLoc(), first, second);
  };
  switch (reduction) {
  case spmd::Reduction::Max:
    return apply(Kind::maximumf, Kind::maxs);
  case spmd::Reduction::Min:
    return apply(Kind::minimumf, Kind::mins);
  case spmd::Reduction::UnsignedMax:
    return apply(Kind::maximumf, Kind::maxu);
  case spmd::Reduction::UnsignedMin:
    return apply(Kind::minimumf, Kind::minu);
  case spmd::Reduction::Prod:
    return apply(Kind::mulf, Kind::muli);
  default:
    return apply(Kind::addf, Kind::addi);
  }
}

} // namespace shoal
