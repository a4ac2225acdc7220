// Refuses quantization that no device can do.
#ifndef SHOAL_RUNTIME_KERNELS_CHECKQUANTIZATION_H
#define SHOAL_RUNTIME_KERNELS_CHECKQUANTIZATION_H

#include "shoal/runtime/Device.h"

namespace shoal::runtime {

inline bool isQuantizable(ElementType type) {
  return type == ElementType::F32 || type == ElementType::BF16 || type == ElementType::F16;
}

inline Status checkFormat(const CodeFormat &format) {
  if (format.bits != 4 && format.bits != 8)
    return makeError("codes have 4 or 8 bits, not ", format.bits);
  if (format.groupSize < 8 || format.groupSize % 8 != 0 ||
      format.groupSize > CodeFormat::maxGroupSize)
    return makeError("the group size must be a multiple of 8 from 8 to ", CodeFormat::maxGroupSize,
                     ", not ", format.groupSize);
  if (int most = 1 << (format.bits - 1); format.levels < 0 || format.levels > most)
    return makeError(format.bits, "-bit codes have 1 to ", most, " levels, not ", format.levels);
  return {};
}

inline Status checkQuantization(const Quantization &how, ElementType type,
                                std::span<const GroupSegment> segments) {
  SHOAL_TRY(checkFormat(how.format));
  if (!isQuantizable(type))
    return makeError("only f32, bf16 and f16 can be quantized, not ", nameOf(type));
  if (!how.source.codes && !how.target.codes)
    return makeError("a quantization needs codes as its source, its target or both");
  if (how.peers < 1 || how.divisor < 1 || how.hostRanks < 1)
    return makeError("a quantization needs a positive divisor, and positive counts of ranks");
  if ((how.peers > 1 && !how.source.codes) || (how.divisor > 1 && how.target.codes) ||
      (how.errors.codes && !how.target.codes))
    return makeError("peers need a coded source, errors a coded target, and a divisor a plain one");
  for (const GroupSegment &segment : segments)
    if (segment.width < 0 || segment.pieces < 0 || segment.pieces % how.hostRanks != 0)
      return makeError("cannot deal ", segment.pieces, " pieces of ", segment.width,
                       " elements to hosts of ", how.hostRanks, " ranks");
  return {};
}

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_KERNELS_CHECKQUANTIZATION_H
