// The quantizing kernels. Like Kernels.cu, this file holds no host code, and tests compile it once
// more for the host.
#include "gpu/kernels/QuantizeParameters.h"
#include "kernels/GroupArithmetic.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace shoal::runtime::quant {

using cuda::warpLanes;
using F32 = float;
using BF16 = __nv_bfloat16;
using F16 = __half;

constexpr int chunkSize = 8, warpElements = chunkSize * warpLanes;

/// What a thread moves at once.
template <typename T, int Count = chunkSize>
struct alignas(sizeof(T) * Count < 16 ? sizeof(T) * Count : 16) Chunk {
  T at[Count];
};

__device__ inline Chunk<int8_t> loadCodes(const uint8_t *codes, int64_t element, int bits) {
  if (bits == 8)
    return *reinterpret_cast<const Chunk<int8_t> *>(codes + element);
  auto bytes = *reinterpret_cast<const Chunk<uint8_t, chunkSize / 2> *>(codes + element / 2);
  Chunk<uint16_t, chunkSize / 2> pairs;
  for (int i = 0; i < chunkSize / 2; ++i)
    pairs.at[i] = unpackPair(bytes.at[i]);
  return sameBits<Chunk<int8_t>>(pairs);
}

__device__ inline void storeCodes(uint8_t *codes, int64_t element, int bits, const Encoder &encoder,
                                  const Chunk<float> &values) {
  Chunk<int8_t> chunk;
  for (int i = 0; i < chunkSize; ++i)
    chunk.at[i] = static_cast<int8_t>(encoder(values.at[i]));
  if (bits == 8) {
    *reinterpret_cast<Chunk<int8_t> *>(codes + element) = chunk;
    return;
  }
  auto pairs = sameBits<Chunk<uint16_t, chunkSize / 2>>(chunk);
  Chunk<uint8_t, chunkSize / 2> bytes;
  for (int i = 0; i < chunkSize / 2; ++i)
    bytes.at[i] = packPair(pairs.at[i]);
  *reinterpret_cast<Chunk<uint8_t, chunkSize / 2> *>(codes + element / 2) = bytes;
}

__device__ inline uint32_t largestOf(uint32_t largest, const Chunk<float> &values) {
  for (float value : values.at)
    largest = larger(largest, magnitudeOf(value));
  return largest;
}

__device__ inline float peakOfWarp(uint32_t largest) {
  for (int distance = warpLanes / 2; distance > 0; distance /= 2)
    largest = larger(largest, __shfl_xor_sync(0xffffffffU, largest, distance));
  return peakOf(largest);
}

/// One thread's part in a group: every 32nd chunk. The first stays in registers, so a group of up
/// to 256 elements is read once; further chunks are read again in each pass.
template <typename T>
class GroupThread {
public:
  __device__ GroupThread(const Quantization &how, int64_t group, T *plain, int count)
      : how(how), codec(how.format), group(group), plain(plain), count(count),
        size(how.format.groupSize), first(static_cast<int>(threadIdx.x) % warpLanes * chunkSize),
        errorPeak(how.errors.codes ? errorPeakOf(how, group) : 0) {}

  __device__ void decode() const {
    for (int offset = first; offset < count; offset += warpElements) {
      Chunk<float> sums = sumPeers(offset);
      Chunk<T> values;
      for (int i = 0; i < chunkSize; ++i)
        values.at[i] = static_cast<T>(
            how.divisor == 1 ? sums.at[i] : sums.at[i] / static_cast<float>(how.divisor));
      if (isWhole(offset)) {
        *reinterpret_cast<Chunk<T> *>(plain + offset) = values;
        continue;
      }
      for (int i = 0; i < chunkSize; ++i)
        if (offset + i < count)
          plain[offset + i] = values.at[i];
    }
  }

  __device__ void encode() const {
    Input kept = first < size ? read(first) : Input{};
    uint32_t largest = 0;
    forEachChunk(kept,
                 [&](int, const Input &input) { largest = largestOf(largest, input.values); });
    float peak = peakOfWarp(largest);
    Encoder encoder = codec.encoder(peak);
    forEachChunk(kept, [&](int offset, const Input &input) {
      storeCodes(how.target.codes, group * size + offset, how.format.bits, encoder, input.values);
    });
    if (first == 0)
      how.target.peaks[group] = peak;
    if (how.errors.codes)
      updateErrors(kept, encoder, peak);
  }

private:
  /// The values include the errors.
  struct Input {
    Chunk<float> values, errors;
  };

  template <typename Visitor>
  __device__ void forEachChunk(const Input &kept, const Visitor &visit) const {
    if (first < size)
      visit(first, kept);
#pragma unroll 1
    for (int offset = first + warpElements; offset < size; offset += warpElements)
      visit(offset, read(offset));
  }

  __device__ bool isWhole(int offset) const {
    return offset + chunkSize <= count &&
           reinterpret_cast<uintptr_t>(plain) % alignof(Chunk<T>) == 0;
  }

  __device__ Chunk<float> load(int offset) const {
    Chunk<float> values;
    if (isWhole(offset)) {
      auto chunk = *reinterpret_cast<const Chunk<T> *>(plain + offset);
      for (int i = 0; i < chunkSize; ++i)
        values.at[i] = static_cast<float>(chunk.at[i]);
      return values;
    }
    for (int i = 0; i < chunkSize; ++i)
      values.at[i] = offset + i < count ? static_cast<float>(plain[offset + i]) : 0;
    return values;
  }

  __device__ Chunk<float> sumPeers(int offset) const {
    Chunk<float> sums{};
    for (int64_t peer = 0, from = group; peer < how.peers; ++peer, from += how.peerStride) {
      Chunk<int8_t> codes = loadCodes(how.source.codes, from * size + offset, how.format.bits);
      float peak = how.source.peaks[from];
      for (int i = 0; i < chunkSize; ++i) {
        float value = codec.decode(codes.at[i], peak);
        sums.at[i] = peer == 0 ? value : sums.at[i] + value;
      }
    }
    return sums;
  }

  __device__ Input read(int offset) const {
    Input input{how.source.codes ? sumPeers(offset) : load(offset), {}};
    if (errorPeak > 0) {
      Chunk<int8_t> codes =
          loadCodes(how.errors.codes, group * size + offset, CodeFormat::errorBits);
      for (int i = 0; i < chunkSize; ++i) {
        input.errors.at[i] =
            Codec(CodeFormat{CodeFormat::errorBits}).decode(codes.at[i], errorPeak);
        input.values.at[i] += input.errors.at[i];
      }
    }
    return input;
  }

  __device__ void updateErrors(const Input &kept, const Encoder &encoder, float peak) const {
    auto nextErrors = [&](const Input &input) {
      Chunk<float> errors;
      for (int i = 0; i < chunkSize; ++i)
        errors.at[i] = nextError(input.errors.at[i], input.values.at[i],
                                 codec.decode(encoder(input.values.at[i]), peak), how.decay);
      return errors;
    };
    uint32_t largest = 0;
    forEachChunk(kept,
                 [&](int, const Input &input) { largest = largestOf(largest, nextErrors(input)); });
    // Each thread's magnitude depends on the old peak, so after this all have read it.
    float nextPeak = peakOfWarp(largest);
    Encoder errorEncoder = Codec(CodeFormat{CodeFormat::errorBits}).encoder(nextPeak);
    forEachChunk(kept, [&](int offset, const Input &input) {
      storeCodes(how.errors.codes, group * size + offset, CodeFormat::errorBits, errorEncoder,
                 nextErrors(input));
    });
    if (first == 0)
      how.errors.peaks[group] = nextPeak;
  }

  const Quantization &how;
  Codec codec;
  int64_t group;
  T *plain;
  int count, size, first;
  float errorPeak;
};

template <typename T>
__device__ void quantize(const cuda::QuantizeParameters &table) {
  int index = 0;
  for (int step = cuda::QuantizeParameters::capacity / 2; step > 0; step /= 2)
    if (index + step < table.count && table.firstBlocks[index + step] <= blockIdx.x)
      index += step;
  const GroupSegment &segment = table.segments[index];
  int64_t warp = int64_t{blockIdx.x - table.firstBlocks[index]} * cuda::groupsPerBlock +
                 threadIdx.x / warpLanes;
  int64_t groups = groupsPerPiece(table.how.format, segment.width);
  if (warp >= segment.pieces * groups)
    return;
  Piece piece(table.how, segment, warp / groups);
  int64_t at = warp % groups;
  int count = segment.values ? piece.valueCount(at) : 0;
  GroupThread<T> thread(table.how, piece.group(at),
                        count ? static_cast<T *>(segment.values) + piece.firstValue(at) : nullptr,
                        count);
  if (table.how.target.codes)
    thread.encode();
  else
    thread.decode();
}

#define SHOAL_DEFINE_QUANTIZE(Type)                                                                \
  extern "C" __global__ void __launch_bounds__(cuda::blockThreads, 3)                              \
      shoalQuantize##Type(const __grid_constant__ cuda::QuantizeParameters table) {                \
    quantize<Type>(table);                                                                         \
  }
SHOAL_QUANTIZE_TYPES(SHOAL_DEFINE_QUANTIZE)

} // namespace shoal::runtime::quant
