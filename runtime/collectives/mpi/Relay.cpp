#include "collectives/mpi/Relay.h"

namespace shoal::runtime {
namespace {

constexpr int64_t minTileBytes = 16 << 10, maxTileBytes = 512 << 10, minStagingBytes = 16 << 20;
constexpr size_t maxParcelsPerRound = 256;

int64_t denseBytes(const Tile &tile, ElementType type) {
  return tile.elements() * elementBytes(type);
}

int64_t stagedSize(const Tile &tile, ElementType type) {
  return roundUp(denseBytes(tile, type), 64);
}

bool isDense(const Rows &rows, const Tile &tile, ElementType type) {
  return tile.rows == 1 || rows.strideBytes == tile.columns * elementBytes(type);
}

} // namespace

SpreadGroup::SpreadGroup(std::vector<int64_t> members, const Job &job, int64_t rankCount)
    : ranks(std::move(members)) {
  for (int64_t member = 0; member < std::ssize(ranks); ++member) {
    auto process = static_cast<int>(job.processOf(ranks[member], rankCount));
    if (parties.empty() || parties.back().process != process)
      parties.push_back({process, {member, 0}});
    ++parties.back().members.count;
    partyOf.push_back(std::ssize(parties) - 1);
    if (process == job.processIndex())
      ownParty = partyOf.back();
  }
}

Relay::Relay(Network &network, RankRange localRanks, double timeoutSeconds)
    : network(network), localRanks(localRanks), timeoutSeconds(timeoutSeconds),
      stagingBytes(std::max(minStagingBytes, 4 * minTileBytes * network.processCount())),
      staging(new std::byte[stagingBytes]), ownerNeeds(network.processCount()) {
  sources.reserve(localRanks.count);
  targets.reserve(localRanks.count);
  shares.reserve(network.processCount());
  round.reserve(maxParcelsPerRound);
}

Status Relay::run(const Meeting &joined, const SpreadGroup &among) {
  meeting = &joined;
  call = joined.seats.front().call;
  group = &among;
  // Processes that disagree about the call then time out, and do not exchange nonsense.
  tag = Network::firstFreeTag +
        static_cast<int>((joined.signature >> 32) % (Network::lastTag - Network::firstFreeTag));

  int64_t members = std::ssize(among.ranks), parties = std::ssize(among.parties), turn = 0;
  int64_t tileBytes = std::min(maxTileBytes, stagingBytes / (4 * parties));
  for (size_t buffer = 0; buffer < call->buffers.size(); ++buffer) {
    int64_t bytes = elementBytes(shareType(call->buffers[buffer].type));
    Tile block = blockOf(call->buffers[buffer], moveAt(*call, members, 0));
    int64_t elements = tileBytes / bytes;
    if (call->kind == CollectiveKind::AllReduce)
      elements = std::clamp(ceilDiv(block.elements(), parties), minTileBytes / bytes, elements);
    // Tile by tile and not move by move, so that a round keeps all processes busy.
    Tiling tiles(block, elements);
    for (int64_t tile = 0; tile < tiles.size(); ++tile) {
      for (int64_t index = 0; index < moveCount(*call, members); ++index) {
        Move move = moveAt(*call, members, index);
        int64_t owner = among.partyOf[move.from.count == 1 ? move.from.first : move.to.first];
        if (call->kind == CollectiveKind::AllReduce)
          owner = turn++ % parties;
        SHOAL_TRY(add({buffer, move, tiles[tile], owner}));
      }
    }
  }
  return flush();
}

Status Relay::add(const Parcel &parcel) {
  int64_t size = stagedSize(parcel.tile, shareType(call->buffers[parcel.buffer].type));
  int64_t sharesSize = parcel.move.from.count > 1 ? size * std::ssize(group->parties) : 0;
  if (round.size() == maxParcelsPerRound ||
      commonNeed + size +
              std::max(std::ranges::max(ownerNeeds), ownerNeeds[parcel.owner] + sharesSize) >
          stagingBytes)
    SHOAL_TRY(flush());
  commonNeed += size;
  ownerNeeds[parcel.owner] += sharesSize;
  round.push_back(parcel);
  return {};
}

Status Relay::flush() {
  for (Parcel &parcel : round)
    sendShare(parcel);
  SHOAL_TRY(network.finish(timeoutSeconds));
  for (Parcel &parcel : round) {
    reduce(parcel);
    spread(parcel);
  }
  SHOAL_TRY(network.finish(timeoutSeconds));
  for (const Parcel &parcel : round)
    deliver(parcel);
  round.clear();
  std::ranges::fill(ownerNeeds, 0);
  commonNeed = stagedBytes = 0;
  return {};
}

void Relay::sendShare(Parcel &parcel) {
  if (parcel.move.from.count <= 1 || group->parties.size() == 1)
    return;
  ElementType type = shareType(call->buffers[parcel.buffer].type);
  int64_t bytes = denseBytes(parcel.tile, type);
  if (parcel.owner != group->ownParty)
    return network.send(ownShare(parcel, true).data, bytes, group->parties[parcel.owner].process,
                        tag);
  parcel.shares = stage(parcel.tile, type, std::ssize(group->parties)).data;
  for (int64_t party = 0; party < std::ssize(group->parties); ++party)
    if (party != group->ownParty)
      network.receive(parcel.shares + party * stagedSize(parcel.tile, type), bytes,
                      group->parties[party].process, tag);
}

/// Sets the owner's targets.
void Relay::reduce(const Parcel &parcel) {
  if (parcel.owner != group->ownParty)
    return;
  Combination how = combinationOf(*call, call->buffers[parcel.buffer], parcel.move, parcel.tile);
  if (!parcel.shares)
    return combine(how, localSources(parcel), localTargets(parcel));
  how.sourceType = shareType(how.targetType);
  shares.clear();
  for (int64_t party = 0; party < std::ssize(group->parties); ++party)
    shares.push_back(party == group->ownParty
                         ? ownShare(parcel, false)
                         : Rows{parcel.shares + party * stagedSize(parcel.tile, how.sourceType),
                                parcel.tile.columns * elementBytes(how.sourceType)});
  combine(how, shares, localTargets(parcel));
}

void Relay::spread(Parcel &parcel) {
  const Move &move = parcel.move;
  ElementType type = call->buffers[parcel.buffer].type;
  int64_t bytes = denseBytes(parcel.tile, type);
  if (parcel.owner != group->ownParty) {
    if (std::span<const Rows> own = localTargets(parcel); !own.empty()) {
      parcel.result = isDense(own[0], parcel.tile, type) ? own[0] : stage(parcel.tile, type);
      network.receive(parcel.result.data, bytes, group->parties[parcel.owner].process, tag);
    }
    return;
  }
  if (localPart(move.to).count == move.to.count)
    return;
  Rows result = move.from.count == 1 ? localSources(parcel)[0] : localTargets(parcel)[0];
  if (!isDense(result, parcel.tile, type)) {
    Rows packed = stage(parcel.tile, type);
    combine(copyOf(parcel), {&result, 1}, {&packed, 1});
    result = packed;
  }
  for (int64_t party = group->partyOf[move.to.first]; party <= group->partyOf[move.to.end() - 1];
       ++party)
    if (party != group->ownParty)
      network.send(result.data, bytes, group->parties[party].process, tag);
}

void Relay::deliver(const Parcel &parcel) {
  if (parcel.result.data)
    combine(copyOf(parcel), {&parcel.result, 1}, localTargets(parcel));
  if (!parcel.move.zeroesOthers)
    return;
  const Members &own = group->parties[group->ownParty].members;
  targets.clear();
  for (int64_t member = own.first; member < own.end(); ++member)
    if (member != parcel.move.to.first)
      targets.push_back(
          targetRows(bufferOf(parcel, member), std::ssize(group->ranks), parcel.move, parcel.tile));
  combine(copyOf(parcel), {}, targets);
}

const Buffer &Relay::bufferOf(const Parcel &parcel, int64_t member) const {
  return meeting->seats[group->ranks[member] - localRanks.first].call->buffers[parcel.buffer];
}

Members Relay::localPart(const Members &members) const {
  const Members &own = group->parties[group->ownParty].members;
  int64_t first = std::max(members.first, own.first);
  return {first, std::max<int64_t>(0, std::min(members.end(), own.end()) - first)};
}

std::span<const Rows> Relay::localSources(const Parcel &parcel) {
  sources.clear();
  Members own = localPart(parcel.move.from);
  for (int64_t member = own.first; member < own.end(); ++member)
    sources.push_back(
        sourceRows(bufferOf(parcel, member), std::ssize(group->ranks), parcel.move, parcel.tile));
  return sources;
}

std::span<const Rows> Relay::localTargets(const Parcel &parcel) {
  targets.clear();
  Members own = localPart(parcel.move.to);
  for (int64_t member = own.first; member < own.end(); ++member)
    targets.push_back(
        targetRows(bufferOf(parcel, member), std::ssize(group->ranks), parcel.move, parcel.tile));
  return targets;
}

/// A share that is already a sum of several ranks must not be rounded to 16 bits.
ElementType Relay::shareType(ElementType type) const {
  bool isSum = group->parties.size() < group->ranks.size();
  return isSum && isFloat(type) && elementBytes(type) == 2 ? ElementType::F32 : type;
}

Combination Relay::copyOf(const Parcel &parcel) const {
  ElementType type = call->buffers[parcel.buffer].type;
  return {call->reduction, type, type, parcel.tile.rows, parcel.tile.columns};
}

Rows Relay::ownShare(const Parcel &parcel, bool mustBeDense) {
  Combination how = copyOf(parcel);
  how.targetType = shareType(how.sourceType);
  std::span<const Rows> own = localSources(parcel);
  if (own.size() == 1 && how.targetType == how.sourceType &&
      (!mustBeDense || isDense(own[0], parcel.tile, how.sourceType)))
    return own[0];
  Rows share = stage(parcel.tile, how.targetType);
  combine(how, own, {&share, 1});
  return share;
}

Rows Relay::stage(const Tile &tile, ElementType type, int64_t copies) {
  Rows rows{staging.get() + stagedBytes, tile.columns * elementBytes(type)};
  stagedBytes += copies * stagedSize(tile, type);
  assert(stagedBytes <= stagingBytes);
  return rows;
}

} // namespace shoal::runtime
