// Matches up the calls that the ranks of one process make, and holds their first error.
#ifndef SHOAL_RUNTIME_COLLECTIVES_RENDEZVOUS_H
#define SHOAL_RUNTIME_COLLECTIVES_RENDEZVOUS_H

#include "shoal/runtime/Collectives.h"
#include "support/Threads.h"

#include <deque>
#include <mutex>

namespace shoal::runtime {

/// One collective, from the first local rank's start to the end of the last one's wait. It fills
/// one cache line, since each line that ranks share adds to the time of a small collective.
struct alignas(64) Meeting {
  struct alignas(64) Seat {
    /// Fixed from when all have arrived until the work is done.
    const Call *call = nullptr;
    /// For the back end: how many tasks of this rank's share of the work are taken.
    std::atomic<int64_t> tasksTaken = 0;
  };

  /// By local rank.
  std::vector<Seat> seats;
  /// How many collectives came before it, or -1 if the meeting is free for reuse.
  std::atomic<int64_t> sequence = -1;
  uint64_t signature = 0;
  std::atomic<int32_t> arrived = 0, departed = 0;
  std::atomic<int64_t> tasksDone = 0;

  bool isComplete() const { return arrived == std::ssize(seats); }
};

class Rendezvous {
public:
  Rendezvous(Topology topology, RankRange ranks);

  const Topology topology;
  const RankRange ranks;
  /// Rung at each change that a rank may be waiting for.
  Bell bell;

  /// Whether the call is sound, which `arrive` checks too.
  Status admits(int64_t rank, const Call &call);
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
  /// Only the rank's own calls change it.
  struct alignas(64) Attendance {
    /// Guarded by the mutex.
    int64_t started = 0;
    std::vector<Meeting *> meetings;
  };

  Meeting &open(int64_t sequence, uint64_t signature);
  Status describeMismatch(int64_t rank, const Call &call, const Meeting &meeting) const;

  std::deque<Meeting> meetings;
  std::vector<Attendance> attendance;
  Status firstFailure;
  std::atomic<bool> failed = false;
  alignas(64) SpinLock mutex;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_COLLECTIVES_RENDEZVOUS_H
