// The arithmetic and addressing that the CPU's and the GPU's quantizing kernels share. They agree
// code for code only if the compiler fuses no multiplication with an addition.
#ifndef SHOAL_RUNTIME_KERNELS_GROUPARITHMETIC_H
#define SHOAL_RUNTIME_KERNELS_GROUPARITHMETIC_H

#include "shoal/runtime/Quantization.h"

#include <cstring>

#ifdef __CUDACC__
#define SHOAL_INLINE __host__ __device__ __forceinline__
#else
#include "support/VectorUnit.h"
#endif

namespace shoal::runtime::quant {

constexpr uint32_t infinityBits = 0x7f800000U, nanBits = 0x7fc00000U;

template <typename To, typename From>
SHOAL_INLINE To sameBits(From from) {
  To to;
  memcpy(&to, &from, sizeof(to));
  return to;
}

template <typename T>
SHOAL_INLINE T larger(T a, T b) {
  return a > b ? a : b;
}

template <typename T>
SHOAL_INLINE T smaller(T a, T b) {
  return a < b ? a : b;
}

/// Ordered as magnitudes are, with NaN above infinity.
SHOAL_INLINE uint32_t magnitudeOf(float value) { return sameBits<uint32_t>(value) & 0x7fffffffU; }
SHOAL_INLINE bool isFinite(float value) { return magnitudeOf(value) < infinityBits; }

/// Processors differ in which NaN they make, so only one travels.
SHOAL_INLINE float peakOf(uint32_t largestMagnitude) {
  return sameBits<float>(largestMagnitude > infinityBits ? nanBits : largestMagnitude);
}

/// What turns one group's values into codes.
struct Encoder {
  float gain;
  int32_t lowest, highest;

  SHOAL_INLINE int32_t operator()(float value) const {
    // Next to 1.5 * 2^23 a float's last place is worth 1, so the addition rounds, ties to even.
    constexpr float rounder = 0x1.8p23F;
    auto code = static_cast<int32_t>(sameBits<uint32_t>(value * gain + rounder) -
                                     sameBits<uint32_t>(rounder));
    return smaller(larger(code, lowest), highest);
  }
};

class Codec {
public:
  SHOAL_INLINE explicit Codec(const CodeFormat &format)
      : highest(format.highestCode()), levels(format.peakCode()), step(1 / levels) {}

  /// If the peak is not finite, each scaled value is 0 or NaN, and so each code is 0.
  SHOAL_INLINE Encoder encoder(float peak) const {
    return isFinite(peak)
               ? Encoder{smaller(levels / peak, CodeFormat::maxGain), -highest - 1, highest}
               : Encoder{0, 0, 0};
  }

  SHOAL_INLINE float decode(int32_t code, float peak) const {
    return (static_cast<float>(code) * step) * peak;
  }

private:
  int32_t highest;
  float levels, step;
};

/// A peak of 0 means that the group's codes need not be read. Rescaling may have made one overflow.
SHOAL_INLINE float errorPeakOf(const Quantization &how, int64_t group) {
  return how.errorsAreNew || !isFinite(how.errors.peaks[group]) ? 0 : how.errors.peaks[group];
}

SHOAL_INLINE float nextError(float error, float wanted, float sent, float decay) {
  float next = decay * error + (1 - decay) * (wanted - sent);
  return isFinite(next) ? next : error;
}

/// `pair` is two 8-bit codes as a little-endian machine loads them.
SHOAL_INLINE uint8_t packPair(uint16_t pair) {
  return static_cast<uint8_t>((pair << 4) | ((pair >> 8) & 0xf));
}

SHOAL_INLINE uint16_t unpackPair(uint8_t byte) {
  auto nibbles = static_cast<uint16_t>(((byte >> 4) | (byte << 8)) & 0x0f0f);
  // Spreads each sign bit over the nibble above it.
  return static_cast<uint16_t>(nibbles | ((nibbles & 0x0808) * 0x1e));
}

SHOAL_INLINE int64_t groupBytes(const CodeFormat &format) {
  return format.groupSize / 8 * format.bits;
}

SHOAL_INLINE int64_t groupsPerPiece(const CodeFormat &format, int64_t width) {
  return (width + format.groupSize - 1) / format.groupSize;
}

/// The groups of one piece of a segment.
class Piece {
public:
  SHOAL_INLINE Piece(const Quantization &how, const GroupSegment &segment, int64_t index)
      : groupSize(how.format.groupSize), start(index * segment.width),
        end(smaller(start + segment.width, segment.elements)) {
    int64_t place =
        index % how.hostRanks * (segment.pieces / how.hostRanks) + index / how.hostRanks;
    firstGroup = segment.firstGroup + place * how.pieceStride;
  }

  SHOAL_INLINE int64_t group(int64_t at) const { return firstGroup + at; }
  SHOAL_INLINE int64_t firstValue(int64_t at) const { return start + at * groupSize; }
  /// The rest of the group is padding.
  SHOAL_INLINE int32_t valueCount(int64_t at) const {
    return static_cast<int32_t>(smaller(larger<int64_t>(end - firstValue(at), 0), groupSize));
  }

private:
  int64_t groupSize, start, end, firstGroup;
};

} // namespace shoal::runtime::quant

#endif // SHOAL_RUNTIME_KERNELS_GROUPARITHMETIC_H
