// Collectives over many tensors at once, on any back end.
#ifndef SHOAL_RUNTIME_COALESCED_H
#define SHOAL_RUNTIME_COALESCED_H

#include "shoal/runtime/Collectives.h"
#include "shoal/runtime/DeviceTensor.h"

namespace shoal::runtime {

/// One rank in one of the topology's groups. Its tensors all lie on one device, whose memory the
/// collectives work on.
struct GroupMember {
  Collectives &collectives;
  const Topology &topology;
  int64_t rank = 0;
  int64_t group = 0;
};

struct CoalescedOptions {
  Reduction reduction = Reduction::Avg;
  /// Multiplies floats before they are sent.
  double scale = 1;
  /// F16 or BF16, to send F32 tensors at half the size; they come back as F32.
  std::optional<ElementType> wireType;
};

// Each call is one blocking collective, which all ranks make with the same shapes and types. It
// leaves its inputs alone, and returns views into one new buffer for each type.
//
// Among n ranks, a tensor of s elements is flattened and has the width c = ceil(s / n). The share
// of member r is its elements [min(rc, s), min(rc + c, s)): short or empty on the last members.

/// Returns this member's share of each tensor, reduced over the group.
Result<std::vector<DeviceTensor>> reduceScatterCoalesced(const GroupMember &member,
                                                         std::span<const DeviceTensor> tensors,
                                                         const CoalescedOptions &options = {});

/// Joins the members' shares into whole tensors of these shapes.
Result<std::vector<DeviceTensor>> allGatherCoalesced(const GroupMember &member,
                                                     std::span<const DeviceTensor> shares,
                                                     std::span<const Shape> shapes);

Result<std::vector<DeviceTensor>> allReduceCoalesced(const GroupMember &member,
                                                     std::span<const DeviceTensor> tensors,
                                                     const CoalescedOptions &options = {});

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_COALESCED_H
