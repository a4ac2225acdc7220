// The GPUs that a test runs on: real ones, or the double's if SHOAL_CUDA_MODULE names it.
#ifndef SHOAL_RUNTIME_TEST_GPU_TESTGPUS_H
#define SHOAL_RUNTIME_TEST_GPU_TESTGPUS_H

#include "shoal/runtime/Gpu.h"
#include "test/Testing.h"

namespace shoal::runtime {

/// Why a test that needs GPUs is skipped, or nothing. Only missing hardware is a reason.
inline std::string whyNoGpus(int64_t needed = 1) {
  Result<const GpuModule *> module = loadGpuModule();
  if (!module.ok() && !std::getenv("SHOAL_CUDA_MODULE") &&
      module.status().message().starts_with("this machine has no"))
    return module.status().message();
  return take(take(module)->deviceCount()) < needed ? concat("the test needs ", needed, " GPUs")
                                                    : "";
}

inline const GpuModule &gpus() { return *take(loadGpuModule()); }

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_TEST_GPU_TESTGPUS_H
