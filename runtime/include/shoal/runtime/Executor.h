// Runs a program's step on the ranks of this process.
#ifndef SHOAL_RUNTIME_EXECUTOR_H
#define SHOAL_RUNTIME_EXECUTOR_H

#include "shoal/runtime/Job.h"

#include <cstddef>
#include <functional>

namespace shoal::runtime {

struct ExecutorOptions {
  /// Per rank. A run repeats bit for bit on the same number.
  int64_t threads = 1;
  double timeoutSeconds = defaultTimeoutSeconds;
  /// Starts the arenas as 0xFF bytes, which are NaN in every float type, instead of zeros.
  bool poison = false;
  /// Takes host memory only as it is first written, and not before the first step.
  bool lazyPages = false;
  /// Records when each instruction of a step runs.
  bool recordsTimings = false;
  /// Host memory that the caller needs besides, for the check that everything fits.
  int64_t reservedBytes = 0;
};

/// A range of one rank's arena.
struct ArenaRange {
  int64_t rank = 0, offsetBytes = 0, sizeBytes = 0;
};

/// One run of an instruction that holds no others. Times count from the start of the step.
struct Timing {
  const Instruction *instruction = nullptr;
  double startSeconds = 0, endSeconds = 0;
};

/// Owns an arena for each local rank, which need not be host memory. Between steps, `read` and
/// `write` may run on several threads at once, one for each rank.
class Executor {
public:
  virtual ~Executor() = default;

  virtual const Program &program() const = 0;
  virtual RankRange localRanks() const = 0;

  /// Lends the range to `use` as host memory.
  virtual Status read(ArenaRange range, const std::function<Status(const std::byte *)> &use) = 0;
  /// Lets `fill` set the range. Bytes that it leaves alone may then hold anything.
  virtual Status write(ArenaRange range, const std::function<Status(std::byte *)> &fill) = 0;

  /// Returns when every local rank has finished the step. `number` is for messages. After an
  /// error, the arenas hold nothing of use.
  virtual Status step(int64_t number) = 0;

  /// What a local rank recorded in the last step, if it was asked to and its executor can.
  virtual std::span<const Timing> timings(int64_t rank) const { return {}; }
};

/// The program and the job must outlive the executor. Every process of the job calls this.
Result<std::unique_ptr<Executor>> createCpuExecutor(const Program &program, Job &job,
                                                    const ExecutorOptions &options);

/// Checks all that an executor relies on: that indices, addresses and sizes are in range, and that
/// shapes agree. It cannot see into kernels.
Status validate(const Program &program);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_EXECUTOR_H
