// The composites that stand for attention. Their decompositions are for other compilers.
#include "StableHlo/Lowerings.h"
#include "shoal/Dialect/Prim/PrimOps.h"

using namespace mlir;

namespace shoal::importer {
namespace {

template <typename Op, int SavedCount>
Values lowerAttention(SourceOp &op) {
  auto given = dyn_cast_if_present<DictionaryAttr>(op.attribute("composite_attributes"));
  auto number = [&](StringRef name) { return given ? given.getAs<FloatAttr>(name) : FloatAttr(); };
  if (!op.require(number("scale") != nullptr, "needs a 'scale' among its composite_attributes"))
    return {};
  bool hasBias = given.contains("bias"), hasSeeds = number("dropout") != nullptr;
  if (!op.requireOperands(3 + hasBias + hasSeeds + SavedCount))
    return {};
  typename Op::Properties properties;
  SmallVector<int32_t> counts{1, 1, 1, hasBias, hasSeeds};
  counts.append(SavedCount, 1);
  llvm::copy(counts, properties.operandSegmentSizes.begin());
  properties.scale = op.b.getF64FloatAttr(number("scale").getValueAsDouble());
  properties.dropout = op.b.getF64FloatAttr(hasSeeds ? number("dropout").getValueAsDouble() : 0);
  properties.window = op.b.getI64IntegerAttr(0);
  properties.causal = given.getAs<UnitAttr>("causal");
  properties.relaxed = given.getAs<UnitAttr>("relaxed");
  return op.checked(
      Op::create(op.b, translatedTypes(op.op->getResultTypes()), op.inputs, properties));
}

constexpr Lowering lowerings[] = {
    {"shoal.attention", lowerAttention<prim::AttentionOp, 0>, anyCount, 2},
    {"shoal.attention_grad", lowerAttention<prim::AttentionGradOp, 3>, anyCount, 3}};

} // namespace

ArrayRef<Lowering> attentionLowerings() { return lowerings; }

} // namespace shoal::importer
