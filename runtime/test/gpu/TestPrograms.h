// Programs without kernels, which the CPU and GPU executors can both run.
#ifndef SHOAL_RUNTIME_TEST_GPU_TESTPROGRAMS_H
#define SHOAL_RUNTIME_TEST_GPU_TESTPROGRAMS_H

#include "test/gpu/TestGpus.h"

namespace shoal::runtime {

/// Every value in these programs is a small integer, so any order of summation gives the same bits.
struct TestProgram {
  Program program;
  /// What the arenas start as; rank r adds r to each of the first `ownFloats` values.
  std::vector<std::byte> arena;
  int64_t ownFloats = 0;
};

/// Random layouts, batch strides, types and alignments.
TestProgram randomMatmuls(unsigned seed, int count);
/// Random layouts, padding, strides, dilations and groups, in 0 to 4 spatial dimensions.
TestProgram randomConvolutions(unsigned seed, int count);
/// A counted loop that gathers, multiplies and reduces one layer at a time, with overlap.
TestProgram layerLoop(const Mesh &mesh);
/// Branches, a while loop and an offset, all of which depend on values in the arena.
TestProgram dataDependentSteps(int64_t ranks);

struct GpuRun {
  int64_t steps = 1;
  double timeoutSeconds = 60;
  std::vector<std::string> remarks;
};

/// Fails if the GPU executor does, or leaves this process's arenas other than the CPU's would be.
Status runAsOnCpu(TestProgram test, Job &job, GpuRun &run);

inline Status runAsOnCpu(TestProgram test, GpuRun run = {}) {
  return runAsOnCpu(std::move(test), *startLocalJob(), run);
}

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_TEST_GPU_TESTPROGRAMS_H
