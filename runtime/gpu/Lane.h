// One GPU rank's stream, and all that the programs which run on it share.
#ifndef SHOAL_RUNTIME_GPU_LANE_H
#define SHOAL_RUNTIME_GPU_LANE_H

#include "gpu/Libraries.h"
#include "gpu/Link.h"
#include "shoal/runtime/Team.h"

namespace shoal::runtime::cuda {

/// The rank's device must be current in every call.
struct Lane {
  static Result<std::unique_ptr<Lane>> create();

  /// Waits for the stream: through the link, which notices a lost peer, unless that is closed.
  Status await() const;
  /// Host memory has been read or written when it returns.
  Status copy(const Piece &source, const Piece &target) const;

  const BuiltInKernels &kernels;
  Stream stream;
  Libraries libraries;
  /// For values that the host needs.
  PinnedMemory fetched;
  /// For streams that are to follow this one, and for a caller's stream that this one is to follow.
  Event reached, awaited;
  /// Mark the last two stretches of instructions, and the last two steps.
  std::array<Event, 2> milestones, stepEnds;
  Link *link = nullptr;
};

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_LANE_H
