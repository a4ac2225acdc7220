// Segments sorted by what is done to them, so that each kind takes one launch.
#ifndef SHOAL_RUNTIME_CORE_BATCHES_H
#define SHOAL_RUNTIME_CORE_BATCHES_H

#include "shoal/runtime/Device.h"

#include <algorithm>

namespace shoal::runtime {

struct Batch {
  Transform how;
  std::vector<Segment> segments;
};

inline void addSegment(std::vector<Batch> &batches, const Transform &how, const Segment &segment) {
  auto batch = std::ranges::find(batches, how, &Batch::how);
  if (batch == batches.end())
    batch = batches.insert(batch, {how, {}});
  batch->segments.push_back(segment);
}

/// Refuses what no device can do.
inline Status checkTransform(const Transform &how) {
  using enum ElementType;
  auto widens = [](ElementType from, ElementType to) {
    return (from == F16 || from == BF16) && to == F32;
  };
  if (how.sourceType != how.targetType && !widens(how.sourceType, how.targetType) &&
      !widens(how.targetType, how.sourceType))
    return makeError("cannot cast ", nameOf(how.sourceType), " to ", nameOf(how.targetType),
                     "; casts go between f32 and f16 or bf16");
  if (how.scale != 1 && !isFloat(how.sourceType))
    return makeError(nameOf(how.sourceType), " values cannot be scaled");
  if (how.peers < 1 || how.divisor < 1)
    return makeError("a transform needs a positive count of peers and a positive divisor");
  return {};
}

/// The reduction that does the same to bytes that are 0 or 1, if `type` is Bool.
inline Reduction arithmeticOf(Reduction reduction, ElementType type) {
  if (type != ElementType::Bool)
    return reduction;
  bool isAnd = reduction == Reduction::Prod || reduction == Reduction::Min;
  return isAnd ? Reduction::Min : Reduction::Max;
}

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_CORE_BATCHES_H
