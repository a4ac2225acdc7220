// NCCL, for communicators that do not block and whose ranks are threads of this process, or
// processes that share a folder.
#include "Machine.h"
#include "Mail.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <nccl.h>

using namespace cuda_double;

namespace {

enum class Kind : uint8_t { AllReduce, Reduce, ReduceScatter, AllGather, Broadcast, Send, Recv };
constexpr std::array kindNames{"ncclAllReduce", "ncclReduce", "ncclReduceScatter", "ncclAllGather",
                               "ncclBroadcast", "ncclSend",   "ncclRecv"};

struct Call {
  Kind kind;
  const void *source;
  void *target;
  size_t count;
  ncclDataType_t type;
  ncclRedOp_t operation;
  int peer;
  ncclComm_t communicator;
  cudaStream_t stream;
  bool isDone = false;

  std::string name() const { return kindNames[static_cast<size_t>(kind)]; }
  int64_t bytes() const;
  std::string describe() const {
    return concat(name(), " (count ", count, ", type ", int{type}, ", operation ", int{operation},
                  ", root ", peer, ")");
  }
};

using Queue = std::deque<std::shared_ptr<Call>>;

/// The ranks of one communicator, and the calls that have reached the front of their streams.
struct World {
  std::vector<int> devices;
  std::vector<Queue> collectives;
  std::map<std::pair<int, int>, Queue> sends, receives;
  /// Between processes: the id, and how many messages have gone from one rank to another.
  int64_t id = 0;
  std::map<std::pair<int, int>, int64_t> letters;
};

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): NCCL's header names it.
struct ncclComm {
  std::shared_ptr<World> world;
  int rank = 0;
  /// A group that has ended, and reaches its stream only after some polling.
  std::vector<Call> unsent;
  int pollsLeft = 0;
  bool isFinalized = false, isGone = false, hasLostPeer = false;

  int size() const { return static_cast<int>(world->devices.size()); }
  bool isBusy() const { return !unsent.empty() || std::ranges::count(world->devices, -1) > 0; }
};

namespace {

thread_local int groupDepth = 0;
thread_local std::vector<Call> group;

ncclResult_t result() { return isWell() ? ncclSuccess : ncclInvalidUsage; }

template <typename Visitor>
void withType(ncclDataType_t type, const Visitor &visit) {
  switch (type) {
  case ncclInt8:
    return visit(int8_t{});
  case ncclUint8:
    return visit(uint8_t{});
  case ncclInt32:
    return visit(int32_t{});
  case ncclUint32:
    return visit(uint32_t{});
  case ncclInt64:
    return visit(int64_t{});
  case ncclUint64:
    return visit(uint64_t{});
  case ncclFloat32:
    return visit(float{});
  case ncclFloat64:
    return visit(double{});
  default:
    require(false, "NCCL would round a narrow float at each addition");
  }
}

int64_t Call::bytes() const {
  size_t size = 0;
  withType(type, [&](auto element) { size = sizeof(element); });
  return static_cast<int64_t>(count * size);
}

/// Like NCCL's, the maximum and minimum skip NaN.
template <typename T>
T apply(ncclRedOp_t operation, T a, T b) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  if (operation == ncclSum)
    return static_cast<T>(static_cast<Wrapping>(a) + static_cast<Wrapping>(b));
  if (operation == ncclProd)
    return static_cast<T>(static_cast<Wrapping>(a) * static_cast<Wrapping>(b));
  return std::isnan(a) || (operation == ncclMax ? b > a : b < a) ? b : a;
}

/// From the last rank to the first, since NCCL promises no order.
std::vector<std::byte> reduce(const std::vector<std::shared_ptr<Call>> &calls, int64_t bytes) {
  const auto *last = static_cast<const std::byte *>(calls.back()->source);
  std::vector<std::byte> total(last, last + bytes);
  withType(calls[0]->type, [&]<typename T>(T) {
    T *totals = reinterpret_cast<T *>(total.data());
    for (size_t rank = calls.size() - 1; rank-- > 0;)
      for (size_t i = 0; i < bytes / sizeof(T); ++i)
        totals[i] =
            apply(calls[0]->operation, totals[i], static_cast<const T *>(calls[rank]->source)[i]);
  });
  return total;
}

void carryOut(const std::vector<std::shared_ptr<Call>> &calls) {
  const Call &first = *calls[0];
  int64_t bytes = first.bytes(), ranks = std::ssize(calls);
  for (int64_t rank = 1; rank < ranks; ++rank)
    if (!require(calls[rank]->describe() == first.describe(),
                 concat("the ranks disagree: 0 calls ", first.describe(), " and ", rank, " calls ",
                        calls[rank]->describe())))
      return;
  std::vector<std::byte> data;
  if (first.kind != Kind::AllGather && first.kind != Kind::Broadcast)
    data = reduce(calls, first.kind == Kind::ReduceScatter ? bytes * ranks : bytes);
  for (int64_t rank = 0; rank < ranks; ++rank)
    if (const auto *source = static_cast<const std::byte *>(calls[rank]->source);
        first.kind == Kind::AllGather || (first.kind == Kind::Broadcast && rank == first.peer))
      data.insert(data.end(), source, source + bytes);
  for (int64_t rank = 0; rank < ranks; ++rank) {
    if (first.kind == Kind::ReduceScatter)
      std::memcpy(calls[rank]->target, data.data() + rank * bytes, bytes);
    else if (first.kind != Kind::Reduce || rank == first.peer)
      std::memcpy(calls[rank]->target, data.data(), data.size());
    calls[rank]->isDone = true;
  }
}

std::shared_ptr<Call> take(Queue &queue) {
  std::shared_ptr<Call> call = queue.front();
  queue.pop_front();
  return call;
}

void matchCollectives(World &world) {
  if (std::ranges::any_of(world.collectives, &Queue::empty))
    return;
  std::vector<std::shared_ptr<Call>> calls;
  calls.reserve(world.collectives.size());
  for (Queue &queue : world.collectives)
    calls.push_back(take(queue));
  carryOut(calls);
}

void matchPair(Queue &sends, Queue &receives) {
  if (sends.empty() || receives.empty())
    return;
  std::shared_ptr<Call> send = take(sends), receive = take(receives);
  if (require(send->count == receive->count && send->type == receive->type,
              concat("the ranks disagree: ", send->describe(), " meets ", receive->describe())))
    std::memcpy(receive->target, send->source, send->bytes());
  send->isDone = receive->isDone = true;
}

void post(const std::shared_ptr<Call> &call) {
  World &world = *call->communicator->world;
  int rank = call->communicator->rank;
  ++machine().progress;
  ++machine().counts[call->name()];
  if (call->kind != Kind::Send && call->kind != Kind::Recv) {
    world.collectives[rank].push_back(call);
    return matchCollectives(world);
  }
  auto pair = call->kind == Kind::Send ? std::pair(rank, call->peer) : std::pair(call->peer, rank);
  (call->kind == Kind::Send ? world.sends : world.receives)[pair].push_back(call);
  matchPair(world.sends[pair], world.receives[pair]);
}

/// What the call reads and writes on its own rank.
std::array<Access, 2> accessesOf(const Call &call) {
  bool isRoot = call.communicator->rank == call.peer;
  int64_t ranks = call.communicator->size();
  bool reads = call.kind != Kind::Recv && (call.kind != Kind::Broadcast || isRoot);
  bool writes = call.kind != Kind::Send && (call.kind != Kind::Reduce || isRoot);
  return {Access{call.source, reads * call.bytes() * (call.kind == Kind::ReduceScatter ? ranks : 1),
                 false},
          Access{call.target, writes * call.bytes() * (call.kind == Kind::AllGather ? ranks : 1),
                 true}};
}

bool overlap(const Access &a, const Access &b) {
  auto begin = [](const Access &range) { return reinterpret_cast<intptr_t>(range.start); };
  return a.bytes > 0 && b.bytes > 0 && begin(a) < begin(b) + b.bytes &&
         begin(b) < begin(a) + a.bytes;
}

void checkInPlace(const Call &call) {
  auto [source, target] = accessesOf(call);
  int64_t own = call.communicator->rank * call.bytes();
  int64_t allowed = call.kind == Kind::AllGather       ? own
                    : call.kind == Kind::ReduceScatter ? -own
                                                       : 0;
  require(!overlap(source, target) ||
              static_cast<const std::byte *>(call.target) + allowed == call.source,
          call.name() + " breaks the in-place rule");
}

std::string nextLetter(World &world, int from, int to) {
  return concat(world.id, "-", from, "-", to, "-", world.letters[{from, to}]++);
}

void sendToOthers(const Call &call) {
  const ncclComm &own = *call.communicator;
  Access source = accessesOf(call)[0];
  for (int peer = 0; peer < own.size(); ++peer)
    if (peer != own.rank && call.kind != Kind::Recv &&
        (call.kind != Kind::Send || peer == call.peer))
      send(nextLetter(*own.world, own.rank, peer),
           {static_cast<const char *>(source.start), static_cast<size_t>(source.bytes)});
}

/// Posts, for each rank in another process, the call that matches this rank's.
void postForOthers(const Call &call, std::deque<std::string> &memory) {
  const ncclComm &own = *call.communicator;
  for (int peer = 0; peer < own.size(); ++peer) {
    bool isPair = call.kind == Kind::Send || call.kind == Kind::Recv;
    if (peer == own.rank || (isPair && peer != call.peer))
      continue;
    Call match = call;
    if (call.kind != Kind::Send) {
      std::optional<std::string> letter = receive(nextLetter(*own.world, peer, own.rank));
      if (!require(letter.has_value(), "a process has not sent its part of a collective"))
        return;
      match.source = memory.emplace_back(letter.value_or("")).data();
    }
    ncclComm other{own.world, peer};
    match.communicator = &other;
    match.target = memory.emplace_back(call.bytes() * own.size(), '\0').data();
    if (isPair)
      match.kind = call.kind == Kind::Send ? Kind::Recv : Kind::Send, match.peer = own.rank;
    post(std::make_shared<Call>(match));
  }
}

/// Returns whether the group has ended.
bool runGroup(const std::vector<Call> &calls, std::vector<std::shared_ptr<Call>> &posted) {
  ncclComm &communicator = *calls[0].communicator;
  bool isTroubled = settings().trouble == "stall" || settings().trouble == "remote";
  if (communicator.isGone || (isTroubled && calls[0].stream->device == 1))
    return communicator.isGone;
  std::deque<std::string> othersMemory;
  if (mailFolder()) {
    std::ranges::for_each(calls, sendToOthers);
    for (const Call &call : calls)
      postForOthers(call, othersMemory);
  }
  for (size_t index = posted.size(); index < calls.size(); ++index)
    post(posted.emplace_back(std::make_shared<Call>(calls[index])));
  bool isDone = std::ranges::all_of(posted, &Call::isDone);
  communicator.hasLostPeer |= !isDone && settings().trouble == "remote";
  return isDone;
}

void submitGroup(const std::vector<Call> &calls) {
  cudaStream_t stream = calls[0].stream;
  // Two communicators of one GPU must not run at once, which is a race on this byte.
  static std::array<std::byte, 1024> turns;
  std::vector<Access> accesses{{&turns.at(stream->device), 1, true}};
  for (const Call &call : calls) {
    std::array own = accessesOf(call);
    for (const Access &access : own)
      for (const Access &other : accesses)
        if ((access.isWrite || other.isWrite) && overlap(access, other))
          require(false, "two calls of one NCCL group use the same memory");
    accesses.insert(accesses.end(), own.begin(), own.end());
  }
  submit(stream, [=] {
    auto posted = std::make_shared<std::vector<std::shared_ptr<Call>>>();
    enqueue(stream, {"an NCCL group", accesses, [=] { return runGroup(calls, *posted); },
                     /*needsPeers=*/true});
  });
}

ncclResult_t add(const Call &call) {
  Entry entry;
  const ncclComm &communicator = *call.communicator;
  std::array accesses = accessesOf(call);
  require(!communicator.isGone && !communicator.isBusy(),
          call.name() + " uses a communicator that is not ready");
  require(call.peer >= 0 && call.peer < communicator.size(),
          call.name() + " names a rank that there is not");
  require(call.operation <= ncclMin, "NCCL's average is not exact");
  require(group.empty() ||
              (group[0].communicator == call.communicator && group[0].stream == call.stream),
          "the double takes one communicator and one stream in a group");
  checkInPlace(call);
  if (!checkLaunch(call.name(), call.stream, {accesses.begin(), accesses.end()}) ||
      !require(call.stream->device == communicator.world->devices[communicator.rank],
               call.name() + " is on another GPU's stream"))
    return result();
  ncclGroupStart();
  group.push_back(call);
  return ncclGroupEnd();
}

} // namespace

const char *ncclGetErrorString(ncclResult_t error) {
  return error == ncclRemoteError ? "remote process exited or there was a network error"
                                  : "invalid usage";
}

const char *ncclGetLastError(ncclComm_t) { return machine().fault.c_str(); }

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
  Entry entry;
  static int64_t last = 0;
  *id = {};
  std::memcpy(id->internal, &++last, sizeof(last));
  return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *communicator, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t *config) {
  Entry entry;
  static std::map<std::string, std::shared_ptr<World>> worlds;
  // Kept for ever, since pending work refers to them.
  static auto *all = new std::deque<ncclComm>;
  std::shared_ptr<World> &world = worlds[std::string(id.internal, sizeof(id))];
  if (!world)
    world = std::make_shared<World>(World{std::vector(ranks, -1), std::vector<Queue>(ranks)});
  require(config && config->blocking == 0, "a communicator that blocks cannot be aborted");
  require(std::ranges::count(world->devices, currentDevice()) == 0,
          "two ranks of a communicator share a GPU");
  if (!require(std::ssize(world->devices) == ranks && rank >= 0 && rank < ranks &&
                   world->devices[rank] < 0,
               "the ranks of a communicator disagree on who they are"))
    return result();
  if (mailFolder()) {
    std::memcpy(&world->id, id.internal, sizeof(world->id));
    std::ranges::fill(world->devices, INT32_MAX);
  }
  world->devices[rank] = currentDevice();
  *communicator = &all->emplace_back(ncclComm{world, rank});
  return ncclInProgress;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t communicator, ncclResult_t *state) {
  Entry entry;
  require(!communicator->isGone, "a communicator is used after its end");
  if (!communicator->unsent.empty() && communicator->pollsLeft-- == 0)
    submitGroup(std::exchange(communicator->unsent, {}));
  *state = !isWell()                   ? result()
           : communicator->hasLostPeer ? ncclRemoteError
           : communicator->isBusy()    ? ncclInProgress
                                       : ncclSuccess;
  return ncclSuccess;
}

ncclResult_t ncclCommFinalize(ncclComm_t communicator) {
  communicator->isFinalized = true;
  return ncclInProgress;
}

// There is no ncclCommDestroy, which can wait for a peer for ever.
ncclResult_t ncclCommAbort(ncclComm_t communicator) {
  Entry entry;
  require(!std::exchange(communicator->isGone, true), "a communicator is freed twice");
  if (communicator->isFinalized)
    return result();
  ++machine().counts["ncclCommAbort"];
  // Its buffers may now be freed.
  World &world = *communicator->world;
  world.collectives[communicator->rank].clear();
  for (int peer = 0; peer < communicator->size(); ++peer) {
    world.sends.erase({communicator->rank, peer});
    world.receives.erase({peer, communicator->rank});
  }
  return ncclSuccess;
}

ncclResult_t ncclGroupStart() {
  ++groupDepth;
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  Entry entry;
  if (!require(groupDepth > 0, "a group ends that has not started") && groupDepth == 0)
    return result();
  if (--groupDepth > 0 || group.empty())
    return result();
  ncclComm &communicator = *group[0].communicator;
  communicator.unsent = std::exchange(group, {});
  communicator.pollsLeft = 1;
  return ncclInProgress;
}

ncclResult_t ncclAllReduce(const void *source, void *target, size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t communicator, cudaStream_t stream) {
  return add({Kind::AllReduce, source, target, count, type, operation, 0, communicator, stream});
}

ncclResult_t ncclReduce(const void *source, void *target, size_t count, ncclDataType_t type,
                        ncclRedOp_t operation, int root, ncclComm_t communicator,
                        cudaStream_t stream) {
  return add({Kind::Reduce, source, target, count, type, operation, root, communicator, stream});
}

ncclResult_t ncclReduceScatter(const void *source, void *target, size_t count, ncclDataType_t type,
                               ncclRedOp_t operation, ncclComm_t communicator,
                               cudaStream_t stream) {
  return add(
      {Kind::ReduceScatter, source, target, count, type, operation, 0, communicator, stream});
}

ncclResult_t ncclAllGather(const void *source, void *target, size_t count, ncclDataType_t type,
                           ncclComm_t communicator, cudaStream_t stream) {
  return add({Kind::AllGather, source, target, count, type, ncclSum, 0, communicator, stream});
}

ncclResult_t ncclBroadcast(const void *source, void *target, size_t count, ncclDataType_t type,
                           int root, ncclComm_t communicator, cudaStream_t stream) {
  return add({Kind::Broadcast, source, target, count, type, ncclSum, root, communicator, stream});
}

ncclResult_t ncclSend(const void *source, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t communicator, cudaStream_t stream) {
  return add({Kind::Send, source, nullptr, count, type, ncclSum, peer, communicator, stream});
}

ncclResult_t ncclRecv(void *target, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t communicator, cudaStream_t stream) {
  return add({Kind::Recv, nullptr, target, count, type, ncclSum, peer, communicator, stream});
}
