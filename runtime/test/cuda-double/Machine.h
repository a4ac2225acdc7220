// The double's devices: their memory, and streams that defer their work.
#ifndef SHOAL_RUNTIME_TEST_MACHINE_H
#define SHOAL_RUNTIME_TEST_MACHINE_H

#include "CudaDouble.h"
#include "shoal/runtime/Status.h"

#include <cuda_runtime_api.h>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace cuda_double {

using shoal::runtime::concat;

/// For each stream, how many of its tasks are known to have ended.
using Clock = std::map<cudaStream_t, int64_t>;
void merge(Clock &into, const Clock &other);

struct Access {
  const void *start;
  int64_t bytes;
  bool isWrite;
};

struct Task {
  std::string name;
  std::vector<Access> accesses;
  /// Returns false if it must wait, and is then called again.
  std::function<bool()> run;
  bool needsPeers = false;
  /// What the host had waited for when it issued the task.
  std::shared_ptr<const Clock> hostClock;
};

struct Touch {
  Access access;
  int64_t position;
  std::string name;
};

} // namespace cuda_double

// NOLINTBEGIN(readability-identifier-naming): CUDA's headers name these.
struct CUgraph_st {
  cudaStream_t origin;
  /// Each issues one task again.
  std::vector<std::function<void()>> nodes;
};

struct CUstream_st {
  int device = 0;
  std::deque<cuda_double::Task> pending;
  int64_t done = 0;
  cuda_double::Clock clock;
  std::vector<cuda_double::Touch> history;
  /// During a capture: the graph, and how much of each stream's captured work this one follows.
  CUgraph_st *capture = nullptr;
  cuda_double::Clock captureClock;

  int64_t end() const { return done + std::ssize(pending); }
};
// NOLINTEND(readability-identifier-naming)

namespace cuda_double {

struct Allocation {
  int64_t bytes;
  /// -1 for pinned host memory.
  int device;
};

struct Machine {
  /// Held by every call to the double.
  std::recursive_mutex mutex;
  std::string fault;
  std::map<std::string, int64_t> counts;
  std::map<const std::byte *, Allocation> allocations;
  /// Those that have not been destroyed.
  std::vector<cudaStream_t> streams;
  std::shared_ptr<const Clock> hostClock = std::make_shared<Clock>();
  /// Rises whenever anything moves.
  int64_t progress = 0;
};

Machine &machine();
int &currentDevice();

/// Enters the double for one call.
struct Entry : std::scoped_lock<std::recursive_mutex> {
  Entry() : scoped_lock(machine().mutex) {}
};

/// Records a misuse unless `holds`, and returns whether all is still well.
bool require(bool holds, const std::string &otherwise);
inline bool isWell() { return machine().fault.empty(); }
inline cudaError_t outcome() { return isWell() ? cudaSuccess : cudaErrorUnknown; }

/// The current device's default stream in place of null. It does not wait for the others.
cudaStream_t resolve(cudaStream_t stream);

/// The allocation that holds all of the range, if any.
const Allocation *allocationOf(const void *start, int64_t bytes);
/// Requires a live stream of the current device, and accesses within its memory or pinned memory.
bool checkLaunch(const std::string &name, cudaStream_t stream, const std::vector<Access> &accesses);

void enqueue(cudaStream_t stream, Task task);
/// Calls `issue` now, or at each launch of the graph that the stream is being captured into.
void submit(cudaStream_t stream, std::function<void()> issue);
/// Submits work that waits for nothing.
void submitWork(cudaStream_t stream, const std::string &name, const std::vector<Access> &accesses,
                const std::function<void()> &work);
/// Notes an access by the stream's running task, and faults if it races with another stream's.
void touch(cudaStream_t stream, const std::string &name, const Access &access);

/// Runs the stream's tasks before `position`, and what they wait for. Returns whether it could.
bool advance(cudaStream_t stream, int64_t position);
/// As `advance`, but also brings the peers of collectives along.
bool settle(cudaStream_t stream, int64_t position);
/// Later tasks of any stream follow these.
void learn(const Clock &clock);

} // namespace cuda_double

#endif // SHOAL_RUNTIME_TEST_MACHINE_H
