// The unit of work of the fused pack, unpack and combine kernels. Device code includes this too.
#ifndef SHOAL_RUNTIME_SEGMENT_H
#define SHOAL_RUNTIME_SEGMENT_H

#include <cstdint>

namespace shoal::runtime {

/// [rows, blocks, columns] elements on their way from a source to a target, which are either the
/// same elements or apart. Columns touch; strides and limits count elements.
struct Segment {
  const void *source = nullptr;
  void *target = nullptr;
  int64_t rows = 1, blocks = 1, columns = 0;
  int64_t sourceRowStride = 0, sourceBlockStride = 0;
  int64_t targetRowStride = 0, targetBlockStride = 0;
  /// Elements this far from `source` or farther are not read, and their result is zero.
  int64_t sourceLimit = INT64_MAX;
  /// Elements this far from `target` or farther are not written.
  int64_t targetLimit = INT64_MAX;
  /// How far apart the peers' sources lie, where several are combined.
  int64_t peerStride = 0;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_SEGMENT_H
