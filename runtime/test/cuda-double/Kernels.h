// Kernels as the double runs them.
#ifndef SHOAL_RUNTIME_TEST_KERNELS_H
#define SHOAL_RUNTIME_TEST_KERNELS_H

#include "Grid.h"
#include "Machine.h"

namespace cuda_double {

/// A kernel with a copy of its parameters.
struct BoundKernel {
  std::function<void(TwinThread *)> body;
  std::vector<Access> accesses;
  /// Buffers whose size and use the double does not know.
  std::vector<void *> opaqueBuffers;
};

} // namespace cuda_double

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's headers name it.
struct CUkern_st {
  std::string name;
  std::function<cuda_double::BoundKernel(void **parameters)> bind;
  int maxThreads = 1024;
};

namespace cuda_double {

/// The kernels of Kernels.cu, compiled for the host.
std::vector<CUkern_st> builtInKernels();

} // namespace cuda_double

#endif // SHOAL_RUNTIME_TEST_KERNELS_H
