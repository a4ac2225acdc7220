// Collectives among the threads of one process.
//
// Once every rank has started a collective, its tiles go to whichever ranks are waiting for it,
// and those read and write their peers' buffers in place. So a wait needs the peers only to have
// started, and a rank that is ahead does the work of one that is behind. Each tile is computed
// once, in rank order, so all ranks get the same bits whoever computes it.
#include "collectives/Moves.h"
#include "collectives/Rendezvous.h"

namespace shoal::runtime {
namespace {

constexpr int64_t tileBytes = 256 << 10;

/// Carries out tiles for one rank. They are numbered by group, then move, then buffer, so that an
/// even share of the numbers is mostly about one rank's own memory.
class alignas(64) Worker {
public:
  explicit Worker(int64_t ranks) {
    sources.reserve(ranks);
    targets.reserve(ranks);
  }

  /// Sizes come from the rank's own call, since a peer's may be gone unless this rank holds an
  /// unfinished tile.
  void join(Meeting &joined, const Call &call, const GroupTable &table) {
    meeting = &joined;
    own = &call;
    groups = table[call.group];
    members = std::ssize(groups.front());
    buffer = bufferStart = tilesPerMove = 0;
    for (const Buffer &shape : call.buffers)
      tilesPerMove += tilesOf(shape).size();
    tasks = std::ssize(groups) * moveCount(call, members) * tilesPerMove;
  }

  bool isAllDone() const { return meeting->tasksDone == tasks; }

  /// Does what is left of a rank's share, and returns whether that ended the collective.
  bool workFor(int64_t rank) {
    int64_t ranks = std::ssize(meeting->seats), finished = 0;
    int64_t first = tasks * rank / ranks, count = tasks * (rank + 1) / ranks - first;
    std::atomic<int64_t> &taken = meeting->seats[rank].tasksTaken;
    for (; taken < count; ++finished) {
      int64_t task = taken++;
      if (task >= count)
        break;
      workOn(first + task);
    }
    return finished > 0 && (meeting->tasksDone += finished) == tasks;
  }

private:
  /// All moves of a call have blocks of one shape.
  Tiling tilesOf(const Buffer &shape) const {
    return {blockOf(shape, moveAt(*own, members, 0)), tileBytes / elementBytes(shape.type)};
  }

  void workOn(int64_t task) {
    int64_t moves = moveCount(*own, members), place = task % tilesPerMove;
    if (place < bufferStart)
      buffer = bufferStart = 0;
    Tiling tiles = tilesOf(own->buffers[buffer]);
    for (; place >= bufferStart + tiles.size(); tiles = tilesOf(own->buffers[++buffer]))
      bufferStart += tiles.size();
    Move move = moveAt(*own, members, task / tilesPerMove % moves);
    Tile tile = tiles[place - bufferStart];
    carryOut(combinationOf(*own, own->buffers[buffer], move, tile),
             groups[task / tilesPerMove / moves], move, tile);
  }

  void carryOut(const Combination &how, std::span<const int64_t> group, const Move &move,
                const Tile &tile) {
    auto bufferOf = [&](int64_t member) {
      return meeting->seats[group[member]].call->buffers[buffer];
    };
    sources.clear();
    targets.clear();
    for (int64_t member = move.from.first; member < move.from.end(); ++member)
      sources.push_back(sourceRows(bufferOf(member), members, move, tile));
    for (int64_t member = move.to.first; member < move.to.end(); ++member)
      targets.push_back(targetRows(bufferOf(member), members, move, tile));
    combine(how, sources, targets);

    if (!move.zeroesOthers)
      return;
    targets.clear();
    for (int64_t member = 0; member < members; ++member)
      if (member != move.to.first)
        targets.push_back(targetRows(bufferOf(member), members, move, tile));
    combine(how, {}, targets);
  }

  std::vector<Rows> sources, targets;
  Meeting *meeting = nullptr;
  const Call *own = nullptr;
  std::span<const std::vector<int64_t>> groups;
  int64_t members = 0, tilesPerMove = 0, tasks = 0;
  /// The last tile's buffer, and the number within a move of that buffer's first tile.
  int64_t buffer = 0, bufferStart = 0;
};

class LocalCollectives final : public Collectives {
public:
  explicit LocalCollectives(const Topology &topology)
      : rendezvous(topology, {0, rankCount(topology.mesh)}), groups(groupTableOf(topology)) {
    for (int64_t rank = 0; rank < rendezvous.ranks.count; ++rank)
      workers.emplace_back(rendezvous.ranks.count);
  }

  RankRange localRanks() const override { return rendezvous.ranks; }

  Status start(int64_t rank, const Call &call) override { return rendezvous.arrive(rank, call); }

  Status wait(int64_t rank, const Call &call) override {
    SHOAL_LET(meeting, rendezvous.find(rank, call));
    SHOAL_TRY(rendezvous.awaitComplete(*meeting));
    Worker &worker = workers[rank];
    worker.join(*meeting, call, groups);
    auto isDone = [&] { return worker.isAllDone(); };
    bool hasEnded = worker.workFor(rank);
    // Peers that keep pace do their own shares, whose memory is in their caches.
    if (!holdsShortly(isDone))
      for (int64_t next = 1; next < rendezvous.ranks.count && !isDone(); ++next)
        hasEnded |= worker.workFor((rank + next) % rendezvous.ranks.count);
    if (hasEnded)
      rendezvous.bell.ring();
    // Tiles that are taken are always finished, so this wait needs no time-out.
    rendezvous.bell.wait(isDone);
    rendezvous.leave(rank, *meeting);
    return {};
  }

  void abort(const Status &reason) override { (void)rendezvous.fail(reason); }

private:
  Rendezvous rendezvous;
  GroupTable groups;
  std::vector<Worker> workers;
};

} // namespace

std::unique_ptr<Collectives> connectLocal(const Topology &topology) {
  return std::make_unique<LocalCollectives>(topology);
}

} // namespace shoal::runtime
