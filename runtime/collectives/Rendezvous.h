// Matches up the calls that the ranks of one process make, and holds their first error.
#ifndef SHOAL_RUNTIME_COLLECTIVES_RENDEZVOUS_H
#define SHOAL_RUNTIME_COLLECTIVES_RENDEZVOUS_H

#include "shoal/runtime/Collectives.h"
#include "support/Threads.h"

#include <deque>
#include <mutex>

namespace shoal::runtime {

/// One collective, from the first local rank's start to the end of the last one's wait.
struct Meeting {
  /// By local rank. Fixed from when all have arrived until the work is done.
  std::vector<const Call *> calls;
  /// How many collectives came before it, or -1 if the meeting is free for reuse.
  int64_t sequence = -1;
  uint64_t signature = 0;
  int64_t departed = 0;
  std::atomic<int64_t> arrived = 0;
  /// For the back end to share out the work.
  std::atomic<int64_t> nextTask = 0, tasksDone = 0;

  bool isComplete() const { return arrived == std::ssize(calls); }
};

class Rendezvous {
public:
  Rendezvous(Topology topology, RankRange ranks);

  const Topology topology;
  const RankRange ranks;
  /// Rung at each change that a rank may be waiting for.
  Bell bell;

  Status arrive(int64_t rank, const Call &call);
  /// The meeting to which the rank brought this call.
  Result<Meeting *> find(int64_t rank, const Call &call);
  void leave(int64_t rank, Meeting &meeting);

  /// The collective with this sequence number, if all local ranks have started it.
  Meeting *findComplete(int64_t sequence);
  /// Waits until all local ranks have arrived, or fails at the time-out.
  Status awaitComplete(const Meeting &meeting);

  struct Laggard {
    int64_t rank, started;
  };
  /// The local rank that has started the fewest collectives.
  Laggard slowestRank();

  /// Records an error unless there is one, wakes all ranks, and returns the first error.
  Status fail(const Status &reason);
  bool hasFailed() const { return failed; }
  Status failure() const { return failed ? firstFailure : Status(); }

private:
  Meeting &open(int64_t sequence, uint64_t signature);
  Status describeMismatch(int64_t rank, const Call &call, const Meeting &meeting) const;

  SpinLock mutex;
  std::deque<Meeting> meetings;
  std::vector<int64_t> started;
  Status firstFailure;
  std::atomic<bool> failed = false;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_COLLECTIVES_RENDEZVOUS_H
