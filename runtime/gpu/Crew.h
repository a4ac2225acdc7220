// The GPU ranks of this process: the device, the thread and the link of each.
#ifndef SHOAL_RUNTIME_GPU_CREW_H
#define SHOAL_RUNTIME_GPU_CREW_H

#include "gpu/Link.h"
#include "shoal/runtime/Job.h"

namespace shoal::runtime::cuda {

/// At least 1.
Result<int64_t> countDevices();

class Crew {
public:
  /// Every process calls this and then `connect`, and all get the same error. `devices` may name
  /// each local rank's GPU, or only the first's.
  static Result<std::unique_ptr<Crew>> place(const Topology &topology, Job &job,
                                             std::vector<int64_t> devices);
  /// Call again when the topology has gained groups, while no collective is under way.
  Status connect();
  ~Crew();

  Topology topology;

  RankRange ranks() const { return local; }
  int64_t deviceOf(int64_t rank) const { return devices[rank - local.first]; }
  Status makeCurrent(int64_t rank) const;
  Link &linkOf(int64_t rank) const { return *links[rank - local.first]; }
  /// Whether any two ranks of the job have one GPU, which NCCL does not allow.
  bool sharesDevices() const { return isShared; }

  /// Runs `work(rank)` for each rank on a thread of its own, with its device current. An error is
  /// final, and stops the others; collectives that are under way then hang until `closeLinks`.
  Status forEachRank(const std::function<Status(int64_t)> &work);

  /// Call before freeing any memory of the devices. No rank may be inside a call.
  void closeLinks();

  /// Ends every rank's wait, from any thread, and returns the first error.
  Status fail(const Status &reason);
  bool isConnected() const { return connectedGroups == topology.groups.size(); }
  Status failure() const { return alarm.status(); }

private:
  Crew(Topology topology, Job &job) : topology(std::move(topology)), job(job) {}

  Status chooseDevices(const std::string &hosts);
  Result<std::string> identifyDevices() const;

  Job &job;
  RankRange local;
  std::vector<int64_t> devices;
  bool isShared = false;
  std::optional<size_t> connectedGroups;
  Alarm alarm;
  std::unique_ptr<ThreadPool> threads;
  std::vector<std::unique_ptr<Link>> links;
  /// After the links, whose memory it may still be using when it is destroyed.
  std::unique_ptr<Collectives> hostCollectives;
};

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_CREW_H
