// Which of attention's weights dropout keeps, for CPUs and for CUDA.
#ifndef SHOAL_RUNTIME_KERNELS_DROPOUT_H
#define SHOAL_RUNTIME_KERNELS_DROPOUT_H

#include <cstdint>

#ifdef __CUDACC__
#define SHOAL_EVERYWHERE __host__ __device__ inline
#else
#define SHOAL_EVERYWHERE [[gnu::always_inline]] inline
#endif

namespace shoal::runtime {

/// Of one query.
class DropoutMask {
public:
  /// It does not depend on the number of queries, which padding changes.
  SHOAL_EVERYWHERE DropoutMask(uint64_t seed, int64_t head, int64_t query, double chance)
      : state(mix(static_cast<uint32_t>(seed + (head * 0x01000193) + query)) ^
              static_cast<uint32_t>(seed >> 32)),
        threshold(static_cast<uint32_t>(chance * 0x1p32)) {}

  SHOAL_EVERYWHERE bool keeps(uint32_t key) const {
    return mix(state + key * 0x9E3779B9U) >= threshold;
  }

private:
  /// The finalizer of MurmurHash3.
  SHOAL_EVERYWHERE static uint32_t mix(uint32_t x) {
    x = (x ^ (x >> 16)) * 0x85EBCA6BU;
    x = (x ^ (x >> 13)) * 0xC2B2AE35U;
    return x ^ (x >> 16);
  }

  uint32_t state, threshold;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_KERNELS_DROPOUT_H
