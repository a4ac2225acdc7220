// Each process writes its messages, in parts, under keys that it numbers. The leader reads those of
// the others, and they read the leader's.
#include "collectives/sockets/StoreJob.h"

#include "collectives/sockets/Admission.h"
#include "collectives/sockets/TorchStore.h"
#include "support/Text.h"
#include "support/Threads.h"

#include <numeric>

namespace shoal::runtime {
namespace {

/// The last byte of a part.
enum Mark : char { Last = '.', More = '+', Failed = '!', Gone = '-' };

class StoreJob final : public Job {
public:
  StoreJob(TorchStore store, int64_t index, int64_t count)
      : store(std::move(store)), index(index), count(count), parts(count) {}

  /// The store outlives a restart, and hosts count restarts differently. So each process leaves a
  /// nonce, and the leader answers to that with a name for this attempt.
  Status meet(const std::string &jobName) {
    auto helloOf = [&](int64_t process) { return concat("/shoal/", jobName, "/hello/", process); };
    SHOAL_LET(nonce, makeNonce());
    attempt = "/shoal/" + nonce;
    if (!isLeader()) {
      SHOAL_TRY(store.set(helloOf(index), attempt));
      SHOAL_LET(isAnswered, store.await({&attempt, 1}, store.timeoutSeconds));
      SHOAL_TRY(isAnswered ? Status() : silenceOf(0));
      SHOAL_LET(answer, store.get({&attempt, 1}));
      attempt = answer.front();
      return send("", Last);
    }
    std::vector<int64_t> missing = listOthers();
    std::vector<std::string> answered(count);
    for (Patience patience(store.timeoutSeconds); !missing.empty();) {
      if (patience.expired())
        return silenceOf(missing.front());
      for (int64_t process : std::exchange(missing, {})) {
        std::string hello = helloOf(process);
        SHOAL_LET(hasCome, store.has(nextKeyOf(process)));
        if (hasCome)
          continue;
        missing.push_back(process);
        SHOAL_LET(hasCalled, store.has(hello));
        if (!hasCalled)
          continue;
        SHOAL_LET(names, store.get({&hello, 1}));
        if (names.front() != std::exchange(answered[process], names.front()))
          SHOAL_TRY(store.set(names.front(), attempt));
      }
      if (std::string first = missing.empty() ? "" : nextKeyOf(missing.front()); !first.empty())
        SHOAL_TRY(store.await({&first, 1}, 0).status());
    }
    return gather("").status();
  }

  int64_t processIndex() const override { return index; }
  int64_t processCount() const override { return count; }

  Result<std::vector<std::string>> gather(std::string bytes) override {
    if (!isLeader()) {
      SHOAL_TRY(send(bytes, Last));
      return std::vector<std::string>();
    }
    SHOAL_LET(all, receive(listOthers()));
    all.front() = std::move(bytes);
    // All have now read what was broadcast before.
    SHOAL_TRY(store.erase(std::exchange(spentKeys, {})));
    return all;
  }

  Result<std::string> broadcast(std::string bytes) override {
    if (isLeader()) {
      SHOAL_TRY(send(bytes, Last));
      return bytes;
    }
    SHOAL_LET(all, receive({0}));
    return std::move(all.front());
  }

  Result<std::unique_ptr<Collectives>> connect(const Topology &) override {
    return makeError("collectives on host memory between processes need --backend mpi");
  }

  void leave(const Status &outcome) override {
    store.timeoutSeconds = 0.1;
    (void)(outcome.ok() || hasAgreedToFail() ? send("", Gone) : send(outcome.message(), Failed));
  }

private:
  std::vector<int64_t> listOthers() const {
    std::vector<int64_t> others(count - 1);
    std::iota(others.begin(), others.end(), 1);
    return others;
  }

  std::string nextKeyOf(int64_t process) const {
    return concat(attempt, "/", process, "/", parts[process]);
  }

  Status silenceOf(int64_t process) const {
    return makeError("no word from process ", process, " for ",
                     formatSeconds(store.timeoutSeconds));
  }

  Status send(std::string_view bytes, Mark mark) {
    do {
      std::string part(bytes.substr(0, TorchStore::mostValueBytes - 1));
      bytes.remove_prefix(part.size());
      SHOAL_TRY(store.set(nextKeyOf(index), part + static_cast<char>(bytes.empty() ? mark : More)));
      if (isLeader())
        spentKeys.push_back(nextKeyOf(index));
      ++parts[index];
    } while (!bytes.empty());
    return {};
  }

  /// The result is by process.
  Result<std::vector<std::string>> receive(std::vector<int64_t> senders) {
    std::vector<std::string> messages(count);
    while (!senders.empty()) {
      std::vector<std::string> keys(senders.size());
      std::ranges::transform(senders, keys.begin(),
                             [&](int64_t process) { return nextKeyOf(process); });
      // The others outwait the leader, which knows better whom to blame.
      SHOAL_LET(haveCome, store.await(keys, store.timeoutSeconds + (isLeader() ? 0 : 1)));
      for (size_t at = 0; at < keys.size() && !haveCome; ++at) {
        SHOAL_LET(hasCome, store.has(keys[at]));
        SHOAL_TRY(hasCome ? Status() : silenceOf(senders[at]));
      }
      SHOAL_LET(received, store.get(keys));
      if (isLeader())
        spentKeys.insert(spentKeys.end(), keys.begin(), keys.end());
      for (size_t at = 0; int64_t process : std::exchange(senders, {})) {
        std::string &part = received[at++], &message = messages[process];
        char mark = part.empty() ? static_cast<char>(Gone) : part.back();
        if (mark == Gone)
          return makeError("process ", process, ": it has gone away");
        message.append(part, 0, part.size() - 1);
        if (mark == Failed)
          return makeError("process ", process, " failed: ", message);
        if (++parts[process], mark == More)
          senders.push_back(process);
      }
    }
    return messages;
  }

  TorchStore store;
  int64_t index, count;
  std::string attempt;
  /// By process: how many parts it has written, as far as this one has seen.
  std::vector<int64_t> parts;
  std::vector<std::string> spentKeys;
};

} // namespace

Result<std::unique_ptr<Job>> joinStoreJob(const Endpoint &store, const std::string &jobName,
                                          int64_t processIndex, int64_t processCount,
                                          double timeoutSeconds) {
  Result<TorchStore> connected = TorchStore::connect(store, timeoutSeconds);
  SHOAL_TRY(connected.status().within(printable(store.host), ":", store.port));
  auto job = std::make_unique<StoreJob>(std::move(*connected), processIndex, processCount);
  SHOAL_TRY(job->meet(jobName));
  return job;
}

} // namespace shoal::runtime
