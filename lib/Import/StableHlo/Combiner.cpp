#include "StableHlo/Lowerings.h"

using namespace mlir;

namespace shoal::importer {
namespace {

/// The op that a block applies to its two arguments, if it does nothing else.
StringRef onlyOp(Block &block) {
  if (block.getNumArguments() != 2 || !llvm::hasNItems(block, 2))
    return "";
  Operation &op = block.front();
  bool usesBoth = op.getNumOperands() == 2 && llvm::all_of(block.getArguments(), [&](Value value) {
                    return llvm::is_contained(op.getOperands(), value);
                  });
  return usesBoth && llvm::equal(op.getResults(), block.back().getOperands())
             ? op.getName().stripDialect()
             : "";
}

} // namespace

Combiner::Combiner(SourceOp &op, unsigned region, size_t count, bool mayWiden)
    : op(op), region(region) {
  Region &body = op.op->getRegion(region);
  if (!op.require(body.getNumArguments() == 2 * count &&
                      llvm::all_of(body.getArgumentTypes(), llvm::IsaPred<TensorType>),
                  "needs a region that takes {0} tensors", 2 * count))
    return;
  for (Value argument : body.getArguments().take_front(count)) {
    writtenTypes.push_back(elementOf(argument));
    computedTypes.push_back(signless(writtenTypes.back()));
  }
  StringRef only = onlyOp(body.front());
  if (mayWiden && isHalf(computedTypes[0]) && (only == "add" || only == "multiply")) {
    widenedOp = only;
    writtenTypes[0] = computedTypes[0] = op.b.getF32Type();
  }
}

Values Combiner::convertOperands(unsigned first) const {
  Values converted;
  for (auto [i, type] : llvm::enumerate(writtenTypes))
    converted.push_back(buildConvert(op.b, op.inputs[first + i], op.element(first + i), type));
  return converted;
}

Values Combiner::convertElements(ValueRange elements) const {
  Values converted;
  for (auto [i, type] : llvm::enumerate(writtenTypes))
    converted.push_back(convertScalar(op.b, elements[i], op.element(i), type));
  return converted;
}

Values Combiner::roundResults(ValueRange results) const {
  if (widenedOp.empty())
    return results;
  Type written = elementOf(op.op->getRegion(region).getArgument(0));
  return {buildConvert(op.b, results[0], computedTypes[0], written)};
}

Values Combiner::combine(ValueRange arguments) const {
  if (widenedOp.empty())
    return op.scalarRegion(region, arguments, computedTypes);
  Scalar x(op.b, arguments[0]), y(op.b, arguments[1]);
  return {widenedOp == "add" ? x + y : x * y};
}

void Combiner::buildRegion(Region &target) const {
  SmallVector<Type> arguments = computedTypes;
  arguments.append(computedTypes);
  buildPrimRegion(op.b, target, arguments, [&](ValueRange values) { return combine(values); });
}

} // namespace shoal::importer
