// What a step costs, worked out from the program alone: no code or tensor is needed.
#ifndef SHOAL_RUNTIME_PLAN_H
#define SHOAL_RUNTIME_PLAN_H

#include "shoal/runtime/Program.h"

namespace shoal::runtime {

/// The collectives of one kind and size.
struct PlannedCollective {
  CollectiveKind kind = CollectiveKind::AllReduce;
  /// The size of the whole buffers; a bucket is one collective.
  int64_t bytes = 0;
  /// Runs per step.
  int64_t count = 0;
};

/// Figures are per rank and step, and include padding and trip counts. The body of a While counts
/// once, and a Case as its costliest branch. Collectives in a group of one rank are only copies,
/// and do not count.
struct Plan {
  int64_t ranks = 1;
  /// In the order of their first run.
  std::vector<PlannedCollective> collectives;
  /// As a ring would send them.
  int64_t sentBytes = 0;
  /// The same for each mesh axis, if a collective over several went along the last first.
  std::vector<int64_t> sentBytesByAxis;
  /// 2MNK over contractions and convolutions.
  int64_t matmulFlops = 0;
  /// The arena, which holds the libraries' workspaces, the constants and the packing buffer.
  int64_t peakBytes = 0;
  /// Distinct kernels.
  int64_t kernels = 0;
  int64_t launches = 0, libraryCalls = 0;
  /// What generated kernels and copies read and write.
  int64_t kernelBytes = 0;
};

Plan computePlan(const Program &program);

/// The buffer in which a GPU rank packs and combines what its collectives send.
int64_t packingBytesOf(const Program &program);
/// What the busiest rank of a ring sends.
int64_t sentBytesOf(const Collective &op, const std::vector<MeshAxis> &mesh);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_PLAN_H
