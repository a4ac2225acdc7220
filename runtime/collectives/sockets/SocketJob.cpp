#include "collectives/sockets/SocketJob.h"

#include "shoal/runtime/File.h"
#include "support/Checksum.h"
#include "support/Text.h"
#include "support/Threads.h"

#include <cerrno>
#include <cstring>
#include <deque>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

namespace shoal::runtime {
namespace {

constexpr int pollMilliseconds = 100;
constexpr int64_t mostStrangers = 64;
constexpr int socketFlags = SOCK_CLOEXEC | SOCK_NONBLOCK;

struct Greeting {
  uint64_t job = 0;
  int64_t processIndex = 0;
};

struct Frame {
  uint64_t sizeBytes = 0;
  /// If not 0, the bytes say why the sender is leaving.
  uint64_t isError = 0;
};

bool becomesReady(const Descriptor &socket, short event) {
  pollfd watched{socket.get(), event, 0};
  return poll(&watched, 1, pollMilliseconds) > 0;
}

/// Sends or receives exactly `size` bytes.
Status transfer(const Descriptor &socket, short event, void *data, size_t size, double seconds) {
  Patience patience(seconds);
  for (size_t done = 0; done < size;) {
    char *next = static_cast<char *>(data) + done;
    ssize_t count = event == POLLIN ? recv(socket.get(), next, size - done, 0)
                                    : send(socket.get(), next, size - done, MSG_NOSIGNAL);
    if (count > 0)
      done += count;
    else if (count == 0 || (errno != EAGAIN && errno != EINTR))
      return makeError("it has gone away");
    else if (!becomesReady(socket, event) && patience.expired())
      return makeError("no word from it for ", formatSeconds(seconds));
  }
  return {};
}

void enable(const Descriptor &socket, int level, int option) {
  int on = 1;
  (void)setsockopt(socket.get(), level, option, &on, sizeof(on));
}

using Addresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

/// A null host means every address of this machine.
Result<Addresses> resolve(const char *host, int64_t port) {
  addrinfo hints{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM}, *found = nullptr;
  if (int code = getaddrinfo(host, concat(port).c_str(), &hints, &found); code != 0)
    return makeError("cannot find the host: ", gai_strerror(code));
  return Addresses(found, freeaddrinfo);
}

Result<Descriptor> listenAt(const MeetingPoint &point) {
  // A host's own name often leads to its loopback address, where other hosts cannot reach it.
  bool isLoopback =
      point.host == "localhost" || point.host == "::1" || point.host.starts_with("127.");
  SHOAL_LET(addresses, resolve(isLoopback ? point.host.c_str() : nullptr, point.port));
  // Listening at every IPv6 address takes IPv4 too.
  for (int family : {AF_INET6, AF_INET}) {
    for (const addrinfo *address = addresses.get(); address; address = address->ai_next) {
      if (address->ai_family != family)
        continue;
      Descriptor listener(socket(family, SOCK_STREAM | socketFlags, 0));
      enable(listener, SOL_SOCKET, SO_REUSEADDR);
      if (bind(listener.get(), address->ai_addr, address->ai_addrlen) == 0 &&
          listen(listener.get(), SOMAXCONN) == 0)
        return listener;
    }
  }
  return makeError("cannot listen: ", lastSystemError(), "; choose a port with SHOAL_PORT");
}

/// While nobody listens, the system may give a socket the very port that it calls.
bool isItsOwnPeer(const Descriptor &link) {
  sockaddr_storage own{}, peer{};
  socklen_t ownSize = sizeof(own), peerSize = sizeof(peer);
  return getsockname(link.get(), reinterpret_cast<sockaddr *>(&own), &ownSize) == 0 &&
         getpeername(link.get(), reinterpret_cast<sockaddr *>(&peer), &peerSize) == 0 &&
         std::memcmp(&own, &peer, ownSize) == 0;
}

std::optional<Descriptor> tryToConnect(const addrinfo &address) {
  Descriptor link(socket(address.ai_family, SOCK_STREAM | socketFlags, 0));
  if (::connect(link.get(), address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS)
    return std::nullopt;
  for (Patience patience(2); !becomesReady(link, POLLOUT);)
    if (patience.expired())
      return std::nullopt;
  int error = 0;
  socklen_t size = sizeof(error);
  if (getsockopt(link.get(), SOL_SOCKET, SO_ERROR, &error, &size) != 0 || error != 0 ||
      isItsOwnPeer(link))
    return std::nullopt;
  return link;
}

class SocketJob final : public Job {
public:
  SocketJob(int64_t index, int64_t count, double timeoutSeconds)
      : index(index), count(count), timeoutSeconds(timeoutSeconds), links(index == 0 ? count : 1) {}

  Status meet(const MeetingPoint &point) {
    uint64_t job = checksumOf(concat("shoal 1 ", count, " ", point.jobName));
    Status status = isLeader() ? admitAll(point, job) : reachLeader(point, job);
    return status.within(printable(point.host), ":", point.port);
  }

  int64_t processIndex() const override { return index; }
  int64_t processCount() const override { return count; }

  Result<std::vector<std::string>> gather(std::string bytes) override {
    std::vector<std::string> all;
    if (!isLeader()) {
      SHOAL_TRY(sendTo(0, bytes));
      return all;
    }
    all.push_back(std::move(bytes));
    for (int64_t process = 1; process < count; ++process) {
      SHOAL_LET(received, receiveFrom(process));
      all.push_back(std::move(received));
    }
    return all;
  }

  Result<std::string> broadcast(std::string bytes) override {
    if (!isLeader())
      return receiveFrom(0);
    for (int64_t process = 1; process < count; ++process)
      SHOAL_TRY(sendTo(process, bytes));
    return bytes;
  }

  Result<std::unique_ptr<Collectives>> connect(const Topology &) override {
    return makeError("collectives on host memory between processes need --backend mpi");
  }

  void leave(const Status &outcome) override {
    timeoutSeconds = 0.1;
    std::string reason = outcome.message();
    if (!outcome.ok() && !hasAgreedToFail())
      for (size_t process = 0; process < links.size(); ++process)
        if (links[process].isOpen())
          (void)sendTo(static_cast<int64_t>(process), reason, true);
    links.clear();
  }

private:
  /// A connection whose greeting is not yet whole.
  struct Caller {
    Descriptor link;
    Greeting greeting;
    size_t receivedBytes = 0;
  };

  /// Callers are heard side by side, so that a silent stranger keeps nobody waiting.
  Status admitAll(const MeetingPoint &point, uint64_t job) {
    SHOAL_LET(listener, listenAt(point));
    Patience patience(timeoutSeconds);
    std::deque<Caller> callers;
    for (int64_t missing = 1; missing < count;) {
      if (links[missing].isOpen()) {
        ++missing;
        continue;
      }
      if (patience.expired())
        return makeError("no word from process ", missing, " for ", formatSeconds(timeoutSeconds));
      std::vector<pollfd> watched{{listener.get(), POLLIN, 0}};
      for (const Caller &caller : callers)
        watched.push_back({caller.link.get(), POLLIN, 0});
      (void)poll(watched.data(), watched.size(), pollMilliseconds);
      for (size_t caller = 0; caller < callers.size(); ++caller)
        if (watched[caller + 1].revents != 0)
          SHOAL_TRY(hear(callers[caller], job));
      std::erase_if(callers, [](const Caller &caller) { return !caller.link.isOpen(); });

      Descriptor link(accept4(listener.get(), nullptr, nullptr, socketFlags));
      bool isOutOfFiles = !link.isOpen() && (errno == EMFILE || errno == ENFILE);
      if (isOutOfFiles && callers.empty())
        return makeError("cannot admit ", count, " processes: ", lastSystemError());
      if (isOutOfFiles || std::ssize(callers) > count + mostStrangers)
        callers.pop_front();
      if (link.isOpen())
        callers.push_back({std::move(link)});
    }
    return {};
  }

  /// Takes the caller's link once it has greeted or gone away.
  Status hear(Caller &caller, uint64_t job) {
    Greeting &greeting = caller.greeting;
    ssize_t received =
        recv(caller.link.get(), reinterpret_cast<char *>(&greeting) + caller.receivedBytes,
             sizeof(greeting) - caller.receivedBytes, 0);
    bool isGone = received == 0 || (received < 0 && errno != EAGAIN && errno != EINTR);
    caller.receivedBytes += std::max<ssize_t>(received, 0);
    if (!isGone && caller.receivedBytes < sizeof(greeting))
      return {};
    Descriptor link = std::move(caller.link);
    if (isGone || greeting.job != job || greeting.processIndex < 1 ||
        greeting.processIndex >= count)
      return {};
    if (links[greeting.processIndex].isOpen())
      return makeError("two processes have the number ", greeting.processIndex);
    enable(link, IPPROTO_TCP, TCP_NODELAY);
    SHOAL_TRY(transfer(link, POLLOUT, &greeting, sizeof(greeting), timeoutSeconds));
    links[greeting.processIndex] = std::move(link);
    return {};
  }

  Status reachLeader(const MeetingPoint &point, uint64_t job) {
    SHOAL_LET(addresses, resolve(point.host.c_str(), point.port));
    for (double end = nowSeconds() + timeoutSeconds; nowSeconds() < end; poll(nullptr, 0, 20)) {
      for (const addrinfo *address = addresses.get(); address; address = address->ai_next) {
        std::optional<Descriptor> link = tryToConnect(*address);
        if (!link)
          continue;
        enable(*link, IPPROTO_TCP, TCP_NODELAY);
        Greeting greeting{job, index}, echo;
        if (!transfer(*link, POLLOUT, &greeting, sizeof(greeting), timeoutSeconds).ok() ||
            !transfer(*link, POLLIN, &echo, sizeof(echo), timeoutSeconds).ok() || echo.job != job)
          return makeError("what listens there is not process 0 of this job; choose a port with "
                           "SHOAL_PORT");
        links[0] = std::move(*link);
        return {};
      }
    }
    return makeError("no word from process 0 for ", formatSeconds(timeoutSeconds));
  }

  Status sendTo(int64_t process, std::string &bytes, bool isError = false) {
    Frame frame{bytes.size(), isError ? 1U : 0U};
    SHOAL_TRY(transfer(links[process], POLLOUT, &frame, sizeof(frame), timeoutSeconds)
                  .within("process ", process));
    return transfer(links[process], POLLOUT, bytes.data(), bytes.size(), timeoutSeconds)
        .within("process ", process);
  }

  Result<std::string> receiveFrom(int64_t process) {
    // The others outwait the leader, which knows better whom to blame.
    double seconds = isLeader() ? timeoutSeconds : timeoutSeconds + 1;
    Frame frame;
    SHOAL_TRY(transfer(links[process], POLLIN, &frame, sizeof(frame), seconds)
                  .within("process ", process));
    if (frame.sizeBytes > uint64_t{1} << 32)
      return makeError("process ", process, " sent a damaged message");
    std::string bytes(frame.sizeBytes, '\0');
    SHOAL_TRY(transfer(links[process], POLLIN, bytes.data(), bytes.size(), seconds)
                  .within("process ", process));
    if (frame.isError != 0)
      return makeError("process ", process, " failed: ", bytes);
    return bytes;
  }

  int64_t index, count;
  double timeoutSeconds;
  /// By process.
  std::vector<Descriptor> links;
};

} // namespace

Result<std::unique_ptr<Job>> joinSocketJob(const MeetingPoint &point, int64_t processIndex,
                                           int64_t processCount, double timeoutSeconds) {
  auto job = std::make_unique<SocketJob>(processIndex, processCount, timeoutSeconds);
  SHOAL_TRY(job->meet(point));
  return job;
}

} // namespace shoal::runtime
