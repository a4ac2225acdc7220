// The way to the GPU side of the runtime, which is a module that only GPU runs load.
#ifndef SHOAL_RUNTIME_GPU_H
#define SHOAL_RUNTIME_GPU_H

#include "shoal/runtime/Device.h"
#include "shoal/runtime/Executor.h"

namespace shoal::runtime {

/// Takes a line that tells the user of a slow path.
using Remark = std::function<void(const std::string &)>;

/// Collectives on device memory. A call's sources must be ready when it starts, and its targets
/// are ready when `wait` returns. Off the root, a target of Reduce or Gather may be null.
class GpuCollectives : public Collectives {
public:
  /// The index of the GPU that holds a local rank's buffers.
  virtual int64_t deviceOf(int64_t rank) const = 0;
};

struct GpuTeamOptions {
  /// The GPU of the first local rank; the others take those after it, in turn. By default the
  /// ranks of a machine are dealt to its GPUs.
  std::optional<int64_t> firstDevice;
  Remark remark;
  /// If set, a thread watches the work that is under way between calls. When a collective fails or
  /// times out, it calls this, and then aborts the work, whose results are of no use.
  std::function<void(const Status &)> onFailure;
};

class GpuModule {
public:
  virtual ~GpuModule() = default;

  /// At least 1.
  virtual Result<int64_t> deviceCount() const = 0;
  /// The calling thread's current device.
  virtual Result<int64_t> currentDevice() const = 0;
  /// The newest target that every GPU here runs.
  virtual Result<std::string> nativeTarget() const = 0;
  virtual Result<int64_t> freeBytes(int64_t device) const = 0;
  virtual Result<std::shared_ptr<Device>> openDevice(int64_t index) const = 0;

  /// As createCpuTeam. If any two ranks share a GPU, all exchange through host memory instead of
  /// NCCL.
  virtual Result<std::shared_ptr<Team>> createTeam(Job &job, const Mesh &mesh,
                                                   const ExecutorOptions &options,
                                                   const GpuTeamOptions &gpuOptions) const = 0;

  /// As createCpuExecutor.
  Result<std::unique_ptr<Executor>> createExecutor(const Program &program, Job &job,
                                                   const ExecutorOptions &options,
                                                   const Remark &remark) const;

  /// Every process of the job calls this, and the job must outlive the result. `devices` names the
  /// GPU of each local rank, or is empty to place them as an executor does.
  virtual Result<std::unique_ptr<GpuCollectives>>
  connect(const Topology &topology, Job &job, const std::vector<int64_t> &devices) const = 0;
};

/// Fails, in one line, unless there is a module, a driver and a GPU. The module is never unloaded.
/// The environment variable SHOAL_CUDA_MODULE names a file to load in place of the usual one.
Result<const GpuModule *> loadGpuModule();

/// What each of a process's ranks may plan for, if each GPU has so much free. It leaves room for
/// the libraries, and is rounded so that small changes do not change the plan.
Result<int64_t> plannableBytes(int64_t freeBytes, int64_t ranks);

/// Writes a warning to standard error.
void printRemark(const std::string &line);

/// On CPUs or on GPUs, whichever the program is compiled for. Remarks go to standard error.
Result<std::unique_ptr<Executor>> createExecutor(const Program &program, Job &job,
                                                 const ExecutorOptions &options);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_GPU_H
