// What the host passes to the kernels of Quantize.cu, by value.
#ifndef SHOAL_RUNTIME_GPU_KERNELS_QUANTIZEPARAMETERS_H
#define SHOAL_RUNTIME_GPU_KERNELS_QUANTIZEPARAMETERS_H

#include "gpu/kernels/Parameters.h"
#include "shoal/runtime/Quantization.h"

/// The types of the plain values of the kernels named shoalQuantize<Type>.
#define SHOAL_QUANTIZE_TYPES(X) X(F32) X(BF16) X(F16)

namespace shoal::runtime::cuda {

/// A warp works on a group.
constexpr int groupsPerBlock = blockThreads / warpLanes;

struct QuantizeParameters {
  static constexpr int capacity = 64;

  Quantization how;
  int32_t count = 0;
  /// The first block of threads that works on each segment.
  uint32_t firstBlocks[capacity] = {};
  GroupSegment segments[capacity];
};

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_KERNELS_QUANTIZEPARAMETERS_H
