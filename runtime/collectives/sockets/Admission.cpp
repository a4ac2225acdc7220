// The leader sends a nonce. The caller answers with its own, its number, and a keyed hash of them
// all; the leader then sends another such hash. The secret itself never travels.
#include "collectives/sockets/Admission.h"

#include "support/Checksum.h"
#include "support/Text.h"
#include "support/Threads.h"

#include <array>
#include <cerrno>
#include <deque>
#include <fcntl.h>
#include <filesystem>
#include <poll.h>
#include <sha2.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

namespace shoal::runtime {
namespace {

constexpr int64_t mostStrangers = 64;

using Digest = std::array<uint8_t, SHA256_DIGEST_LENGTH>;
using Nonce = std::array<char, 32>;

struct Greeting {
  int64_t processIndex = 0;
  Nonce nonce{};
  Digest proof{};
};

std::string_view textOf(const auto &bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

Digest hash(std::string_view text) {
  SHA2_CTX context;
  Digest digest;
  SHA256Init(&context);
  SHA256Update(&context, reinterpret_cast<const uint8_t *>(text.data()), text.size());
  SHA256Final(digest.data(), &context);
  return digest;
}

/// HMAC, as in RFC 2104, under the secret's hash.
Digest sign(std::string_view secret, std::string_view text) {
  auto padded = [key = hash(secret)](uint8_t pad) {
    std::string block(SHA256_BLOCK_LENGTH, static_cast<char>(pad));
    for (size_t at = 0; at < key.size(); ++at)
      block[at] = static_cast<char>(key[at] ^ pad);
    return block;
  };
  return hash(concat(padded(0x5c), textOf(hash(concat(padded(0x36), text)))));
}

Result<Nonce> drawNonce() {
  Nonce nonce;
  SHOAL_LET(text, makeNonce());
  text.copy(nonce.data(), nonce.size());
  return nonce;
}

class Meeting {
public:
  Meeting(const MeetingPoint &point, int64_t count, double timeoutSeconds)
      : point(point), count(count), timeoutSeconds(timeoutSeconds) {}

  /// Callers are heard side by side, so that a silent stranger keeps nobody waiting.
  Status admitAll() {
    links.resize(count);
    SHOAL_LET(listener, listenAt(point.endpoint));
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
          SHOAL_TRY(hear(callers[caller]));
      std::erase_if(callers, [](const Caller &caller) { return !caller.link.isOpen(); });

      Descriptor link = acceptFrom(listener);
      bool isOutOfFiles = !link.isOpen() && (errno == EMFILE || errno == ENFILE);
      if (isOutOfFiles && callers.empty())
        return makeError("cannot admit ", count, " processes: ", lastSystemError());
      if (isOutOfFiles || std::ssize(callers) > count + mostStrangers)
        callers.pop_front();
      SHOAL_LET(nonce, drawNonce());
      if (link.isOpen() && sendAll(link, &nonce, sizeof(nonce), 0).ok())
        callers.push_back({std::move(link), nonce});
    }
    return {};
  }

  Status reachLeader(int64_t index) {
    // A leader that strangers crowd may hang up on us.
    for (double end = nowSeconds() + timeoutSeconds;; poll(nullptr, 0, 20)) {
      SHOAL_LET(link, connectTo(point.endpoint, end));
      if (!link)
        return makeError("no word from process 0 for ", formatSeconds(timeoutSeconds));
      SHOAL_LET(own, drawNonce());
      Greeting greeting{index, own};
      Nonce challenge;
      Digest answer;
      double seconds = end - nowSeconds();
      if (!receiveAll(*link, &challenge, sizeof(challenge), seconds).ok())
        continue;
      greeting.proof = prove("caller", challenge, greeting);
      if (!sendAll(*link, &greeting, sizeof(greeting), seconds).ok() ||
          !receiveAll(*link, &answer, sizeof(answer), seconds).ok())
        continue;
      if (answer != prove("leader", challenge, greeting))
        return makeError("what listens there is of another job, or has another secret; choose a "
                         "port with SHOAL_PORT, or if the hosts share no home folder, give all "
                         "processes one SHOAL_SECRET");
      links.push_back(std::move(*link));
      return {};
    }
  }

  std::vector<Descriptor> links;

private:
  /// A connection whose greeting is not yet whole.
  struct Caller {
    Descriptor link;
    Nonce challenge;
    Greeting greeting;
    size_t receivedBytes = 0;
  };

  Digest prove(std::string_view role, const Nonce &challenge, const Greeting &greeting) const {
    return sign(point.secret, concat(role, textOf(challenge), textOf(greeting.nonce),
                                     greeting.processIndex, "/", count, " ", point.jobName));
  }

  /// Takes the caller's link once it has greeted or gone away.
  Status hear(Caller &caller) {
    Greeting &greeting = caller.greeting;
    ssize_t received =
        recv(caller.link.get(), reinterpret_cast<char *>(&greeting) + caller.receivedBytes,
             sizeof(greeting) - caller.receivedBytes, 0);
    bool isGone = received == 0 || (received < 0 && errno != EAGAIN && errno != EINTR);
    caller.receivedBytes += std::max<ssize_t>(received, 0);
    if (!isGone && caller.receivedBytes < sizeof(greeting))
      return {};
    Descriptor link = std::move(caller.link);
    // Each challenge allows one guess, so the time that comparing takes tells nothing of use.
    if (isGone || greeting.proof != prove("caller", caller.challenge, greeting) ||
        greeting.processIndex < 1 || greeting.processIndex >= count) {
      Digest refusal{};
      (void)sendAll(link, &refusal, sizeof(refusal), 0);
      return {};
    }
    if (links[greeting.processIndex].isOpen())
      return makeError("two processes have the number ", greeting.processIndex);
    Digest answer = prove("leader", caller.challenge, greeting);
    SHOAL_TRY(sendAll(link, &answer, sizeof(answer), timeoutSeconds));
    links[greeting.processIndex] = std::move(link);
    return {};
  }

  const MeetingPoint &point;
  int64_t count;
  double timeoutSeconds;
};

/// Of processes that start at once, the first to give its file the name wins.
Status makeSecret(const std::filesystem::path &path) {
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  std::string draft = path.string() + ".XXXXXX";
  Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file.isOpen())
    return makeError(lastSystemError());
  Result<std::string> secret = makeNonce();
  Status status = secret.ok() ? file.writeAll(std::as_bytes(std::span(*secret))) : secret.status();
  if (status.ok() &&
      (fsync(file.get()) != 0 || (link(draft.c_str(), path.c_str()) != 0 && errno != EEXIST)))
    status = makeError(lastSystemError());
  unlink(draft.c_str());
  return status;
}

} // namespace

Result<std::string> makeNonce() {
  std::array<uint64_t, 2> words{};
  if (getrandom(words.data(), sizeof(words), 0) != sizeof(words))
    return makeError("cannot draw random bytes: ", lastSystemError());
  return toHex(words[0]) + toHex(words[1]);
}

Result<std::string> findSecret() {
  if (const char *given = std::getenv("SHOAL_SECRET"); given && *given)
    return std::string(given);
  const char *home = std::getenv("HOME");
  if (!home || !*home)
    return makeError("give all processes one SHOAL_SECRET, so that they can tell strangers apart");
  std::string path = concat(home, "/.config/shoal/secret");
  if (access(path.c_str(), F_OK) != 0)
    SHOAL_TRY(
        makeSecret(path).within("set SHOAL_SECRET, since ", printable(path), " cannot be made"));
  if (struct stat facts{}; stat(path.c_str(), &facts) == 0 &&
                           (facts.st_size == 0 || facts.st_mode & (S_IRWXG | S_IRWXO)))
    return makeError(printable(path),
                     " is empty or open to other users; remove it, and a new one is made");
  return readFile(path);
}

Result<std::vector<Descriptor>> meetAt(const MeetingPoint &point, int64_t processIndex,
                                       int64_t processCount, double timeoutSeconds) {
  Meeting meeting(point, processCount, timeoutSeconds);
  Status status = processIndex == 0 ? meeting.admitAll() : meeting.reachLeader(processIndex);
  SHOAL_TRY(status.within(printable(point.endpoint.host), ":", point.endpoint.port));
  return std::move(meeting.links);
}

} // namespace shoal::runtime
