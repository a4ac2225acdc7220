#include "gpu/Crew.h"

#include "support/Text.h"

#include <set>
#include <unistd.h>

namespace shoal::runtime::cuda {
namespace {

constexpr size_t hostBytes = 256, uuidBytes = sizeof(cudaUUID_t);

/// Every process's bytes, one after another.
Result<std::string> allGather(Job &job, std::string own) {
  SHOAL_LET(parts, job.gather(std::move(own)));
  return job.broadcast(join(parts, ""));
}

std::string hostName() {
  std::string name(hostBytes, '\0');
  (void)gethostname(name.data(), hostBytes - 1);
  return name;
}

/// For tests: NCCL takes processes with different host ids for different machines, and then lets
/// them share a GPU.
bool posesAsOwnHost(const Job &job) {
  const char *wanted = std::getenv("SHOAL_NCCL_SHARES_GPU");
  if (!wanted || std::string_view(wanted) != "1")
    return false;
  setenv("NCCL_HOSTID", concat("shoal-", job.processIndex()).c_str(), /*replace=*/1);
  setenv("NCCL_SOCKET_IFNAME", "lo", /*replace=*/0);
  return true;
}

} // namespace

Result<int64_t> countDevices() {
  int count = 0;
  SHOAL_TRY(check(cudaGetDeviceCount(&count), "cudaGetDeviceCount")
                .within("this machine has no GPU with an NVIDIA driver for CUDA 13"));
  if (count < 1)
    return makeError("this machine has no GPU");
  return count;
}

Result<std::unique_ptr<Crew>> Crew::place(const Topology &topology, Job &job,
                                          std::vector<int64_t> devices) {
  std::unique_ptr<Crew> crew(new Crew(topology, job));
  crew->devices = std::move(devices);
  SHOAL_LET(hosts, allGather(job, hostName()));
  SHOAL_TRY(job.agree(crew->chooseDevices(hosts)));
  // Launchers may number the GPUs differently for each process, so only their identities tell.
  Result<std::string> own = crew->identifyDevices();
  SHOAL_TRY(job.agree(own.status()));
  SHOAL_LET(uuids, allGather(job, *own));
  std::set<std::string> seen;
  for (size_t start = 0; start < uuids.size(); start += uuidBytes)
    crew->isShared |= !seen.insert(uuids.substr(start, uuidBytes)).second;
  return crew;
}

Status Crew::chooseDevices(const std::string &hosts) {
  int64_t ranks = rankCount(topology.mesh), self = job.processIndex();
  SHOAL_TRY(job.checkRanks(ranks));
  local = job.ranksOf(self, ranks);
  SHOAL_LET(count, countDevices());
  if (devices.empty()) {
    int64_t earlier = 0;
    for (int64_t process = 0; process < self; ++process)
      if (hosts.substr(process * hostBytes, hostBytes) == hosts.substr(self * hostBytes, hostBytes))
        earlier += job.ranksOf(process, ranks).count;
    devices.push_back(earlier % count);
  }
  for (bool isOnlyFirst = devices.size() == 1; isOnlyFirst && std::ssize(devices) < local.count;)
    devices.push_back((devices.back() + 1) % count);
  if (std::ssize(devices) != local.count)
    return makeError(countOf(std::ssize(devices), "GPU"), " cannot serve ",
                     countOf(local.count, "rank"));
  for (int64_t device : devices)
    if (device < 0 || device >= count)
      return makeError("there is no GPU ", device, "; this machine has ", count);
  SHOAL_LET(pool, ThreadPool::create(local.count));
  threads = std::move(pool);
  links.resize(local.count);
  return {};
}

Result<std::string> Crew::identifyDevices() const {
  std::string uuids;
  for (int64_t device : devices) {
    cudaDeviceProp properties{};
    SHOAL_CUDA(cudaGetDeviceProperties(&properties, static_cast<int>(device)));
    if (posesAsOwnHost(job))
      properties.uuid.bytes[uuidBytes - 1] ^= static_cast<char>(job.processIndex());
    uuids.append(properties.uuid.bytes, uuidBytes);
  }
  return uuids;
}

Status Crew::connect() {
  if (isConnected())
    return {};
  size_t firstGroup = std::exchange(connectedGroups, topology.groups.size()).value_or(0);
  if (isShared) {
    hostCollectives.reset();
    auto collectives = job.connect(topology);
    if (!collectives.ok())
      return fail(collectives.status().within("some ranks share a GPU"));
    hostCollectives = std::move(*collectives);
    for (int64_t index = 0; index < local.count; ++index)
      links[index] = linkThroughHost(*hostCollectives, topology, local.first + index, alarm);
    return {};
  }
  Result<std::string> made = job.isLeader() ? makeNcclIds(topology, firstGroup) : std::string();
  SHOAL_TRY(job.agree(made.status()));
  SHOAL_LET(ids, job.broadcast(*made));
  return job.agree(forEachRank([&](int64_t rank) -> Status {
    std::unique_ptr<Link> &link = links[rank - local.first];
    if (!link) {
      SHOAL_LET(created, NcclLink::create(topology, rank, alarm));
      link = std::move(created);
    }
    return static_cast<NcclLink &>(*link).connect(ids);
  }));
}

Crew::~Crew() { closeLinks(); }

Status Crew::forEachRank(const std::function<Status(int64_t)> &work) {
  SHOAL_TRY(failure());
  DeviceScope callers(devices.front());
  threads->runOnAll([&](int64_t index) {
    int64_t rank = local.first + index;
    Status status = makeCurrent(rank);
    if (status.ok())
      status = work(rank);
    if (!status.ok())
      (void)fail(status.within("rank ", rank, " of ", rankCount(topology.mesh)));
  });
  return failure();
}

Status Crew::fail(const Status &reason) {
  Status first = alarm.raise(reason);
  if (hostCollectives)
    hostCollectives->abort(first);
  return first;
}

/// Side by side, since one rank's communicator may wait for another's.
void Crew::closeLinks() {
  if (!threads)
    return;
  DeviceScope callers(devices.front());
  threads->runOnAll([&](int64_t index) {
    if (!links[index])
      return;
    (void)makeCurrent(local.first + index);
    links[index]->close();
  });
}

Status Crew::makeCurrent(int64_t rank) const {
  return check(cudaSetDevice(static_cast<int>(deviceOf(rank))), "cudaSetDevice");
}

} // namespace shoal::runtime::cuda
