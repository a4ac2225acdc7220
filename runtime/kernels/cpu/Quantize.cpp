// A group passes through a few plain loops while it is in the first-level cache. All of them are
// inlined into one function for each vector unit, and vectorized there.
#include "kernels/cpu/Quantize.h"

#include "kernels/CheckQuantization.h"
#include "kernels/GroupArithmetic.h"
#include "support/Elements.h"

#include <algorithm>
#include <array>

namespace shoal::runtime {
namespace {

using namespace quant;

static_assert(std::endian::native == std::endian::little);

/// Room for one group.
struct Scratch {
  float *values, *errors;
  int8_t *codes;
};

/// `FixedSize` is the group size, or 0 if that is known only when it runs.
template <int FixedSize, typename Half>
class Kernel {
public:
  SHOAL_INLINE Kernel(const Quantization &how, ElementType type, const Scratch &scratch)
      : how(how), type(type), scratch(scratch), codec(how.format) {}

  SHOAL_INLINE void run(const GroupSegment &segment) const {
    int64_t groups = groupsPerPiece(how.format, segment.width), bytes = elementBytes(type);
    for (int64_t index = 0; index < segment.pieces; ++index) {
      Piece piece(how, segment, index);
      for (int64_t at = 0; at < groups; ++at) {
        int count = segment.values ? piece.valueCount(at) : 0;
        int64_t offset = count ? piece.firstValue(at) * bytes : 0;
        if (FixedSize && count == FixedSize)
          prefetch(static_cast<char *>(segment.values) + offset, FixedSize * bytes);
        runGroup(piece.group(at), static_cast<char *>(segment.values) + offset, count);
      }
    }
  }

private:
  SHOAL_INLINE int size() const { return FixedSize ? FixedSize : how.format.groupSize; }

  /// Memory would otherwise idle during a group's later passes. `bytes` is one group's.
  SHOAL_INLINE static void prefetch(const void *group, int64_t bytes) {
    constexpr int64_t groupsAhead = 4, lineBytes = 64;
    for (int64_t at = 0; FixedSize && at < bytes; at += lineBytes)
      __builtin_prefetch(reinterpret_cast<const void *>(reinterpret_cast<uintptr_t>(group) +
                                                        groupsAhead * bytes + at));
  }

  SHOAL_INLINE void runGroup(int64_t group, void *plain, int count) const {
    const float *values = scratch.values;
    if (how.source.codes)
      sumPeers(group);
    else
      values = load(plain, count);
    if (!how.target.codes)
      store(plain, count);
    else if (how.errors.codes)
      sendWithFeedback(values, group);
    else
      send(values, group);
  }

  template <typename From, typename To>
  SHOAL_INLINE void convert(const From *__restrict from, To *__restrict to, int count) const {
    if (FixedSize && count == FixedSize) {
      for (int i = 0; i < FixedSize; ++i)
        to[i] = static_cast<To>(from[i]);
      return;
    }
    for (int i = 0; i < count; ++i)
      to[i] = static_cast<To>(from[i]);
  }

  SHOAL_INLINE const float *load(const void *plain, int count) const {
    if (type == ElementType::BF16)
      convert(static_cast<const BFloat16 *>(plain), scratch.values, count);
    else if (type == ElementType::F16)
      convert(static_cast<const Half *>(plain), scratch.values, count);
    else if (count == size())
      return static_cast<const float *>(plain);
    else
      std::copy_n(static_cast<const float *>(plain), count, scratch.values);
    std::fill(scratch.values + count, scratch.values + size(), 0.F);
    return scratch.values;
  }

  SHOAL_INLINE void store(void *plain, int count) const {
    if (how.divisor > 1)
      divide(scratch.values, static_cast<float>(how.divisor));
    if (type == ElementType::BF16)
      convert(scratch.values, static_cast<BFloat16 *>(plain), count);
    else if (type == ElementType::F16)
      convert(scratch.values, static_cast<Half *>(plain), count);
    else
      convert(scratch.values, static_cast<float *>(plain), count);
  }

  SHOAL_INLINE void divide(float *__restrict values, float divisor) const {
    // The inverse of a power of two is exact.
    if (std::has_single_bit(static_cast<uint64_t>(how.divisor))) {
      for (int i = 0; i < size(); ++i)
        values[i] *= 1 / divisor;
      return;
    }
    for (int i = 0; i < size(); ++i)
      values[i] /= divisor;
  }

  SHOAL_INLINE void pack(const int8_t *__restrict codes, uint8_t *__restrict bytes) const {
    for (int64_t i = 0; i < size() / 2; ++i) {
      uint16_t pair;
      std::memcpy(&pair, codes + 2 * i, sizeof(pair));
      bytes[i] = packPair(pair);
    }
  }

  SHOAL_INLINE void unpack(const uint8_t *__restrict bytes, int8_t *__restrict codes) const {
    for (int64_t i = 0; i < size() / 2; ++i) {
      uint16_t pair = unpackPair(bytes[i]);
      std::memcpy(codes + 2 * i, &pair, sizeof(pair));
    }
  }

  template <bool Adds>
  SHOAL_INLINE void decode(Codec with, const int8_t *__restrict codes, float peak,
                           float *__restrict values) const {
    for (int i = 0; i < size(); ++i)
      values[i] = Adds ? values[i] + with.decode(codes[i], peak) : with.decode(codes[i], peak);
  }

  SHOAL_INLINE void sumPeers(int64_t group) const {
    for (int64_t peer = 0; peer < how.peers; ++peer, group += how.peerStride) {
      const uint8_t *bytes = how.source.codes + group * groupBytes(how.format);
      const auto *codes = reinterpret_cast<const int8_t *>(bytes);
      prefetch(bytes, groupBytes(how.format));
      if (how.format.bits == 4) {
        unpack(bytes, scratch.codes);
        codes = scratch.codes;
      }
      if (peer == 0)
        decode<false>(codec, codes, how.source.peaks[group], scratch.values);
      else
        decode<true>(codec, codes, how.source.peaks[group], scratch.values);
    }
  }

  /// Returns the peak.
  SHOAL_INLINE float encode(Codec with, const float *__restrict values,
                            int8_t *__restrict codes) const {
    uint32_t largest = 0;
    for (int i = 0; i < size(); ++i)
      largest = larger(largest, magnitudeOf(values[i]));
    float peak = peakOf(largest);
    Encoder encoder = with.encoder(peak);
    for (int i = 0; i < size(); ++i)
      codes[i] = static_cast<int8_t>(encoder(values[i]));
    return peak;
  }

  /// Returns the codes, one to a byte.
  SHOAL_INLINE const int8_t *send(const float *values, int64_t group) const {
    uint8_t *bytes = how.target.codes + group * groupBytes(how.format);
    int8_t *codes = how.format.bits == 4 ? scratch.codes : reinterpret_cast<int8_t *>(bytes);
    how.target.peaks[group] = encode(codec, values, codes);
    if (how.format.bits == 4)
      pack(codes, bytes);
    return codes;
  }

  SHOAL_INLINE void add(const float *__restrict errors, float *__restrict values) const {
    for (int i = 0; i < size(); ++i)
      values[i] += errors[i];
  }

  SHOAL_INLINE void update(const float *__restrict values, const int8_t *__restrict codes,
                           float peak, float *__restrict errors) const {
    for (int i = 0; i < size(); ++i)
      errors[i] = nextError(errors[i], values[i], codec.decode(codes[i], peak), how.decay);
  }

  SHOAL_INLINE void sendWithFeedback(const float *values, int64_t group) const {
    auto *errorCodes = reinterpret_cast<int8_t *>(how.errors.codes) + group * size();
    prefetch(errorCodes, size());
    if (float peak = errorPeakOf(how, group); peak > 0)
      decode<false>(Codec(CodeFormat{CodeFormat::errorBits}), errorCodes, peak, scratch.errors);
    else
      std::fill_n(scratch.errors, size(), 0.F);
    if (values != scratch.values)
      convert(values, scratch.values, size());
    add(scratch.errors, scratch.values);
    const int8_t *codes = send(scratch.values, group);
    update(scratch.values, codes, how.target.peaks[group], scratch.errors);
    how.errors.peaks[group] =
        encode(Codec(CodeFormat{CodeFormat::errorBits}), scratch.errors, errorCodes);
  }

  // Copies, which no store through a byte pointer can be thought to change.
  Quantization how;
  ElementType type;
  Scratch scratch;
  Codec codec;
};

template <typename Half>
SHOAL_INLINE void runSegment(const Quantization &how, ElementType type, const Scratch &scratch,
                             const GroupSegment &segment) {
  constexpr int usualSize = CodeFormat().groupSize;
  if (how.format.groupSize == usualSize)
    Kernel<usualSize, Half>(how, type, scratch).run(segment);
  else
    Kernel<0, Half>(how, type, scratch).run(segment);
}

// GCC does not vectorize conversions of _Float16.
#if defined(__x86_64__) && defined(__clang__)
using FastHalf = _Float16;
#else
using FastHalf = Float16;
#endif

void runOn(VectorUnit unit, const Quantization &how, ElementType type, const Scratch &scratch,
           const GroupSegment &segment) {
  if (unit == VectorUnit::Baseline)
    Kernel<0, Float16>(how, type, scratch).run(segment);
  else
    compiledFor(unit,
                [&]() SHOAL_INLINE_LAMBDA { runSegment<FastHalf>(how, type, scratch, segment); });
}

} // namespace

Status quantizeOnCpu(const Quantization &how, ElementType type,
                     std::span<const GroupSegment> segments, VectorUnit unit) {
  assert(unit <= bestVectorUnit());
  SHOAL_TRY(checkQuantization(how, type, segments));
  struct alignas(64) Line {
    float values[16];
  };
  int64_t lines = ceilDiv(how.format.groupSize, 16);
  std::vector<Line> room(3 * lines);
  Scratch scratch{reinterpret_cast<float *>(room.data()), reinterpret_cast<float *>(&room[lines]),
                  reinterpret_cast<int8_t *>(&room[2 * lines])};
  for (const GroupSegment &segment : segments)
    runOn(unit, how, type, scratch, segment);
  return {};
}

} // namespace shoal::runtime
