#include "kernels/cpu/ChannelVectors.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace shoal::runtime {
namespace {

SHOAL_INLINE void transpose(Vectors<vectorChannels> &square) {
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    Vectors<vectorChannels> before = square;
#pragma GCC unroll 8
    for (size_t at = 0; at < 8; ++at) {
      square[2 * at] = __builtin_shufflevector(before[at], before[at + 8], 0, 16, 1, 17, 2, 18, 3,
                                               19, 4, 20, 5, 21, 6, 22, 7, 23);
      square[2 * at + 1] = __builtin_shufflevector(before[at], before[at + 8], 8, 24, 9, 25, 10, 26,
                                                   11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    }
  }
}

template <bool Stores>
SHOAL_INLINE void move(float *operand, void *copy, size_t bytes = sizeof(Vector)) {
  std::memcpy(Stores ? operand : copy, Stores ? copy : operand, bytes);
}

template <bool Stores>
SHOAL_INLINE void moveSquare(float *first, int64_t channelStride, Vector *pixels) {
  Vectors<vectorChannels> square;
#pragma GCC unroll 16
  for (int64_t at = 0; at < vectorChannels; ++at)
    std::memcpy(&square[at], Stores ? static_cast<void *>(pixels + at) : first + at * channelStride,
                sizeof(Vector));
  transpose(square);
#pragma GCC unroll 16
  for (int64_t at = 0; at < vectorChannels; ++at)
    std::memcpy(Stores ? static_cast<void *>(first + at * channelStride) : pixels + at, &square[at],
                sizeof(Vector));
}

template <bool Stores>
SHOAL_INLINE void moveRun(const ChannelBox &box, float *first, int64_t stride, int64_t length,
                          Vector *pixels) {
  bool isWhole = box.channels == vectorChannels;
  if (isWhole && box.channelStride == 1) {
    for (int64_t at = 0; at < length; ++at)
      move<Stores>(first + at * stride, pixels + at);
  } else if (isWhole && stride == 1 && length >= vectorChannels) {
    for (int64_t next = 0; next < length; next += vectorChannels) {
      int64_t at = std::min(next, length - vectorChannels);
      moveSquare<Stores>(first + at, box.channelStride, pixels + at);
    }
  } else {
    for (int64_t at = 0; at < length; ++at) {
      if (!Stores)
        pixels[at] = Vector{};
      for (int64_t channel = 0; channel < box.channels; ++channel)
        move<Stores>(first + at * stride + channel * box.channelStride,
                     reinterpret_cast<float *>(pixels + at) + channel, sizeof(float));
    }
  }
}

template <bool Stores>
SHOAL_INLINE void moveRuns(const ChannelBox &box, Vector *pixels) {
  auto [planes, rows, length] = box.extents;
  auto [planeStride, rowStride, stride] = box.strides;
  if (rows == 1 || rowStride == length * stride) {
    length *= std::exchange(rows, 1);
    if (planeStride == length * stride)
      length *= std::exchange(planes, 1);
  }
  for (int64_t plane = 0; plane < planes; ++plane)
    for (int64_t row = 0; row < rows; ++row, pixels += length)
      moveRun<Stores>(box, box.data + plane * planeStride + row * rowStride, stride, length,
                      pixels);
}

SHOAL_INLINE void swapPlanesWithChannels(Vector *pixels, int64_t planeSize) {
  for (int64_t pixel = 0; pixel < planeSize; ++pixel) {
    Vectors<vectorChannels> square;
#pragma GCC unroll 16
    for (int64_t at = 0; at < vectorChannels; ++at)
      square[at] = pixels[at * planeSize + pixel];
    transpose(square);
#pragma GCC unroll 16
    for (int64_t at = 0; at < vectorChannels; ++at)
      pixels[at * planeSize + pixel] = square[at];
  }
}

/// Vectors move fastest where channels are neighbours, or else as long runs of pixels. In some
/// layouts of a filter, that holds only if its planes are taken for its channels.
template <bool Stores>
SHOAL_INLINE void moveBox(ChannelBox box, Vector *pixels) {
  bool swaps = box.extents[0] == vectorChannels && box.channels == vectorChannels &&
               box.channelStride != 1 &&
               (box.strides[0] == 1 || box.strides[0] > box.channelStride);
  if (swaps)
    std::swap(box.strides[0], box.channelStride);
  if (swaps && Stores)
    swapPlanesWithChannels(pixels, box.extents[1] * box.extents[2]);
  moveRuns<Stores>(box, pixels);
  if (swaps && !Stores)
    swapPlanesWithChannels(pixels, box.extents[1] * box.extents[2]);
}

} // namespace

void loadVectors(VectorUnit unit, const ChannelBox &box, Vector *pixels) {
  compiledFor(unit, [&]() SHOAL_INLINE_LAMBDA { moveBox<false>(box, pixels); });
}

void storeVectors(VectorUnit unit, const ChannelBox &box, Vector *pixels) {
  compiledFor(unit, [&]() SHOAL_INLINE_LAMBDA { moveBox<true>(box, pixels); });
}

} // namespace shoal::runtime
