// Copies parts of images and filters, in any layout, to and from one vector of channels a pixel.
#ifndef SHOAL_RUNTIME_KERNELS_CPU_CHANNELVECTORS_H
#define SHOAL_RUNTIME_KERNELS_CPU_CHANNELVECTORS_H

#include "support/VectorUnit.h"

#include <array>

namespace shoal::runtime {

constexpr int64_t vectorChannels = 16;

using Vector [[gnu::vector_size(vectorChannels * sizeof(float))]] = float;
template <size_t Size>
using Vectors = std::array<Vector, Size>;

/// At most `vectorChannels` channels of a part of an operand. Strides are in elements.
struct ChannelBox {
  float *data = nullptr;
  int64_t channels = 0, channelStride = 0;
  /// Planes, rows and columns.
  std::array<int64_t, 3> extents{}, strides{};
};

/// `pixels` are dense, and have zeros for the channels that the box lacks.
void loadVectors(VectorUnit unit, const ChannelBox &box, Vector *pixels);
/// May spoil `pixels`.
void storeVectors(VectorUnit unit, const ChannelBox &box, Vector *pixels);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_KERNELS_CPU_CHANNELVECTORS_H
