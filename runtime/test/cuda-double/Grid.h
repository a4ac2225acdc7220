// Runs a kernel's threads on the host, one after another.
#ifndef SHOAL_RUNTIME_TEST_GRID_H
#define SHOAL_RUNTIME_TEST_GRID_H

#include "shoal/runtime/HostTwin.h"

#include <functional>

namespace cuda_double {

using shoal::runtime::TwinThread;

/// Faults if threads wait for a barrier or shuffle that the others never reach, or write past the
/// block's shared memory.
void runGrid(int64_t blocks, int threads, int64_t sharedBytes,
             const std::function<void(TwinThread *)> &body);

/// Inside `body`, the thread that is running.
TwinThread *runningThread();

} // namespace cuda_double

#endif // SHOAL_RUNTIME_TEST_GRID_H
