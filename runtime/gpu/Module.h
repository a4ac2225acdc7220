// What the CUDA module offers, each as GpuModule describes it.
#ifndef SHOAL_RUNTIME_GPU_MODULE_H
#define SHOAL_RUNTIME_GPU_MODULE_H

#include "shoal/runtime/Gpu.h"

namespace shoal::runtime::cuda {

/// 90 for sm_90.
Result<int64_t> architectureOf(int64_t device);

Result<std::shared_ptr<Device>> openGpu(int64_t index);
Result<std::shared_ptr<Team>> createGpuTeam(Job &job, const Mesh &mesh,
                                            const ExecutorOptions &options,
                                            const GpuTeamOptions &gpuOptions);
Result<std::unique_ptr<GpuCollectives>> connectGpus(const Topology &topology, Job &job,
                                                    const std::vector<int64_t> &devices);

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_MODULE_H
