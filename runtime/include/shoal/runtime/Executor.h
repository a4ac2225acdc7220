// Runs one program on the ranks of this process, in memory of its own.
#ifndef SHOAL_RUNTIME_EXECUTOR_H
#define SHOAL_RUNTIME_EXECUTOR_H

#include "shoal/runtime/Team.h"

namespace shoal::runtime {

/// A range of one rank's arena.
struct ArenaRange {
  int64_t rank = 0, offsetBytes = 0, sizeBytes = 0;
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

  /// What a local rank recorded in the last step, if it was asked to.
  virtual std::span<const Timing> timings(int64_t rank) const { return {}; }
};

/// The program and the job must outlive the executor. Every process of the job calls this.
Result<std::unique_ptr<Executor>> createCpuExecutor(const Program &program, Job &job,
                                                    const ExecutorOptions &options);

/// Likewise, on a team that is there.
Result<std::unique_ptr<Executor>> createExecutorOn(std::shared_ptr<Team> team,
                                                   const Program &program);

/// Checks all that an executor relies on: that indices, addresses and sizes are in range, and that
/// shapes agree. It cannot see into kernels.
Status validate(const Program &program);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_EXECUTOR_H
