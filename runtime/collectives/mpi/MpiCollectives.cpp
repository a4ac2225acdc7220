// Collectives between MPI processes, each of which holds one or more ranks.
//
// A process carries collectives out one at a time, in the order in which its ranks start them. A
// rank that waits does that itself; while all are computing, the network's thread does.
#include "collectives/mpi/Relay.h"

namespace shoal::runtime {
namespace {

class MpiCollectives final : public Collectives, NetworkUser {
public:
  MpiCollectives(Network &network, const Job &job, const Topology &topology)
      : network(network), job(job),
        rendezvous(topology, job.ranksOf(job.processIndex(), rankCount(topology.mesh))),
        relay(network, rendezvous.ranks, topology.timeoutSeconds) {
    for (std::vector<std::vector<int64_t>> &alike : groupTableOf(topology)) {
      std::vector<SpreadGroup> &own = groups.emplace_back();
      for (std::vector<int64_t> &ranks : alike)
        if (SpreadGroup group(std::move(ranks), job, rankCount(topology.mesh)); group.ownParty >= 0)
          own.push_back(std::move(group));
    }
    std::scoped_lock guard(network.lock);
    network.beginExchange();
    network.attach(this, &job);
  }

  ~MpiCollectives() override {
    // Ends a collective that was started and never waited for.
    (void)rendezvous.fail(makeError("it left in the middle of a collective"));
    std::scoped_lock guard(network.lock);
    if (network.isAttached(this))
      network.attach(nullptr, nullptr);
  }

  RankRange localRanks() const override { return rendezvous.ranks; }

  Status start(int64_t rank, const Call &call) override {
    if (!network.isAttached(this)) {
      std::scoped_lock guard(network.lock);
      network.attach(this, &job);
    }
    if (Status status = rendezvous.arrive(rank, call); !status.ok())
      return stop(status);
    if (call.overlapped)
      network.wake();
    return {};
  }

  Status wait(int64_t rank, const Call &call) override {
    Result<Meeting *> meeting = rendezvous.find(rank, call);
    if (!meeting.ok() || !rendezvous.awaitComplete(**meeting).ok())
      return stop(rendezvous.failure());
    int64_t sequence = (*meeting)->sequence;
    auto isOver = [&] { return completed > sequence || rendezvous.hasFailed(); };
    ++network.waiters;
    while (!isOver()) {
      if (std::unique_lock guard(network.lock, std::try_to_lock); guard)
        runUpTo(sequence);
      else
        rendezvous.bell.waitAWhile(isOver, 500e-6);
    }
    --network.waiters;
    if (completed <= sequence)
      return stop(rendezvous.failure());
    rendezvous.leave(rank, **meeting);
    return {};
  }

  void abort(const Status &reason) override { (void)stop(reason); }

private:
  /// Once this has the lock, no other thread is using the ranks' buffers.
  Status stop(const Status &reason) {
    Status first = rendezvous.fail(reason);
    std::scoped_lock guard(network.lock);
    (void)network.fail(first);
    return first;
  }

  Rendezvous &meetings() override { return rendezvous; }
  void catchUp() override { runUpTo(std::numeric_limits<int64_t>::max()); }

  void runUpTo(int64_t last) {
    while (completed <= last && !rendezvous.hasFailed()) {
      const Meeting *meeting = rendezvous.findComplete(completed);
      if (!meeting)
        return;
      network.activity = nameOf(meeting->seats.front().call->kind);
      // An error has reached the rendezvous through the network.
      for (const SpreadGroup &group : groups[meeting->seats.front().call->group])
        if (!relay.run(*meeting, group).ok())
          return;
      network.activity = {};
      ++completed;
      rendezvous.bell.ring();
    }
  }

  Network &network;
  const Job &job;
  Rendezvous rendezvous;
  Relay relay;
  /// For each set of axes, the groups that have a rank in this process.
  std::vector<std::vector<SpreadGroup>> groups;
  std::atomic<int64_t> completed = 0;
};

} // namespace

std::unique_ptr<Collectives> connectMpi(Network &network, const Job &job,
                                        const Topology &topology) {
  return std::make_unique<MpiCollectives>(network, job, topology);
}

} // namespace shoal::runtime
