// Messages between the processes of an MPI job, and what happens when one does not come.
#ifndef SHOAL_RUNTIME_COLLECTIVES_MPI_NETWORK_H
#define SHOAL_RUNTIME_COLLECTIVES_MPI_NETWORK_H

#include "collectives/Rendezvous.h"
#include "shoal/runtime/Job.h"

#include <array>
#include <mpi.h>

namespace shoal::runtime {

/// What the network needs of the collectives that are using it.
class NetworkUser {
public:
  virtual ~NetworkUser() = default;
  virtual Rendezvous &meetings() = 0;
  /// Carries out the collectives that all local ranks have started. The lock is held.
  virtual void catchUp() = 0;
};

/// MPI moves data only inside its own calls, so a thread of this class makes them while ranks
/// compute. It also answers roll calls, by which a process that has waited too long finds out
/// which other is to blame.
class Network {
public:
  static Result<std::unique_ptr<Network>> start();
  ~Network();

  int processIndex() const { return index; }
  int processCount() const { return count; }

  /// Has the background thread call `catchUp`.
  void wake();
  /// Ends the background thread, and then MPI. An outcome that is an error is sent to the others.
  void leave(const Status &outcome);

  /// Threads that have nothing to do but wait for the network. While there are none, it polls
  /// seldom.
  std::atomic<int> waiters = 0;
  /// Executors that share a job take turns, and the one that last stepped is attached.
  bool isAttached(const NetworkUser *candidate) const { return user == candidate; }

  /// Must be held for everything below.
  std::mutex lock;

  LastWords lastWords;
  /// For messages: the collective under way, or empty.
  std::string_view activity;

  void attach(NetworkUser *newUser, const Job *ownJob);
  /// Counts a call of Job, so that a roll call can tell who is behind.
  void beginExchange() { ++exchanges; }

  static constexpr int exchangeTag = 2, firstFreeTag = 3, lastTag = 32767;

  /// The bytes must live until `finish` returns. After an error MPI is never called again, so
  /// nothing touches them later.
  void send(const void *data, int64_t sizeBytes, int process, int tag);
  void receive(void *data, int64_t sizeBytes, int process, int tag);
  Status finish(double timeoutSeconds);

  /// Tells the other processes, unless an error came first. Returns the first error.
  Status fail(const Status &reason);
  const Status &failure() const { return firstFailure; }

private:
  struct Notice {
    enum Kind : int64_t { RollCall, Answer, Failure } kind = RollCall;
    /// For an answer: how far the process has come, and its slowest rank, or -1.
    std::array<int64_t, 2> progress{};
    int64_t rank = -1;
    std::array<char, 480> text{};
  };

  Network() = default;
  Status connect();
  void serve();
  bool succeeded(int code, std::string_view call);
  bool isFinished();
  void pause(double waitedSeconds) const;

  void post(const Notice &notice, int process);
  bool hasPostedAll();
  void readNotices();
  Notice ownAnswer();
  void takeRollCall(double seconds);
  std::string nameOf(int process) const;
  void reportSilence();
  std::string blame(double waitedSeconds);

  MPI_Comm world = MPI_COMM_NULL;
  int index = 0, count = 1;
  bool ownsMpi = false;
  std::vector<std::array<char, 64>> hosts;
  std::vector<MPI_Request> requests;
  std::deque<std::pair<Notice, MPI_Request>> outbox;
  std::vector<std::optional<Notice>> answers;
  int64_t exchanges = 0;
  Status firstFailure;

  std::atomic<NetworkUser *> user = nullptr;
  const Job *job = nullptr;
  std::thread background;
  std::atomic<bool> hasWork = false, isStopping = false;
  Bell bell;
};

std::unique_ptr<Collectives> connectMpi(Network &network, const Job &job, const Topology &topology);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_COLLECTIVES_MPI_NETWORK_H
