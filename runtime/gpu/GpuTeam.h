// The GPU ranks of this process, as a Team.
#ifndef SHOAL_RUNTIME_GPU_GPUTEAM_H
#define SHOAL_RUNTIME_GPU_GPUTEAM_H

#include "gpu/Crew.h"
#include "gpu/Lane.h"
#include "shoal/runtime/Gpu.h"

#include <condition_variable>
#include <set>

namespace shoal::runtime::cuda {

class GpuStep;

class GpuTeam final : public Team {
public:
  GpuTeam(Job &job, const Mesh &mesh, const ExecutorOptions &options, GpuTeamOptions gpuOptions)
      : Team(job, mesh, options), gpuOptions(std::move(gpuOptions)) {}
  ~GpuTeam() override;

  Status start();

  int64_t deviceOf(int64_t rank) const override { return crew->deviceOf(rank); }
  Status failure() const override { return crew->failure(); }
  Result<std::unique_ptr<LoadedStep>> load(const Program &program,
                                           const Allocator &allocator) override;
  Status fill(std::span<const Memory> blocks, int64_t sizeBytes, uint8_t value) override;
  Status copy(std::span<const PieceCopy> copies) override;
  Status broadcast(int64_t root, std::span<const Memory> blocks, int64_t sizeBytes) override;
  Status follow(std::span<const CallerStream> streams) override;
  Status precede(std::span<const CallerStream> streams) override;
  Status synchronize() override;

private:
  friend class GpuStep;

  Result<Memory> allocateOwn(int64_t rank, int64_t sizeBytes) override;
  Lane &laneOf(int64_t rank) const { return *lanes[rank - ranks.first]; }
  Lane &laneOn(int64_t device) const;

  /// Side by side, as Crew::forEachRank. After an error the team has stopped.
  Status forEachRank(const std::function<Status(int64_t)> &work);
  /// One after another on this thread, for work that waits for no other rank.
  Status forEachLane(const std::function<Status(int64_t)> &work);
  /// Later work of each rank follows the earlier work of all.
  Status meet();
  Status connect();
  /// Leaves the other ranks, and ends any collective that is under way.
  void stop();
  void watch();

  GpuTeamOptions gpuOptions;
  std::unique_ptr<Crew> crew;
  std::vector<std::unique_ptr<Lane>> lanes;
  std::set<GpuStep *> steps;
  int64_t stepsRun = 0, lastStepNumber = 0;

  /// Held in every call, and by the watchdog between them.
  std::recursive_mutex mutex;
  std::condition_variable_any ending;
  bool isEnding = false;
  std::thread watchdog;
};

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_GPUTEAM_H
