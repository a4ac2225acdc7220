// A test double of CUDA, NCCL, cuBLASLt and cuDNN over host memory, and the knobs that tests turn.
//
// It stands in for the libraries at link time, so the code under test is unchanged. It runs a
// stream's work only when something waits for it, and then no more than it must. Misuse is a
// fault, after which every call fails: memory that two streams touch with no event between them,
// ranks that disagree on a collective, a broken in-place rule, an access outside an allocation.
#ifndef SHOAL_RUNTIME_TEST_CUDADOUBLE_H
#define SHOAL_RUNTIME_TEST_CUDADOUBLE_H

#include <cstdint>
#include <string>

namespace cuda_double {

struct Settings {
  /// Starts as SHOAL_DOUBLE_DEVICES, if that is set.
  int devices = 8;
  int architecture = 90;
  int64_t deviceBytes = int64_t{4} << 30;
  /// Starts as SHOAL_DOUBLE_TROUBLE.
  ///   "stall"   device 1 never takes part in a collective
  ///   "remote"  as "stall", and the ranks that wait for it hear of a network error
  ///   "refuse"  cuBLASLt and cuDNN have no algorithm for anything
  std::string trouble;
};

Settings &settings();

/// How often a kernel, a copy, a graph or a library call of this name has run.
int64_t timesRun(const std::string &name);
/// The first misuse, or nothing.
std::string fault();
/// Forgets the fault, the counts and any pending work, and restores the settings.
void reset();

} // namespace cuda_double

// For Python.
extern "C" int64_t cudaDoubleTimesRun(const char *name);
extern "C" void cudaDoubleSetTrouble(const char *name);

#endif // SHOAL_RUNTIME_TEST_CUDADOUBLE_H
