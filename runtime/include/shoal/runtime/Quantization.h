// The unit of work of the quantizing kernels. Device code includes this too.
#ifndef SHOAL_RUNTIME_QUANTIZATION_H
#define SHOAL_RUNTIME_QUANTIZATION_H

#include "shoal/runtime/CodeFormat.h"

namespace shoal::runtime {

/// Groups that lie end to end: their codes, aligned to 8 bytes, and one peak for each.
struct CodedGroups {
  uint8_t *codes = nullptr;
  float *peaks = nullptr;
};

/// target = sum of the peers' sources / divisor. A side that is null stands for the segments' plain
/// values, so this encodes, decodes, or does both in one pass. A group has the same index in
/// `source`, `target` and `errors`, which lie apart.
struct Quantization {
  CodeFormat format;
  CodedGroups source, target;
  /// For a coded source: how many are added, in order, and how many groups apart they lie.
  int64_t peers = 1, peerStride = 0;
  /// For a plain target.
  int64_t divisor = 1;

  /// How many groups apart a segment's pieces lie.
  int64_t pieceStride = 0;
  /// The swizzle: of n pieces, piece p takes the place (p % h) * (n / h) + p / h.
  int64_t hostRanks = 1;

  /// For a coded target: 8-bit groups that are added before encoding and then updated, or null.
  CodedGroups errors;
  float decay = 0;
  /// The errors hold anything, and count as zero.
  bool errorsAreNew = false;
};

/// A tensor cut into `pieces` of `width` elements, each of which is padded to whole groups.
struct GroupSegment {
  /// Null if both sides are coded.
  void *values = nullptr;
  /// Values from here on are read as zeros, and are not written.
  int64_t elements = 0;
  int64_t pieces = 1, width = 0;
  /// The index of the first piece's first group.
  int64_t firstGroup = 0;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_QUANTIZATION_H
