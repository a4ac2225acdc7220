#include "kernels/cpu/WinogradTransforms.h"

#include <cstring>

namespace shoal::runtime::winograd {
namespace {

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

/// The dense copy of a box.
class Pixels {
public:
  SHOAL_INLINE explicit Pixels(const ChannelBox &box)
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
SHOAL_INLINE void toPoints(VectorUnit unit, const ChannelBox &box, const Tiles &tiles,
                           Points points) {
  Pixels pixels(box);
  loadVectors(unit, box, pixels.data());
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
        std::memcpy(points.data + at * points.pointStride, &values[at / 4][at % 4], sizeof(Vector));
    }
}

template <typename Rule>
SHOAL_INLINE bool fromPoints(VectorUnit unit, const ChannelBox &box, const Tiles &tiles,
                             Points points, bool adds) {
  Pixels pixels(box);
  if (adds)
    loadVectors(unit, box, pixels.data());
  Vector zeroIfFinite{};
  for (int64_t down = 0; down < tiles.rows; ++down)
    for (int64_t across = 0; across < tiles.columns; ++across, points = points.at(1, 0)) {
      std::array<Vectors<4>, 4> values;
#pragma GCC unroll 16
      for (int64_t at = 0; at < pointCount; ++at)
        std::memcpy(&values[at / 4][at % 4], points.data + at * points.pointStride, sizeof(Vector));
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
  storeVectors(unit, box, pixels.data());
  bool isFinite = true;
  for (int64_t channel = 0; channel < box.channels; ++channel)
    isFinite &= zeroIfFinite[channel] == 0;
  return isFinite;
}

SHOAL_INLINE bool run(VectorUnit unit, Transform kind, const ChannelBox &box, const Tiles &tiles,
                      const Points &points) {
  switch (kind) {
  case Transform::FromImage:
    toPoints<FromImage>(unit, box, tiles, points);
    break;
  case Transform::FromGradient:
    toPoints<FromGradient>(unit, box, tiles, points);
    break;
  case Transform::FromFilter:
    toPoints<FromFilter>(unit, box, tiles, points);
    break;
  case Transform::ToImage:
  case Transform::AddToImage:
    return fromPoints<ToImage>(unit, box, tiles, points, kind == Transform::AddToImage);
  case Transform::ToFilter:
    return fromPoints<ToFilter>(unit, box, tiles, points, false);
  }
  return true;
}

} // namespace

bool transform(VectorUnit unit, Transform kind, const ChannelBox &box, const Tiles &tiles,
               const Points &points) {
  return compiledFor(unit,
                     [&]() SHOAL_INLINE_LAMBDA { return run(unit, kind, box, tiles, points); });
}

} // namespace shoal::runtime::winograd
