#include "collectives/Moves.h"

namespace shoal::runtime {

using enum CollectiveKind;

int64_t moveCount(const Call &call, int64_t members) {
  switch (call.kind) {
  case AllReduce:
  case Broadcast:
  case Reduce:
    return 1;
  case AllToAll:
    return members * members;
  default:
    return members;
  }
}

Move moveAt(const Call &call, int64_t members, int64_t index) {
  Members all{0, members}, root{call.root, 1}, one{index, 1};
  switch (call.kind) {
  case AllReduce:
    return {all, all};
  case AllGather:
    return {one, {0, members, index}};
  case ReduceScatter:
    return {{0, members, index}, one};
  case AllToAll:
    return {{index / members, 1, index % members}, {index % members, 1, index / members}};
  case Broadcast:
    return {root, all};
  case Reduce:
    return {all, root, true};
  case Scatter:
    return {{call.root, 1, index}, one};
  case Gather:
    return {one, {call.root, 1, index}, true};
  case Permute:
    break;
  }
  return {call.sources[index] < 0 ? Members{} : Members{call.sources[index], 1}, one};
}

Tile blockOf(const Buffer &buffer, const Move &move) {
  if (move.from.block == Members::piece && move.to.block == Members::piece)
    return {0, 1, 0, buffer.rows * buffer.columns};
  return {0, buffer.rows, 0, buffer.columns};
}

static Rows rowsOf(void *data, const Buffer &buffer, int64_t members, int64_t block,
                   const Tile &tile) {
  int64_t bytes = elementBytes(buffer.type);
  int64_t stride = block == Members::piece ? buffer.columns : members * buffer.columns;
  int64_t first = tile.row * stride + std::max<int64_t>(block, 0) * buffer.columns + tile.column;
  return {static_cast<std::byte *>(data) + first * bytes, stride * bytes};
}

Rows sourceRows(const Buffer &buffer, int64_t members, const Move &move, const Tile &tile) {
  return rowsOf(const_cast<void *>(buffer.source), buffer, members, move.from.block, tile);
}

Rows targetRows(const Buffer &buffer, int64_t members, const Move &move, const Tile &tile) {
  return rowsOf(buffer.target, buffer, members, move.to.block, tile);
}

Combination combinationOf(const Call &call, const Buffer &buffer, const Move &move,
                          const Tile &tile) {
  int64_t divisor = call.reduction == Reduction::Avg ? std::max<int64_t>(move.from.count, 1) : 1;
  return {call.reduction, buffer.type, buffer.type, tile.rows, tile.columns, divisor};
}

GroupTable groupTableOf(const Topology &topology) {
  GroupTable table;
  for (const std::vector<int64_t> &axes : topology.groups)
    table.push_back(groupsAlong(topology.mesh, axes));
  return table;
}

Status checkCall(const Call &call, const Topology &topology) {
  if (call.group < 0 || call.group >= std::ssize(topology.groups))
    return makeError("there is no group ", call.group);
  int64_t members = groupSize(topology.mesh, topology.groups[call.group]);
  if (call.root < 0 || call.root >= members)
    return makeError("root ", call.root, " is not in a group of ", members);
  if (call.kind == Permute &&
      (std::ssize(call.sources) != members || std::ranges::any_of(call.sources, [&](int64_t from) {
         return from < -1 || from >= members;
       })))
    return makeError("a permute needs a source, or -1, for each of its ", members, " ranks");
  for (const Buffer &buffer : call.buffers) {
    if (buffer.rows < 0 || buffer.columns < 0)
      return makeError("a buffer has a negative size");
    if (buffer.type == ElementType::Bool && call.reduction == Reduction::Avg)
      return makeError("bool values have no average");
  }
  return {};
}

uint64_t signatureOf(const Call &call) {
  uint64_t signature = 0;
  auto add = [&](auto... values) {
    ((signature =
          (signature ^ (signature >> 29) ^ static_cast<uint64_t>(values)) * 0x9e3779b97f4a7c15U +
          1),
     ...);
  };
  add(call.kind, call.reduction, call.group, call.root, call.buffers.size());
  for (const Buffer &buffer : call.buffers)
    add(buffer.type, buffer.rows, buffer.columns);
  for (int64_t source : call.sources)
    add(source);
  return signature;
}

} // namespace shoal::runtime
