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

/// One rank's walk through the tiles of a collective, of which it does those that it can claim.
class Worker {
public:
  explicit Worker(int64_t ranks) {
    sources.reserve(ranks);
    targets.reserve(ranks);
  }

  /// Returns how many tiles there are in all. It takes sizes from the rank's own call, since a
  /// peer's may be gone unless this rank holds an unfinished tile.
  int64_t work(Meeting &joined, const Call &own, const GroupTable &groups) {
    meeting = &joined;
    passed = finished = 0;
    claimed = joined.nextTask++;
    for (const std::vector<int64_t> &group : groups[own.group])
      for (size_t buffer = 0; buffer < own.buffers.size(); ++buffer)
        for (int64_t index = 0; index < moveCount(own, std::ssize(group)); ++index)
          workOn(own, group, buffer, moveAt(own, std::ssize(group), index));
    joined.tasksDone += finished;
    return passed;
  }

private:
  void workOn(const Call &own, std::span<const int64_t> group, size_t buffer, const Move &move) {
    const Buffer &shape = own.buffers[buffer];
    Tiling tiles(blockOf(shape, move), tileBytes / elementBytes(shape.type));
    for (; claimed < passed + tiles.size(); claimed = meeting->nextTask++, ++finished) {
      Tile tile = tiles[claimed - passed];
      carryOut(combinationOf(own, shape, move, tile), group, buffer, move, tile);
    }
    passed += tiles.size();
  }

  void carryOut(const Combination &how, std::span<const int64_t> group, size_t buffer,
                const Move &move, const Tile &tile) {
    int64_t members = std::ssize(group);
    auto bufferOf = [&](int64_t member) { return meeting->calls[group[member]]->buffers[buffer]; };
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
  int64_t passed = 0, claimed = 0;
  alignas(64) int64_t finished = 0;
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
    int64_t tasks = workers[rank].work(*meeting, call, groups);
    // Claimed tiles are always finished, so this wait needs no time-out.
    auto isDone = [&] { return meeting->tasksDone == tasks; };
    if (isDone())
      rendezvous.bell.ring();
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
