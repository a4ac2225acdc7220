#include "gpu/GpuTeam.h"

#include "gpu/GpuStep.h"
#include "gpu/Module.h"

namespace shoal::runtime::cuda {

Result<std::shared_ptr<Team>> createGpuTeam(Job &job, const Mesh &mesh,
                                            const ExecutorOptions &options,
                                            const GpuTeamOptions &gpuOptions) {
  auto team = std::make_shared<GpuTeam>(job, mesh, options, gpuOptions);
  SHOAL_TRY(team->start());
  return team;
}

Status GpuTeam::start() {
  std::vector<int64_t> devices;
  if (gpuOptions.firstDevice)
    devices.push_back(*gpuOptions.firstDevice);
  SHOAL_LET(placed, Crew::place({mesh, {}, options.timeoutSeconds}, job, devices));
  crew = std::move(placed);
  lanes.resize(ranks.count);
  SHOAL_TRY(job.agree(crew->forEachRank([&](int64_t rank) -> Status {
    SHOAL_LET(lane, Lane::create());
    lanes[rank - ranks.first] = std::move(lane);
    return {};
  })));
  if (crew->sharesDevices() && job.isLeader() && gpuOptions.remark)
    gpuOptions.remark(
        "some ranks share a GPU, so all exchange through host memory, far slower than NCCL");
  if (gpuOptions.onFailure && rankCount(mesh) > 1) {
    SHOAL_LET(thread, startThread([this] { watch(); }));
    watchdog = std::move(thread);
  }
  return {};
}

GpuTeam::~GpuTeam() {
  if (watchdog.joinable()) {
    std::unique_lock lock(mutex);
    isEnding = true;
    ending.notify_all();
    lock.unlock();
    watchdog.join();
  }
  if (!crew)
    return;
  stop();
  (void)forEachLane([&](int64_t rank) {
    lanes[rank - ranks.first].reset();
    return Status();
  });
}

// The caller may be waiting for the device in a library that knows no time-out.
void GpuTeam::watch() {
  std::unique_lock lock(mutex);
  while (!ending.wait_for(lock, std::chrono::milliseconds(100), [&] { return isEnding; })) {
    for (int64_t rank = ranks.first; rank < ranks.end(); ++rank) {
      Link *link = laneOf(rank).link;
      if (Status status = link ? link->watch() : Status(); !status.ok()) {
        gpuOptions.onFailure(crew->fail(
            status.within("rank ", rank, " of ", rankCount(mesh), ": step ", lastStepNumber)));
        // Else this thread would make a context on GPU 0.
        (void)crew->makeCurrent(ranks.first);
        return stop();
      }
    }
  }
}

void GpuTeam::stop() {
  for (GpuStep *step : steps)
    step->dropGraphs();
  for (const std::unique_ptr<Lane> &lane : lanes)
    if (lane)
      lane->link = nullptr;
  crew->closeLinks();
}

Status GpuTeam::forEachRank(const std::function<Status(int64_t)> &work) {
  std::scoped_lock lock(mutex);
  Status status = crew->forEachRank(work);
  if (!status.ok())
    stop();
  return status;
}

Status GpuTeam::forEachLane(const std::function<Status(int64_t)> &work) {
  std::scoped_lock lock(mutex);
  DeviceScope callers(deviceOf(ranks.first));
  for (int64_t rank = ranks.first; rank < ranks.end(); ++rank) {
    SHOAL_TRY(crew->makeCurrent(rank));
    SHOAL_TRY(work(rank));
  }
  return crew->makeCurrent(ranks.first);
}

Status GpuTeam::connect() {
  if (crew->isConnected())
    return {};
  SHOAL_TRY(synchronize());
  if (Status status = crew->connect(); !status.ok()) {
    (void)crew->fail(status);
    stop();
    return status;
  }
  for (int64_t rank = ranks.first; rank < ranks.end(); ++rank)
    laneOf(rank).link = &crew->linkOf(rank);
  return {};
}

// Loading code may wait for the device, and so for a collective, with no time-out.
Result<std::unique_ptr<LoadedStep>> GpuTeam::load(const Program &program,
                                                  const Allocator &allocator) {
  std::scoped_lock lock(mutex);
  SHOAL_TRY(synchronize());
  auto step = std::make_unique<GpuStep>(*this, program);
  SHOAL_TRY(job.agree(step->prepare(allocator)));
  SHOAL_TRY(connect());
  return step;
}

Result<Memory> GpuTeam::allocateOwn(int64_t rank, int64_t sizeBytes) {
  DeviceScope scope(deviceOf(rank));
  SHOAL_TRY(scope.status());
  SHOAL_LET(memory, allocateDevice(sizeBytes));
  return Memory(std::move(memory));
}

Status GpuTeam::fill(std::span<const Memory> blocks, int64_t sizeBytes, uint8_t value) {
  return forEachLane([&](int64_t rank) -> Status {
    if (std::byte *block = blocks[rank - ranks.first].get(); block && sizeBytes > 0)
      SHOAL_CUDA(cudaMemsetAsync(block, value, sizeBytes, laneOf(rank).stream.get()));
    return {};
  });
}

Status GpuTeam::meet() {
  if (ranks.count == 1)
    return {};
  std::vector<CallerStream> streams;
  for (int64_t rank = ranks.first; rank < ranks.end(); ++rank)
    streams.push_back({deviceOf(rank), laneOf(rank).stream.get()});
  SHOAL_TRY(precede(std::span(streams).first(1)));
  return follow(std::span(streams).first(1));
}

Status GpuTeam::copy(std::span<const PieceCopy> copies) {
  if (copies.empty())
    return {};
  std::scoped_lock lock(mutex);
  SHOAL_TRY(meet());
  Status status = forEachLane([&](int64_t rank) -> Status {
    for (const PieceCopy &each : copies)
      if (each.rank == rank)
        SHOAL_TRY(laneOf(rank).copy(each.source, each.target).within("rank ", rank));
    return {};
  });
  if (status.ok())
    return meet();
  status = crew->fail(status);
  stop();
  return status;
}

Status GpuTeam::broadcast(int64_t root, std::span<const Memory> blocks, int64_t sizeBytes) {
  std::scoped_lock lock(mutex);
  int64_t group = groupAlong(crew->topology, allAxes(mesh));
  SHOAL_TRY(connect());
  return forEachRank([&](int64_t rank) {
    Lane &lane = laneOf(rank);
    Call call = broadcastInPlace(group, root, blocks[rank - ranks.first].get(), sizeBytes);
    SHOAL_TRY(lane.link->start(call, "sharing a tensor", lane.stream.get(), nullptr));
    return lane.link->finish(call, lane.stream.get());
  });
}

Lane &GpuTeam::laneOn(int64_t device) const {
  int64_t rank = ranks.end() - 1;
  while (rank > ranks.first && deviceOf(rank) != device)
    --rank;
  return laneOf(rank);
}

Status GpuTeam::follow(std::span<const CallerStream> streams) {
  std::scoped_lock lock(mutex);
  for (auto [device, handle] : streams) {
    cudaEvent_t event = laneOn(device).awaited.get();
    DeviceScope scope(device);
    SHOAL_TRY(scope.status());
    SHOAL_CUDA(cudaEventRecord(event, static_cast<cudaStream_t>(handle)));
    for (const std::unique_ptr<Lane> &lane : lanes)
      SHOAL_CUDA(cudaStreamWaitEvent(lane->stream.get(), event, 0));
  }
  return {};
}

Status GpuTeam::precede(std::span<const CallerStream> streams) {
  if (streams.empty())
    return {};
  std::scoped_lock lock(mutex);
  SHOAL_TRY(forEachLane([&](int64_t rank) {
    return check(cudaEventRecord(laneOf(rank).reached.get(), laneOf(rank).stream.get()),
                 "cudaEventRecord");
  }));
  for (auto [device, handle] : streams) {
    // The null stream is that of the current device.
    DeviceScope scope(device);
    SHOAL_TRY(scope.status());
    for (const std::unique_ptr<Lane> &lane : lanes)
      SHOAL_CUDA(cudaStreamWaitEvent(static_cast<cudaStream_t>(handle), lane->reached.get(), 0));
  }
  return {};
}

Status GpuTeam::synchronize() {
  return forEachRank([&](int64_t rank) {
    Status status = laneOf(rank).await();
    return stepsRun > 0 ? status.within("step ", lastStepNumber) : status;
  });
}

} // namespace shoal::runtime::cuda
