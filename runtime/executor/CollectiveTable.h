// A program's collectives as calls to a back end, for any executor.
#ifndef SHOAL_RUNTIME_EXECUTOR_COLLECTIVETABLE_H
#define SHOAL_RUNTIME_EXECUTOR_COLLECTIVETABLE_H

#include "shoal/runtime/Collectives.h"

#include <unordered_map>

namespace shoal::runtime {

/// Points into the program, which must be valid.
class CollectiveTable {
public:
  CollectiveTable(const Program &program, double timeoutSeconds);

  Topology topology;
  /// One for each Collective, with no addresses yet. Each rank works on a copy.
  std::vector<Call> calls;
  /// An empty call that ends each step, so that a rank that has skipped a collective is found out
  /// and not waited for.
  Call endOfStep;

  /// The position in `calls` of a Collective, or of the one that a Wait ends.
  size_t indexOf(const Collective &op) const { return indices.at(&op); }
  size_t indexOf(const Wait &op) const { return indices.at(&op); }

private:
  int64_t groupAlong(const std::vector<int64_t> &axes);

  std::unordered_map<const void *, size_t> indices;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_EXECUTOR_COLLECTIVETABLE_H
