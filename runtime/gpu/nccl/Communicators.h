// One rank's NCCL communicators: one for each set of mesh axes that collectives run along.
#ifndef SHOAL_RUNTIME_GPU_NCCL_COMMUNICATORS_H
#define SHOAL_RUNTIME_GPU_NCCL_COMMUNICATORS_H

#include "core/NcclRoute.h"
#include "gpu/Link.h"

struct ncclComm;

namespace shoal::runtime::cuda {

/// They do not block, since only then may they be aborted; this class does the waiting, until the
/// time-out or an alarm.
class Communicators {
public:
  Communicators(const Topology &topology, const Alarm &alarm) : topology(topology), alarm(alarm) {}
  Communicators(const Communicators &) = delete;
  ~Communicators() { abort(); }

  Status connect(const std::string &ids, int64_t rank);

  /// Returns when the calls are on the stream.
  Status issue(int64_t group, Reduction reduction, std::span<const NcclCall> calls,
               cudaStream_t stream);
  /// Reports what NCCL has met in the background.
  Status poll() const;
  /// Leaves in good order if nothing has failed, and else aborts.
  void close();

private:
  Status settle(ncclComm *communicator) const;
  void abort();

  const Topology &topology;
  const Alarm &alarm;
  /// By group; null for one along no axis.
  std::vector<ncclComm *> communicators;
};

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_NCCL_COMMUNICATORS_H
