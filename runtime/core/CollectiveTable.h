// A program's collectives as calls to a back end, for any executor.
#ifndef SHOAL_RUNTIME_CORE_COLLECTIVETABLE_H
#define SHOAL_RUNTIME_CORE_COLLECTIVETABLE_H

#include "shoal/runtime/Collectives.h"

#include <unordered_map>

namespace shoal::runtime {

/// The index of the group along these axes, which is added if it is new.
int64_t groupAlong(Topology &topology, const std::vector<int64_t> &axes);

std::vector<int64_t> allAxes(const Mesh &mesh);
Call broadcastInPlace(int64_t group, int64_t root, std::byte *data, int64_t sizeBytes);

/// Points into the program, which must be valid.
class CollectiveTable {
public:
  /// Adds the groups that the topology lacks.
  CollectiveTable(const Program &program, Topology &topology);

  /// One for each Collective, with no addresses yet. Each rank works on a copy.
  std::vector<Call> calls;
  /// An empty call that ends each step, so that a rank that has skipped a collective is found out
  /// and not waited for.
  Call endOfStep;

  /// The position in `calls` of a Collective, or of the one that a Wait ends.
  size_t indexOf(const Collective &op) const { return indices.at(&op); }
  size_t indexOf(const Wait &op) const { return indices.at(&op); }

private:
  std::unordered_map<const void *, size_t> indices;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_CORE_COLLECTIVETABLE_H
