#include "gpu/Module.h"

#include "gpu/Crew.h"

namespace shoal::runtime::cuda {

Result<int64_t> architectureOf(int64_t device) {
  int major = 0, minor = 0;
  SHOAL_CUDA(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device));
  SHOAL_CUDA(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device));
  return 10 * major + minor;
}

namespace {

class Module final : public GpuModule {
public:
  Result<int64_t> deviceCount() const override { return countDevices(); }

  Result<int64_t> currentDevice() const override {
    int device = 0;
    SHOAL_CUDA(cudaGetDevice(&device));
    return device;
  }

  Result<std::string> nativeTarget() const override {
    SHOAL_LET(count, countDevices());
    int64_t oldest = INT64_MAX;
    for (int64_t device = 0; device < count; ++device) {
      SHOAL_LET(architecture, architectureOf(device));
      oldest = std::min(oldest, architecture);
    }
    if (oldest < 80)
      return makeError("this machine has an sm_", oldest,
                       " GPU, and Shoal needs sm_80 or newer; "
                       "hide it with CUDA_VISIBLE_DEVICES");
    return oldest < 90 ? "sm_80" : "sm_90";
  }

  Result<int64_t> freeBytes(int64_t device) const override {
    DeviceScope scope(device);
    SHOAL_TRY(scope.status());
    size_t unused = 0, total = 0;
    SHOAL_CUDA(cudaMemGetInfo(&unused, &total));
    return static_cast<int64_t>(unused);
  }

  Result<std::shared_ptr<Device>> openDevice(int64_t index) const override {
    return openGpu(index);
  }

  Result<std::shared_ptr<Team>> createTeam(Job &job, const Mesh &mesh,
                                           const ExecutorOptions &options,
                                           const GpuTeamOptions &gpuOptions) const override {
    return createGpuTeam(job, mesh, options, gpuOptions);
  }

  Result<std::unique_ptr<GpuCollectives>>
  connect(const Topology &topology, Job &job, const std::vector<int64_t> &devices) const override {
    return connectGpus(topology, job, devices);
  }
};

} // namespace
} // namespace shoal::runtime::cuda

extern "C" const shoal::runtime::GpuModule *shoalGpuModule3() {
  static const shoal::runtime::cuda::Module module;
  return &module;
}
