// The quantized formats, for compiled steps and the library alike. Device code includes this too.
#ifndef SHOAL_RUNTIME_CODEFORMAT_H
#define SHOAL_RUNTIME_CODEFORMAT_H

#include <cfloat>
#include <cstdint>

#ifdef __CUDACC__
#define SHOAL_ON_DEVICE_TOO __host__ __device__
#else
#define SHOAL_ON_DEVICE_TOO
#endif

namespace shoal::runtime {

/// Symmetric group quantization, as docs/quantization.md defines it. A group's largest magnitude,
/// its peak, travels in f32. Of two 4-bit codes in a byte, the earlier is the upper.
struct CodeFormat {
  static constexpr int32_t maxGroupSize = 1 << 16;
  /// Bounds levels / peak, so that a group of zeros has codes of zero.
  static constexpr float maxGain = FLT_MAX;
  /// Of the errors that feedback keeps.
  static constexpr int32_t errorBits = 8;
  /// By default, tensors with fewer of either stay exact.
  static constexpr int64_t minElements = 1024, minDimensions = 2;

  /// 4 or 8.
  int32_t bits = 8;
  /// A multiple of 8.
  int32_t groupSize = 256;
  /// What a group's peak is scaled to: at most 2^(bits-1), or 0 for the highest code.
  int32_t levels = 0;

  /// One fewer than two's complement has below zero, so that a positive peak is not clipped.
  SHOAL_ON_DEVICE_TOO constexpr int32_t highestCode() const { return (1 << (bits - 1)) - 1; }
  SHOAL_ON_DEVICE_TOO constexpr float peakCode() const {
    return static_cast<float>(levels ? levels : highestCode());
  }
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_CODEFORMAT_H
