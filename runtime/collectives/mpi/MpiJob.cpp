#include "collectives/mpi/Network.h"
#include "support/Text.h"

namespace shoal::runtime {
namespace {

class MpiJob final : public Job {
public:
  MpiJob(std::unique_ptr<Network> network, double timeoutSeconds)
      : network(std::move(network)), timeoutSeconds(timeoutSeconds) {}

  int64_t processIndex() const override { return network->processIndex(); }
  int64_t processCount() const override { return network->processCount(); }

  Result<std::vector<std::string>> gather(std::string bytes) override {
    Exchange exchange(*network);
    if (!isLeader()) {
      SHOAL_TRY(sendTo(0, 1, bytes));
      return std::vector<std::string>();
    }
    SHOAL_LET(all, receiveFrom(1, network->processCount()));
    all.insert(all.begin(), std::move(bytes));
    return std::move(all);
  }

  Result<std::string> broadcast(std::string bytes) override {
    Exchange exchange(*network);
    if (isLeader()) {
      SHOAL_TRY(sendTo(1, network->processCount(), bytes));
      return bytes;
    }
    SHOAL_LET(received, receiveFrom(0, 1));
    return std::move(received.front());
  }

  Result<std::unique_ptr<Collectives>> connect(const Topology &topology) override {
    if (rankCount(topology.mesh) < processCount())
      return makeError(countOf(rankCount(topology.mesh), "rank"), " cannot fill ", processCount(),
                       " processes");
    if (processCount() == 1)
      return connectLocal(topology);
    return connectMpi(*network, *this, topology);
  }

  void setLastWords(const LastWords &words) override {
    std::scoped_lock guard(network->lock);
    network->lastWords = words;
  }

  void leave(const Status &outcome) override {
    if (!outcome.ok() && !hasAgreedToFail())
      return network->leave(outcome);
    // Finalizing has no time-out, so first make sure that everyone has come this far.
    network->leave(agree({}));
  }

private:
  struct Exchange {
    explicit Exchange(Network &network) : network(network) {
      ++network.waiters;
      network.lock.lock();
      network.beginExchange();
    }
    ~Exchange() {
      network.lock.unlock();
      --network.waiters;
    }
    Network &network;
  };

  Status sendTo(int first, int end, const std::string &bytes) {
    int64_t size = std::ssize(bytes);
    for (int process = first; process < end; ++process) {
      network->send(&size, sizeof(size), process, Network::exchangeTag);
      network->send(bytes.data(), size, process, Network::exchangeTag);
    }
    return network->finish(timeoutSeconds);
  }

  Result<std::vector<std::string>> receiveFrom(int first, int end) {
    std::vector<int64_t> sizes(end - first);
    std::vector<std::string> all(end - first);
    for (int process = first; process < end; ++process)
      network->receive(&sizes[process - first], sizeof(int64_t), process, Network::exchangeTag);
    SHOAL_TRY(network->finish(timeoutSeconds));
    for (int process = first; process < end; ++process) {
      std::string &bytes = all[process - first];
      bytes.resize(sizes[process - first]);
      network->receive(bytes.data(), std::ssize(bytes), process, Network::exchangeTag);
    }
    SHOAL_TRY(network->finish(timeoutSeconds));
    return all;
  }

  std::unique_ptr<Network> network;
  double timeoutSeconds;
};

} // namespace

Result<std::unique_ptr<Job>> joinMpiJob(double timeoutSeconds) {
  SHOAL_LET(launcher, findLauncher());
  if (launcher && launcher->name == "torchrun" && launcher->processCount > 1)
    return makeError("MPI cannot join processes that torchrun started; use mpirun");
  SHOAL_LET(network, Network::start());
  if (launcher && launcher->processCount > network->processCount())
    return makeError(launcher->name, " started ", launcher->processCount,
                     " processes, but MPI sees ", network->processCount(),
                     "; use mpirun, or srun --mpi=pmix");
  return std::make_unique<MpiJob>(std::move(network), timeoutSeconds);
}

} // namespace shoal::runtime
