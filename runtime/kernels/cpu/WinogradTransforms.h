// Moves tiles of images and filters to and from the 16 points at which Winograd's F(2x2, 3x3)
// multiplies, for a vector of channels at a time.
#ifndef SHOAL_RUNTIME_KERNELS_CPU_WINOGRADTRANSFORMS_H
#define SHOAL_RUNTIME_KERNELS_CPU_WINOGRADTRANSFORMS_H

#include "kernels/cpu/ChannelVectors.h"

namespace shoal::runtime::winograd {

constexpr int64_t pointCount = 16;
/// The most tiles of an image in one call of `transform`. Of filters, `vectorChannels` are.
constexpr int64_t maxTiles = 64;

enum class Transform : uint8_t {
  /// Overlapping 4x4 tiles, two pixels apart.
  FromImage,
  /// 2x2 tiles.
  FromGradient,
  ToImage,
  AddToImage,
  /// 3x3 tiles.
  FromFilter,
  ToFilter
};

/// A box's planes count as one image, each below the one before, in which the first tile's corner
/// is at (top, left). Outside the box, tiles read zeros and write nothing.
struct Tiles {
  int64_t rows = 0, columns = 0, top = 0, left = 0;
};

/// A matrix for each point, with a line for each tile. Lines have room for whole vectors.
struct Points {
  float *data = nullptr;
  int64_t lineStride = 0, pointStride = 0;

  Points at(int64_t line, int64_t channel) const {
    return {data + line * lineStride + channel, lineStride, pointStride};
  }
};

/// Returns whether all that it wrote into the box is finite.
bool transform(VectorUnit unit, Transform kind, const ChannelBox &box, const Tiles &tiles,
               const Points &points);

} // namespace shoal::runtime::winograd

#endif // SHOAL_RUNTIME_KERNELS_CPU_WINOGRADTRANSFORMS_H
