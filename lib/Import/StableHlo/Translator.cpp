#include "StableHlo/Translator.h"

#include "StableHlo/Syntax.h"
#include "Support/Constants.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace shoal::importer {
namespace {

constexpr const char *notInScalarRegion =
    "is not supported in the region of a reduction, scatter or sort";

/// The op's name in the tables.
std::string keyOf(Operation *op) {
  StringRef name = op->getName().stripDialect();
  if (name == "custom_call")
    if (auto target = dyn_cast_if_present<StringAttr>(findAttribute(op, "call_target_name")))
      return ("@" + target.getValue()).str();
  return (isOwnComposite(op) ? cast<StringAttr>(findAttribute(op, "name")).getValue() : name).str();
}

std::string show(TypeRange types) {
  return llvm::formatv("({0})", llvm::make_range(types.begin(), types.end()));
}

bool isTensor(Type type) { return isa<RankedTensorType>(type); }

bool hasOneElement(Type type) { return cast<ShapedType>(type).getNumElements() == 1; }

bool requireCount(SourceOp &op, int expected, unsigned actual, StringRef what) {
  return op.require(expected == anyCount || std::cmp_equal(expected, actual),
                    "needs {0} {1}{2}, but has {3}", expected, what, expected == 1 ? "" : "s",
                    actual);
}

/// The ops of a scalar region that are not elementwise.
Values lowerOnScalars(SourceOp &op, const Lowering &lowering) {
  if (llvm::is_contained({"broadcast_in_dim", "reshape", "optimization_barrier"}, lowering.name))
    return op.inputs;
  if (!op.require(llvm::is_contained({"bitcast_convert", "constant", "get_tuple_element", "tuple"},
                                     lowering.name),
                  notInScalarRegion))
    return {};
  Values results = lowering.lower(op);
  if (SplatElementsAttr splat;
      op.ok() && lowering.name == "constant" && matchPattern(results[0], m_Constant(&splat))) {
    results[0].getDefiningOp()->erase();
    results[0] = op.b.constant(splat.getSplatValue<TypedAttr>());
  }
  return results;
}

} // namespace

Translator::Translator(MLIRContext *context) : b(UnknownLoc::get(context), context) {
  for (auto table :
       {attentionLowerings(), batchNormLowerings(), contractionLowerings(), indexingLowerings(),
        linearAlgebraLowerings(), randomLowerings(), reductionLowerings(), shapeLowerings()})
    for (const Lowering &lowering : table)
      entries[lowering.name].general = &lowering;
  for (const Lowering &lowering : controlLowerings())
    entries[lowering.name] = {.general = &lowering, .takesTuples = true};
  for (auto table : {elementwiseLowerings(), specialFunctionLowerings()})
    for (const ElementwiseLowering &lowering : table)
      entries[lowering.name].elementwise = &lowering;
}

void Translator::findUnsupported(func::FuncOp function, Refusals &refusals) const {
  auto checkValues = [&](ValueRange values, bool mustBeTensors) {
    for (Value value : values)
      for (Type type : flatten(value.getType())) {
        if (auto tensor = dyn_cast<TensorType>(type))
          refusals.checkTensor(tensor, value.getLoc());
        else if (mustBeTensors)
          refusals.add(llvm::formatv("StableHLO values of type {0}", type), value.getLoc());
      }
  };
  checkValues(function.getArguments(), /*mustBeTensors=*/false);
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isSourceOp(op))
      return;
    std::string key = keyOf(op);
    if (key != "return" && !entries.contains(key))
      refusals.add(key.starts_with("@") ? "the custom call '" + key.substr(1) + "'"
                                        : "'" + op->getName().getStringRef().str() + "'",
                   op->getLoc());
    checkValues(op->getOperands(), /*mustBeTensors=*/true);
    checkValues(op->getResults(), /*mustBeTensors=*/true);
    for (Region &region : op->getRegions())
      checkValues(region.getArguments(), /*mustBeTensors=*/true);
  });
}

void Translator::fail(Operation *op, const Twine &message) {
  if (!std::exchange(hasFailed, true))
    emitError(op->getLoc()) << "'" << op->getName() << "' " << message;
}

Values Translator::lookup(ValueRange values, bool onScalars) {
  Values found;
  for (Value value : values)
    found.append(translations.at(value));
  if (!onScalars)
    return found;
  // A scalar region may use tensors from outside.
  for (Value &value : found) {
    if (!isTensor(value.getType()))
      continue;
    if (SplatElementsAttr splat; matchPattern(value, m_Constant(&splat))) {
      value = b.constant(splat.getSplatValue<TypedAttr>());
      continue;
    }
    Values origin;
    while (std::ssize(origin) < rankOf(value))
      origin.push_back(arith::ConstantIndexOp::create(b, 0));
    value = tensor::ExtractOp::create(b, value, origin);
  }
  return found;
}

void Translator::bind(ValueRange sources, ValueRange translated) {
  for (Value source : sources) {
    size_t count = isTensor(source.getType()) ? 1 : flatten(source.getType()).size();
    translations[source] = translated.take_front(count);
    translated = translated.drop_front(count);
  }
}

Values Translator::translateRegion(Region &region, ValueRange arguments, TypeRange argumentTypes,
                                   TypeRange resultTypes, bool onScalars) {
  Operation *owner = region.getParentOp();
  if (region.empty() || region.front().empty() ||
      region.front().back().getName().stripDialect() != "return") {
    fail(owner, "needs regions that end with a return");
    return {};
  }
  Block &block = region.front();
  Operation *terminator = &block.back();
  if (translatedTypes(block.getArgumentTypes()) != translatedTypes(argumentTypes))
    fail(owner, "needs a region that takes " + show(argumentTypes));
  if (translatedTypes(terminator->getOperandTypes()) != translatedTypes(resultTypes))
    fail(owner, "needs a region that returns " + show(resultTypes));
  if (!ok())
    return {};

  Location ownerLoc = b.getLoc();
  bind(block.getArguments(), arguments);
  for (Operation &op : llvm::drop_end(block)) {
    // Debug information that names no place is worth less than the enclosing op's.
    if (isa<UnknownLoc>(op.getLoc()))
      op.setLoc(ownerLoc);
    translate(&op, onScalars);
    if (!ok())
      return {};
  }
  b.setLoc(ownerLoc);
  return lookup(terminator->getOperands(), onScalars);
}

void Translator::translate(Operation *op, bool onScalars) {
  b.setLoc(op->getLoc());
  if (!isSourceOp(op)) {
    if (onScalars)
      copyOnScalars(op);
    else
      copy(op);
    return;
  }
  auto entry = entries.find(keyOf(op));
  if (entry == entries.end())
    return fail(op, "must be the last op of a StableHLO region");
  SmallVector<Type> expected = translatedTypes(op->getResultTypes());
  if (onScalars) {
    if (!llvm::all_of(expected, hasOneElement) ||
        !llvm::all_of(flatten(op->getOperandTypes()), hasOneElement))
      return fail(op, "must work on single elements in the region of a reduction, scatter or sort");
    for (Type &type : expected)
      type = getElementTypeOrSelf(type);
  }

  SourceOp source(op, *this, lookup(op->getOperands(), onScalars));
  Values results = lower(source, entry->second, onScalars);
  if (!ok())
    return;
  ValueRange range(results);
  if (!llvm::equal(range.getTypes(), expected))
    return fail(op, "gives " + show(range.getTypes()) + ", but is declared to give " +
                        show(op->getResultTypes()));
  bind(op->getResults(), results);
}

Values Translator::lower(SourceOp &op, const Entry &entry, bool onScalars) {
  const Lowering *general = entry.general;
  int operands = general ? general->operands : static_cast<int>(entry.elementwise->operands);
  if (!requireCount(op, operands, op.op->getNumOperands(), "operand") ||
      !requireCount(op, general ? general->results : 1, op.op->getNumResults(), "result") ||
      !requireCount(op, general ? general->regions : 0, op.op->getNumRegions(), "region") ||
      !op.require(entry.takesTuples || (llvm::all_of(op.op->getOperandTypes(), isTensor) &&
                                        llvm::all_of(op.op->getResultTypes(), isTensor)),
                  "takes and gives only tensors"))
    return {};
  if (!general)
    return lowerElementwise(op, *entry.elementwise);
  return onScalars ? lowerOnScalars(op, *general) : general->lower(op);
}

/// StableHLO's own conversion to linalg keeps scatters and sorts, but converts their regions.
void Translator::copyOnScalars(Operation *op) {
  auto isScalar = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return type.isIntOrFloat() || (tensor && tensor.getRank() == 0);
  };
  if (!llvm::all_of(op->getOperandTypes(), isScalar) ||
      !llvm::all_of(op->getResultTypes(), isScalar))
    return fail(op, notInScalarRegion);
  Values operands = lookup(op->getOperands(), /*onScalars=*/true);
  auto types =
      llvm::map_to_vector(op->getResults(), [](Value x) { return signless(elementOf(x)); });
  if (isa<tensor::ExtractOp, tensor::FromElementsOp, UnrealizedConversionCastOp>(op) &&
      llvm::equal(ValueRange(operands).getTypes(), types))
    return bind(op->getResults(), operands);
  if (isa<tensor::EmptyOp>(op))
    return bind(op->getResults(), b.constant(b.getZeroAttr(types[0])));
  if (TypedAttr number = op->getNumResults() == 1 ? uniformValue(op->getResult(0)) : TypedAttr())
    return bind(op->getResults(), b.constant(number));
  if (isa<linalg::GenericOp>(op) && op->getNumResults() > 0) {
    Block &body = op->getRegion(0).front();
    bind(body.getArguments(), operands);
    for (Operation &scalar : body.without_terminator())
      if (ok())
        translate(&scalar, /*onScalars=*/true);
    if (ok())
      bind(op->getResults(), lookup(body.back().getOperands(), /*onScalars=*/true));
    return;
  }
  if (!isa_and_present<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
      operands.empty())
    return fail(op, notInScalarRegion);
  Operation *clone = b.clone(*op);
  clone->setOperands(operands);
  for (auto [result, type] : llvm::zip_equal(clone->getResults(), types))
    result.setType(type);
  bind(op->getResults(), clone->getResults());
}

void Translator::copy(Operation *op) {
  Values operands = lookup(op->getOperands(), /*onScalars=*/false);
  SmallVector<Type> types = translatedTypes(op->getResultTypes());
  // Converters to upstream dialects bridge signedness with casts, which now change nothing.
  if (isa<UnrealizedConversionCastOp>(op) && llvm::equal(ValueRange(operands).getTypes(), types))
    return bind(op->getResults(), operands);
  auto isAggregate = [](Type type) { return isa<TupleType>(type) || isToken(type); };
  if (llvm::any_of(op->getOperandTypes(), isAggregate) ||
      llvm::any_of(op->getResultTypes(), isAggregate))
    return fail(op, "cannot take or give tuples or tokens");

  Operation *clone = b.insert(op->cloneWithoutRegions());
  clone->setOperands(operands);
  for (auto [result, type] : llvm::zip_equal(clone->getResults(), types))
    result.setType(type);
  OpBuilder::InsertionGuard guard(b);
  for (auto [region, target] : llvm::zip_equal(op->getRegions(), clone->getRegions())) {
    if (region.empty())
      continue;
    Block *block = b.createBlock(&target);
    for (Type type : translatedTypes(region.getArgumentTypes()))
      block->addArgument(type, op->getLoc());
    bind(region.getArguments(), block->getArguments());
    for (Operation &nested : region.front())
      if (ok())
        translate(&nested, /*onScalars=*/false);
  }
  bind(op->getResults(), clone->getResults());
}

} // namespace shoal::importer
