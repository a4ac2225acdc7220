// The processes that run one program together.
#ifndef SHOAL_RUNTIME_JOB_H
#define SHOAL_RUNTIME_JOB_H

#include "shoal/runtime/Collectives.h"

#include <functional>

namespace shoal::runtime {

/// When one process dies, a launcher kills the others long before their time-out. So once
/// `isEnding` holds, a wait that drags on calls the roll, and reports who is silent. It then goes
/// on waiting, since that process may only be slow. Both are called from any thread.
struct LastWords {
  std::function<bool()> isEnding;
  std::function<void(const std::string &)> report;
};

/// Carries what processes tell each other between steps. All make the same calls in the same
/// order, from one thread, and while no collective is under way. Process 0 is the leader.
class Job {
public:
  virtual ~Job() = default;

  virtual int64_t processIndex() const = 0;
  virtual int64_t processCount() const = 0;
  bool isLeader() const { return processIndex() == 0; }

  /// The leader gets every process's bytes, in order, and the others get nothing.
  virtual Result<std::vector<std::string>> gather(std::string bytes) = 0;
  /// Returns the leader's bytes.
  virtual Result<std::string> broadcast(std::string bytes) = 0;

  /// Collectives on host memory, which must not outlive the job.
  virtual Result<std::unique_ptr<Collectives>> connect(const Topology &topology) = 0;

  /// Only a job that can call the roll has a use for them.
  virtual void setLastWords(const LastWords &) {}

  /// Leaves the job, after which no call may follow. An error that `agree` did not share ends the
  /// other processes too.
  virtual void leave(const Status &outcome) = 0;

  /// Returns, on every process, the first error that any of them brings.
  Status agree(const Status &own);
  /// Fails on every process, as `agree` does, unless all bring the same text. The error names
  /// `subject`, the first process that differs, and both texts.
  Status agreeOn(std::string_view subject, const std::string &text);
  /// Whether `agree` has returned an error, which all processes then know.
  bool hasAgreedToFail() const { return agreedToFail; }

  /// Refuses fewer ranks than processes.
  Status checkRanks(int64_t ranks) const;
  /// Ranks are dealt to processes in consecutive runs, as evenly as can be.
  RankRange ranksOf(int64_t process, int64_t ranks) const;
  int64_t processOf(int64_t rank, int64_t ranks) const;

private:
  bool agreedToFail = false;
};

/// A job of this process alone.
std::unique_ptr<Job> startLocalJob();

/// A job of all processes of MPI_COMM_WORLD. It initializes MPI unless the caller has.
Result<std::unique_ptr<Job>> joinMpiJob(double timeoutSeconds);

/// What a launcher has told this process through its environment.
struct Launcher {
  /// "torchrun", "mpirun" or "srun".
  std::string name;
  int64_t processIndex = 0, processCount = 1;
  /// Among the processes on this host.
  int64_t indexOnHost = 0;
};

/// The innermost launcher, if there is one.
Result<std::optional<Launcher>> findLauncher();

/// The job that a launcher has started: over MPI under mpirun, and else through torchrun's store or
/// over TCP, with no collectives of its own. Without a launcher, a local job.
Result<std::unique_ptr<Job>> joinLaunchedJob(double timeoutSeconds);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_JOB_H
