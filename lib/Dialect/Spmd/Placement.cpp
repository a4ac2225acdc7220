#include "shoal/Dialect/Spmd/Placement.h"

#include "shoal/Dialect/Spmd/SpmdEnums.cpp.inc"

using namespace mlir;

namespace shoal::spmd {

raw_ostream &operator<<(raw_ostream &out, const Placement &placement) {
  if (placement.isReplicate())
    return out << "replicate";
  if (placement.isOpen())
    return out << "?";
  if (placement.isPartial())
    return out << "partial(" << stringifyReduction(placement.getReduction()) << ")";
  return out << "shard(" << placement.getShard() << ")";
}

raw_ostream &operator<<(raw_ostream &out, const Shard &shard) {
  out << shard.dim;
  if (shard.outer != 1)
    out << ", outer " << shard.outer;
  if (shard.inner != 1)
    out << ", inner " << shard.inner;
  return out;
}

bool areSeparate(Shard first, Shard second, ArrayRef<int64_t> globalShape) {
  auto precedes = [&](Shard slow, Shard fast) {
    return fast.outer % (globalShape[slow.dim] / slow.inner) == 0;
  };
  return first.dim != second.dim ||
         (first != second && (precedes(first, second) || precedes(second, first)));
}

bool areCompatible(Placement first, Placement second, ArrayRef<int64_t> globalShape) {
  if (first.isShard() && second.isShard())
    return first == second || areSeparate(first.getShard(), second.getShard(), globalShape);
  return !(first.isPartial() && second.isPartial()) || first == second;
}

bool suitsElementType(Reduction reduction, Type elementType) {
  if (reduction == Reduction::UnsignedMax || reduction == Reduction::UnsignedMin)
    return isa<IntegerType>(elementType);
  if (reduction == Reduction::Avg)
    return isa<FloatType>(elementType);
  return elementType.isIntOrFloat() && !elementType.isInteger(1);
}

TypedAttr getIdentity(Reduction reduction, Type elementType) {
  assert(reduction != Reduction::Avg && suitsElementType(reduction, elementType));
  if (auto type = dyn_cast<FloatType>(elementType)) {
    if (reduction == Reduction::Max || reduction == Reduction::Min)
      return FloatAttr::get(type,
                            APFloat::getInf(type.getFloatSemantics(), reduction == Reduction::Max));
    return FloatAttr::get(type, reduction == Reduction::Prod ? 1.0 : 0.0);
  }
  unsigned width = elementType.getIntOrFloatBitWidth();
  switch (reduction) {
  case Reduction::Max:
    return IntegerAttr::get(elementType, APInt::getSignedMinValue(width));
  case Reduction::Min:
    return IntegerAttr::get(elementType, APInt::getSignedMaxValue(width));
  case Reduction::UnsignedMin:
    return IntegerAttr::get(elementType, APInt::getAllOnes(width));
  default:
    return IntegerAttr::get(elementType, reduction == Reduction::Prod ? 1 : 0);
  }
}

} // namespace shoal::spmd
