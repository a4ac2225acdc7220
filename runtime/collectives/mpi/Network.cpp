#include "collectives/mpi/Network.h"

#include "support/Text.h"

#include <unistd.h>

namespace shoal::runtime {
namespace {

constexpr int noticeTag = 1;
/// MPI's counts are ints.
constexpr int64_t maxMessageBytes = 1 << 30;
constexpr double idleSeconds = 0.05, rollCallSeconds = 1, farewellSeconds = 0.25;

void sleepFor(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

} // namespace

Result<std::unique_ptr<Network>> Network::start() {
  std::unique_ptr<Network> network(new Network);
  SHOAL_TRY(network->connect());
  SHOAL_LET(thread, startThread([self = network.get()] { self->serve(); }));
  network->background = std::move(thread);
  return network;
}

Status Network::connect() {
  int isInitialized = 0, isFinalized = 0, provided = 0;
  if (MPI_Initialized(&isInitialized) != MPI_SUCCESS ||
      MPI_Finalized(&isFinalized) != MPI_SUCCESS || isFinalized)
    return makeError("MPI has been shut down, and cannot start again");
  ownsMpi = !isInitialized;
  int code = ownsMpi ? MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided)
                     : MPI_Query_thread(&provided);
  if (code != MPI_SUCCESS)
    return makeError("cannot start MPI");
  if (provided < MPI_THREAD_SERIALIZED)
    return makeError("MPI must allow calls from several threads (MPI_THREAD_SERIALIZED)");

  std::array<char, 64> host{};
  (void)gethostname(host.data(), host.size() - 1);
  if (succeeded(MPI_Comm_dup(MPI_COMM_WORLD, &world), "MPI_Comm_dup") &&
      succeeded(MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler") &&
      succeeded(MPI_Comm_rank(world, &index), "MPI_Comm_rank") &&
      succeeded(MPI_Comm_size(world, &count), "MPI_Comm_size")) {
    hosts.resize(count);
    answers.resize(count);
    requests.reserve(1024);
    succeeded(MPI_Allgather(host.data(), sizeof(host), MPI_CHAR, hosts.data(), sizeof(host),
                            MPI_CHAR, world),
              "MPI_Allgather");
  }
  return firstFailure;
}

Network::~Network() { leave(makeError("it left the job early")); }

void Network::leave(const Status &outcome) {
  if (!background.joinable())
    return;
  isStopping = true;
  bell.ring();
  background.join();
  std::scoped_lock guard(lock);
  // Finalizing waits for every process, so after a failure it is left out.
  if (!outcome.ok())
    (void)fail(outcome);
  else if (firstFailure.ok() && succeeded(MPI_Comm_free(&world), "MPI_Comm_free") && ownsMpi)
    (void)MPI_Finalize();
}

void Network::wake() {
  hasWork = true;
  bell.ring();
}

void Network::serve() {
  while (!isStopping) {
    bell.doze([&] { return hasWork || isStopping; }, idleSeconds);
    hasWork = false;
    std::scoped_lock guard(lock);
    if (user)
      user.load()->catchUp();
    readNotices();
  }
}

void Network::attach(NetworkUser *newUser, const Job *ownJob) {
  user = newUser;
  job = ownJob;
  if (user && !firstFailure.ok())
    (void)user.load()->meetings().fail(firstFailure);
}

bool Network::succeeded(int code, std::string_view call) {
  if (code == MPI_SUCCESS)
    return true;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  (void)MPI_Error_string(code, text.data(), &length);
  (void)fail(makeError(call, " failed: ", std::string_view(text.data(), length)));
  return false;
}

void Network::send(const void *data, int64_t sizeBytes, int process, int tag) {
  for (int64_t done = 0; done < sizeBytes && firstFailure.ok(); done += maxMessageBytes)
    succeeded(MPI_Isend(static_cast<const char *>(data) + done,
                        static_cast<int>(std::min(maxMessageBytes, sizeBytes - done)), MPI_BYTE,
                        process, tag, world, &requests.emplace_back()),
              "MPI_Isend");
}

void Network::receive(void *data, int64_t sizeBytes, int process, int tag) {
  for (int64_t done = 0; done < sizeBytes && firstFailure.ok(); done += maxMessageBytes)
    succeeded(MPI_Irecv(static_cast<char *>(data) + done,
                        static_cast<int>(std::min(maxMessageBytes, sizeBytes - done)), MPI_BYTE,
                        process, tag, world, &requests.emplace_back()),
              "MPI_Irecv");
}

bool Network::isFinished() {
  // A transfer takes several turns of MPI's loop, and each test makes one.
  constexpr int turns = 8;
  int isDone = 0;
  for (int turn = 0; turn < turns && !isDone && firstFailure.ok(); ++turn)
    succeeded(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &isDone,
                          MPI_STATUSES_IGNORE),
              "MPI_Testall");
  return isDone || !firstFailure.ok();
}

/// This thread may share a core with a rank that is computing, or with the very peer it waits for.
void Network::pause(double waitedSeconds) const {
  if (waiters > 0 && waitedSeconds < 2e-3)
    std::this_thread::yield();
  else
    sleepFor(std::clamp(waitedSeconds / 50, waiters > 0 ? 20e-6 : 200e-6, 1e-3));
}

Status Network::finish(double timeoutSeconds) {
  Patience patience(timeoutSeconds);
  for (double start = nowSeconds(); !isFinished(); pause(nowSeconds() - start)) {
    readNotices();
    if (user && user.load()->meetings().hasFailed())
      return fail(user.load()->meetings().failure());
    if (lastWords.isEnding && lastWords.isEnding() && nowSeconds() - start > farewellSeconds)
      reportSilence();
    if (patience.expired())
      return fail(Status::error(blame(timeoutSeconds)));
  }
  requests.clear();
  return firstFailure;
}

Status Network::fail(const Status &reason) {
  if (!firstFailure.ok())
    return firstFailure;
  firstFailure = reason;
  Notice notice{Notice::Failure};
  reason.message().copy(notice.text.data(), notice.text.size() - 1);
  for (int process = 0; process < std::ssize(hosts); ++process)
    if (process != index)
      post(notice, process);
  for (Patience patience(farewellSeconds); !hasPostedAll() && !patience.expired();)
    sleepFor(1e-3);
  if (user)
    (void)user.load()->meetings().fail(reason);
  return firstFailure;
}

/// A notice is sent in case it can be, so errors are ignored.
void Network::post(const Notice &notice, int process) {
  auto &[copy, request] = outbox.emplace_back(notice, MPI_REQUEST_NULL);
  if (MPI_Isend(&copy, sizeof(copy), MPI_BYTE, process, noticeTag, world, &request) != MPI_SUCCESS)
    outbox.pop_back();
}

bool Network::hasPostedAll() {
  for (int isDone = 0; !outbox.empty(); outbox.pop_front())
    if (MPI_Test(&outbox.front().second, &isDone, MPI_STATUS_IGNORE) == MPI_SUCCESS && !isDone)
      return false;
  return true;
}

void Network::readNotices() {
  // The first probe only lets MPI take in what has arrived.
  for (int misses = 0; misses < 2 && firstFailure.ok();) {
    int hasCome = 0;
    MPI_Status source;
    Notice notice;
    if (!succeeded(MPI_Iprobe(MPI_ANY_SOURCE, noticeTag, world, &hasCome, &source), "MPI_Iprobe") ||
        !hasCome) {
      ++misses;
      continue;
    }
    int process = source.MPI_SOURCE;
    if (!succeeded(MPI_Recv(&notice, sizeof(notice), MPI_BYTE, process, noticeTag, world,
                            MPI_STATUS_IGNORE),
                   "MPI_Recv"))
      return;
    if (notice.kind == Notice::RollCall) {
      post(ownAnswer(), process);
    } else if (notice.kind == Notice::Answer) {
      answers[process] = notice;
    } else {
      // The sender has told everyone, so this one is not passed on.
      firstFailure = makeError("process ", process, " failed: ", notice.text.data());
      if (user)
        (void)user.load()->meetings().fail(firstFailure);
    }
  }
}

Network::Notice Network::ownAnswer() {
  Notice answer{Notice::Answer, {exchanges, 0}};
  if (user) {
    Rendezvous::Laggard slowest = user.load()->meetings().slowestRank();
    answer.progress[1] = slowest.started;
    answer.rank = slowest.rank;
  }
  return answer;
}

void Network::takeRollCall(double seconds) {
  std::ranges::fill(answers, std::nullopt);
  answers[index] = ownAnswer();
  for (int process = 0; process < count; ++process)
    if (process != index)
      post({Notice::RollCall}, process);
  auto isSilent = [](const std::optional<Notice> &answer) { return !answer; };
  for (Patience patience(seconds);
       firstFailure.ok() && std::ranges::any_of(answers, isSilent) && !patience.expired();
       sleepFor(1e-3))
    readNotices();
}

std::string Network::nameOf(int process) const {
  std::string place = concat("process ", process, " on ", printable(hosts[process].data()));
  if (!user)
    return place;
  RankRange ranks = job->ranksOf(process, rankCount(user.load()->meetings().topology.mesh));
  if (answers[process] && answers[process]->rank >= 0)
    ranks = {answers[process]->rank, 1};
  return concat(ranks.count == 1 ? concat("rank ", ranks.first)
                                 : concat("ranks ", ranks.first, " to ", ranks.end() - 1),
                " (", place, ")");
}

void Network::reportSilence() {
  LastWords words = std::exchange(lastWords, {});
  takeRollCall(2 * farewellSeconds);
  auto silent = std::ranges::find_if(answers, [](const auto &answer) { return !answer; });
  if (silent != answers.end())
    words.report(concat(activity, activity.empty() ? "" : ": ", "no word from ",
                        nameOf(static_cast<int>(silent - answers.begin())), ": it may be dead"));
}

/// The process that this one waits for may itself be waiting, so all are asked.
std::string Network::blame(double waitedSeconds) {
  takeRollCall(rollCallSeconds);
  auto last = std::ranges::min_element(answers, {}, [](const std::optional<Notice> &answer) {
    return answer ? answer->progress : std::array<int64_t, 2>{-1, -1};
  });
  std::string waited = formatSeconds(waitedSeconds);
  if (*last && (*last)->progress == answers[index]->progress)
    return concat("nothing has moved for ", waited,
                  ", though every process is alive and as far along; check the network");
  return concat("no word from ", nameOf(static_cast<int>(last - answers.begin())), " for ", waited,
                *last ? ": it is alive but behind; if it is only slow, raise --timeout"
                      : ": it is dead, stopped or cut off");
}

} // namespace shoal::runtime
