// A box passes through a dense copy with its channels innermost, so any layout gets whole vectors.
// Everything is inlined into one function for each vector unit.
#include "kernels/cpu/WinogradTransforms.h"

#include <algorithm>
#include <cstring>
#include <utility>

#define SHOAL_INLINE [[gnu::always_inline]] inline

namespace shoal::runtime::winograd {
namespace {

using Vector [[gnu::vector_size(vectorChannels * sizeof(float))]] = float;
template <size_t Size>
using Vectors = std::array<Vector, Size>;

// The one-dimensional rules. Those for a filter's gradient are the transposes of the others.
struct FromImage {
  static constexpr int64_t size = 4, step = 2;
  SHOAL_INLINE static Vectors<4> apply(const Vectors<4> &d) {
    return {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[1] - d[3]};
  }
};

struct FromGradient {
  static constexpr int64_t size = 2, step = 2;
  SHOAL_INLINE static Vectors<4> apply(const Vectors<2> &y) {
    return {y[0], y[0] + y[1], y[0] - y[1], -y[1]};
  }
};

struct ToImage {
  static constexpr int64_t size = 2, step = 2;
  SHOAL_INLINE static Vectors<2> apply(const Vectors<4> &m) {
    return {m[0] + (m[1] + m[2]), (m[1] - m[2]) - m[3]};
  }
};

struct FromFilter {
  static constexpr int64_t size = 3, step = 3;
  SHOAL_INLINE static Vectors<4> apply(const Vectors<3> &g) {
    return {g[0], (g[0] + g[2] + g[1]) * 0.5F, (g[0] + g[2] - g[1]) * 0.5F, g[2]};
  }
};

struct ToFilter {
  static constexpr int64_t size = 3, step = 3;
  SHOAL_INLINE static Vectors<3> apply(const Vectors<4> &m) {
    return {m[0] + (m[1] + m[2]) * 0.5F, (m[1] - m[2]) * 0.5F, (m[1] + m[2]) * 0.5F + m[3]};
  }
};

/// Applies a rule down each column, and returns the transpose; twice gives the 2-D transform.
template <typename Rule, size_t Rows, size_t Columns>
SHOAL_INLINE auto applyDown(const std::array<Vectors<Columns>, Rows> &tile) {
  std::array<decltype(Rule::apply({})), Columns> result;
#pragma GCC unroll 4
  for (size_t column = 0; column < Columns; ++column) {
    Vectors<Rows> line;
#pragma GCC unroll 4
    for (size_t row = 0; row < Rows; ++row)
      line[row] = tile[row][column];
    result[column] = Rule::apply(line);
  }
  return result;
}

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
SHOAL_INLINE void moveRun(const Box &box, float *first, int64_t stride, int64_t length,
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
SHOAL_INLINE void moveRuns(const Box &box, Vector *pixels) {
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
SHOAL_INLINE void moveBox(Box box, Vector *pixels) {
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

/// The dense copy of a box.
class Pixels {
public:
  SHOAL_INLINE explicit Pixels(const Box &box)
      : rows(box.extents[0] * box.extents[1]), columns(box.extents[2]) {}

  SHOAL_INLINE Vector *data() { return values.data(); }

  SHOAL_INLINE Vector *find(int64_t row, int64_t column) {
    bool isInside = static_cast<uint64_t>(row) < rows && static_cast<uint64_t>(column) < columns;
    return isInside ? &values[row * columns + column] : nullptr;
  }

private:
  uint64_t rows, columns;
  /// A single row of an image's tiles takes the most.
  Vectors<4 * (2 * maxTiles + 2)> values;
};

template <typename Rule>
SHOAL_INLINE void toPoints(const Box &box, const Tiles &tiles, Points points) {
  Pixels pixels(box);
  moveBox<false>(box, pixels.data());
  for (int64_t down = 0; down < tiles.rows; ++down)
    for (int64_t across = 0; across < tiles.columns; ++across, points = points.at(1, 0)) {
      std::array<Vectors<Rule::size>, Rule::size> tile;
#pragma GCC unroll 16
      for (int64_t at = 0; at < Rule::size * Rule::size; ++at) {
        const Vector *pixel = pixels.find(tiles.top + down * Rule::step + at / Rule::size,
                                          tiles.left + across * Rule::step + at % Rule::size);
        tile[at / Rule::size][at % Rule::size] = pixel ? *pixel : Vector{};
      }
      auto values = applyDown<Rule>(applyDown<Rule>(tile));
#pragma GCC unroll 16
      for (int64_t at = 0; at < pointCount; ++at)
        move<true>(points.data + at * points.pointStride, &values[at / 4][at % 4]);
    }
}

template <typename Rule>
SHOAL_INLINE bool fromPoints(const Box &box, const Tiles &tiles, Points points, bool adds) {
  Pixels pixels(box);
  if (adds)
    moveBox<false>(box, pixels.data());
  Vector zeroIfFinite{};
  for (int64_t down = 0; down < tiles.rows; ++down)
    for (int64_t across = 0; across < tiles.columns; ++across, points = points.at(1, 0)) {
      std::array<Vectors<4>, 4> values;
#pragma GCC unroll 16
      for (int64_t at = 0; at < pointCount; ++at)
        move<false>(points.data + at * points.pointStride, &values[at / 4][at % 4]);
      auto tile = applyDown<Rule>(applyDown<Rule>(values));
#pragma GCC unroll 9
      for (int64_t at = 0; at < Rule::size * Rule::size; ++at)
        if (Vector *pixel = pixels.find(down * Rule::step + at / Rule::size,
                                        across * Rule::step + at % Rule::size)) {
          const Vector &value = tile[at / Rule::size][at % Rule::size];
          *pixel = adds ? *pixel + value : value;
          zeroIfFinite += *pixel * 0.0F;
        }
    }
  moveBox<true>(box, pixels.data());
  bool isFinite = true;
  for (int64_t channel = 0; channel < box.channels; ++channel)
    isFinite &= zeroIfFinite[channel] == 0;
  return isFinite;
}

SHOAL_INLINE bool run(Transform kind, const Box &box, const Tiles &tiles, const Points &points) {
  switch (kind) {
  case Transform::FromImage:
    toPoints<FromImage>(box, tiles, points);
    break;
  case Transform::FromGradient:
    toPoints<FromGradient>(box, tiles, points);
    break;
  case Transform::FromFilter:
    toPoints<FromFilter>(box, tiles, points);
    break;
  case Transform::ToImage:
  case Transform::AddToImage:
    return fromPoints<ToImage>(box, tiles, points, kind == Transform::AddToImage);
  case Transform::ToFilter:
    return fromPoints<ToFilter>(box, tiles, points, false);
  }
  return true;
}

#if defined(__x86_64__)
[[gnu::target("avx2")]] bool runOnAvx2(Transform kind, const Box &box, const Tiles &tiles,
                                       const Points &points) {
  return run(kind, box, tiles, points);
}

[[gnu::target("avx512f")]] bool runOnAvx512(Transform kind, const Box &box, const Tiles &tiles,
                                            const Points &points) {
  return run(kind, box, tiles, points);
}
#endif

} // namespace

bool transform([[maybe_unused]] VectorUnit unit, Transform kind, const Box &box, const Tiles &tiles,
               const Points &points) {
#if defined(__x86_64__)
  if (unit == VectorUnit::Avx512)
    return runOnAvx512(kind, box, tiles, points);
  if (unit == VectorUnit::Avx2)
    return runOnAvx2(kind, box, tiles, points);
#endif
  return run(kind, box, tiles, points);
}

} // namespace shoal::runtime::winograd
