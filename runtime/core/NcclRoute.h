// One rank's part in a collective, as fused kernels and calls that NCCL has.
#ifndef SHOAL_RUNTIME_CORE_NCCLROUTE_H
#define SHOAL_RUNTIME_CORE_NCCLROUTE_H

#include "core/Batches.h"
#include "shoal/runtime/Collectives.h"

namespace shoal::runtime::cuda {

struct NcclCall {
  enum class Kind : uint8_t {
    AllReduce,
    Reduce,
    ReduceScatter,
    AllGather,
    Broadcast,
    Send,
    Receive
  };

  Kind kind = Kind::AllReduce;
  const std::byte *source = nullptr;
  std::byte *target = nullptr;
  /// Of one piece. Whatever is not reduced travels as U8.
  int64_t count = 0;
  ElementType type = ElementType::U8;
  /// The root, or the other end of a Send or Receive.
  int64_t peer = 0;
};

/// Runs in the order of its fields, each list of calls as one NCCL group.
struct Route {
  std::vector<Batch> pack;
  std::vector<NcclCall> exchange;
  std::vector<Batch> combine;
  std::vector<NcclCall> spread;
  std::vector<Batch> unpack;
  int64_t stagingBytes = 0;
};

/// Only the addresses in a route depend on where the buffers
/// and `staging` are. A group along no axis has no communicator, and gets no NCCL calls.
Route planRoute(const Call &call, const Topology &topology, int64_t rank, std::byte *staging);

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_CORE_NCCLROUTE_H
