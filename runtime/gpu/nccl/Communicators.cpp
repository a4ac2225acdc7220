#include "gpu/nccl/Communicators.h"

#include "support/Text.h"

#include <cstring>
#include <nccl.h>

namespace shoal::runtime::cuda {

static Status check(ncclResult_t result, std::string_view call) {
  if (result == ncclSuccess || result == ncclInProgress)
    return {};
  std::string_view detail = ncclGetLastError(nullptr);
  return callFailed(call, concat(ncclGetErrorString(result), detail.empty() ? "" : ": ", detail));
}

namespace {

ncclDataType_t dataTypeOf(ElementType type) {
  using enum ElementType;
  switch (type) {
  case I8:
    return ncclInt8;
  case I32:
    return ncclInt32;
  case U32:
    return ncclUint32;
  case I64:
    return ncclInt64;
  case U64:
    return ncclUint64;
  case F32:
    return ncclFloat32;
  case F64:
    return ncclFloat64;
  default:
    assert(elementBytes(type) == 1 && "a route gives NCCL no 16-bit type");
    return ncclUint8;
  }
}

ncclRedOp_t operationOf(Reduction reduction) {
  switch (reduction) {
  case Reduction::Prod:
    return ncclProd;
  case Reduction::Max:
    return ncclMax;
  case Reduction::Min:
    return ncclMin;
  default:
    return ncclSum;
  }
}

Status enqueue(const NcclCall &call, Reduction reduction, ncclComm_t communicator,
               cudaStream_t stream) {
  ncclDataType_t type = dataTypeOf(call.type);
  ncclRedOp_t operation = operationOf(arithmeticOf(reduction, call.type));
  auto peer = static_cast<int>(call.peer);
  switch (call.kind) {
  case NcclCall::Kind::AllReduce:
    SHOAL_CUDA(
        ncclAllReduce(call.source, call.target, call.count, type, operation, communicator, stream));
    break;
  case NcclCall::Kind::Reduce:
    SHOAL_CUDA(ncclReduce(call.source, call.target, call.count, type, operation, peer, communicator,
                          stream));
    break;
  case NcclCall::Kind::ReduceScatter:
    SHOAL_CUDA(ncclReduceScatter(call.source, call.target, call.count, type, operation,
                                 communicator, stream));
    break;
  case NcclCall::Kind::AllGather:
    SHOAL_CUDA(ncclAllGather(call.source, call.target, call.count, type, communicator, stream));
    break;
  case NcclCall::Kind::Broadcast:
    SHOAL_CUDA(
        ncclBroadcast(call.source, call.target, call.count, type, peer, communicator, stream));
    break;
  case NcclCall::Kind::Send:
    SHOAL_CUDA(ncclSend(call.source, call.count, type, peer, communicator, stream));
    break;
  case NcclCall::Kind::Receive:
    SHOAL_CUDA(ncclRecv(call.target, call.count, type, peer, communicator, stream));
    break;
  }
  return {};
}

} // namespace

Result<std::string> makeNcclIds(const Topology &topology, size_t firstGroup) {
  std::string ids;
  for (const std::vector<int64_t> &axes : std::span(topology.groups).subspan(firstGroup)) {
    int64_t groups = axes.empty() ? 0 : rankCount(topology.mesh) / groupSize(topology.mesh, axes);
    for (int64_t group = 0; group < groups; ++group) {
      ncclUniqueId id;
      SHOAL_CUDA(ncclGetUniqueId(&id));
      ids.append(id.internal, sizeof(id.internal));
    }
  }
  return ids;
}

Status Communicators::connect(const std::string &ids, int64_t rank) {
  size_t firstId = 0;
  for (const auto &axes : std::span(topology.groups).subspan(communicators.size())) {
    ncclComm_t &communicator = communicators.emplace_back();
    if (axes.empty())
      continue;
    std::vector<std::vector<int64_t>> groups = groupsAlong(topology.mesh, axes);
    int64_t index = indexInGroup(topology.mesh, axes, rank);
    auto own = std::ranges::find(groups, rank, [&](const auto &group) { return group[index]; });
    ncclUniqueId id;
    if (ids.size() < (firstId + groups.size()) * sizeof(id))
      return makeError("the processes do not run the same program");
    std::memcpy(&id, &ids[(firstId + (own - groups.begin())) * sizeof(id)], sizeof(id));
    firstId += groups.size();

    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    SHOAL_CUDA(ncclCommInitRankConfig(&communicator, std::ssize(*own), id, index, &config));
    SHOAL_TRY(settle(communicator));
  }
  return {};
}

Status Communicators::settle(ncclComm_t communicator) const {
  // Making connections takes seconds even when all is well.
  constexpr double leastSeconds = 60;
  double seconds = std::max(topology.timeoutSeconds, leastSeconds);
  Patience patience(seconds);
  for (Backoff backoff;; backoff.pause()) {
    ncclResult_t state = ncclSuccess;
    SHOAL_CUDA(ncclCommGetAsyncError(communicator, &state));
    if (state != ncclInProgress)
      return check(state, "NCCL");
    SHOAL_TRY(alarm.status());
    if (patience.expired())
      return makeError("no word from the other ranks for ", formatSeconds(seconds));
  }
}

Status Communicators::issue(int64_t group, Reduction reduction, std::span<const NcclCall> calls,
                            cudaStream_t stream) {
  if (calls.empty())
    return {};
  SHOAL_CUDA(ncclGroupStart());
  Status status;
  for (size_t index = 0; index < calls.size() && status.ok(); ++index)
    status = enqueue(calls[index], reduction, communicators[group], stream);
  Status ended = check(ncclGroupEnd(), "ncclGroupEnd");
  SHOAL_TRY(status);
  SHOAL_TRY(ended);
  return settle(communicators[group]);
}

Status Communicators::poll() const {
  for (ncclComm_t communicator : communicators) {
    ncclResult_t state = ncclSuccess;
    if (communicator)
      SHOAL_CUDA(ncclCommGetAsyncError(communicator, &state));
    SHOAL_TRY(check(state, "NCCL"));
  }
  return {};
}

/// Finalizing sends what is left, within the time-out. Destroying would then wait, with none, until
/// the peers on this host have done so too.
void Communicators::close() {
  for (ncclComm_t communicator : communicators)
    if (communicator && (!alarm.status().ok() || !check(ncclCommFinalize(communicator), "").ok() ||
                         !settle(communicator).ok()))
      break;
  abort();
}

/// As one group: an abort waits for the device, which may be stuck in another communicator's work.
void Communicators::abort() {
  std::erase(communicators, nullptr);
  if (communicators.empty())
    return;
  (void)ncclGroupStart();
  for (ncclComm_t communicator : std::exchange(communicators, {}))
    (void)ncclCommAbort(communicator);
  (void)ncclGroupEnd();
}

} // namespace shoal::runtime::cuda
