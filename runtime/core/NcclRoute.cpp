#include "core/NcclRoute.h"

#include "collectives/Blocks.h"

#include <map>

namespace shoal::runtime::cuda {
namespace {

using enum CollectiveKind;
using Kind = NcclCall::Kind;

/// Below this, a call of its own costs a tensor more than being copied into a shared one.
constexpr int64_t packBelowBytes = 256 << 10;
constexpr int64_t vectorBytes = 16, stagingAlignment = 256;

/// Routes are also planned before there is any memory, to learn how much they need.
template <typename Byte>
Byte *advance(Byte *pointer, int64_t bytes) {
  return reinterpret_cast<Byte *>(reinterpret_cast<uintptr_t>(pointer) + bytes);
}

/// Contiguous pieces of `count` elements: one, or one for each member.
struct Message {
  ElementType type;
  int64_t count;
  const std::byte *source;
  std::byte *target;

  int64_t bytes() const { return count * elementBytes(type); }
};

class Planner {
public:
  Planner(const Call &call, int64_t members, int64_t self, std::byte *staging)
      : call(call), members(members), self(self), staging(staging) {}

  Route plan(bool hasCommunicator) {
    std::map<ElementType, std::vector<Buffer>> toPack;
    for (const Buffer &buffer : call.buffers) {
      int64_t count = buffer.rows * buffer.columns;
      if (count == 0)
        continue;
      if (!receives())
        zero(buffer);
      if (!hasCommunicator)
        copy(buffer);
      else if (isStrided(buffer) || count * elementBytes(buffer.type) < packBelowBytes)
        toPack[buffer.type].push_back(buffer);
      else
        sendInPlace(buffer);
    }
    for (const auto &[type, buffers] : toPack) {
      if (buffers.size() == 1 && !isStrided(buffers[0]))
        sendInPlace(buffers[0]);
      else
        sendPacked(type, buffers);
    }
    return std::move(route);
  }

private:
  bool isRoot() const { return self == call.root; }
  bool sends() const { return isRoot() || (call.kind != Broadcast && call.kind != Scatter); }
  bool receives() const {
    if (call.kind == Permute)
      return call.sources[self] >= 0;
    return isRoot() || (call.kind != Reduce && call.kind != Gather);
  }
  bool reduces() const {
    return call.kind == AllReduce || call.kind == Reduce || call.kind == ReduceScatter;
  }
  bool isStrided(const Buffer &buffer) const {
    return buffer.rows > 1 &&
           sourceBlocks(call.kind, members) * targetBlocks(call.kind, members) > 1;
  }
  int64_t divisor() const { return reduces() && call.reduction == Reduction::Avg ? members : 1; }

  /// NCCL has no 16-bit integers, rounds 16-bit floats after each addition, and skips NaN in a
  /// maximum or minimum. There the ranks trade pieces, and a kernel of ours combines them.
  bool combinesItself(ElementType type) const {
    bool isExtreme = call.reduction == Reduction::Max || call.reduction == Reduction::Min;
    return reduces() && (elementBytes(type) == 2 || (isFloat(type) && isExtreme));
  }

  /// What is left to do to the result of NCCL's own calls. Its average is not exact.
  Transform afterNccl(ElementType type) const {
    return {type, type, 1, Reduction::Sum, 1, combinesItself(type) ? 1 : divisor()};
  }

  std::byte *stage(int64_t bytes) {
    std::byte *start = advance(staging, route.stagingBytes);
    route.stagingBytes += roundUp(bytes, stagingAlignment);
    return start;
  }

  void zero(const Buffer &buffer) {
    int64_t bytes =
        buffer.rows * buffer.columns * targetBlocks(call.kind, members) * elementBytes(buffer.type);
    if (buffer.target)
      addSegment(route.unpack, {ElementType::U8, ElementType::U8},
                 {.target = buffer.target, .columns = bytes, .sourceLimit = 0});
  }

  void copy(const Buffer &buffer) {
    if (receives() && buffer.source != buffer.target)
      addSegment(route.unpack, {buffer.type, buffer.type},
                 {.source = buffer.source,
                  .target = buffer.target,
                  .columns = buffer.rows * buffer.columns});
  }

  void sendInPlace(const Buffer &buffer) {
    int64_t count = buffer.rows * buffer.columns;
    send({buffer.type, count, static_cast<const std::byte *>(buffer.source),
          static_cast<std::byte *>(buffer.target)});
    if (Transform rest = afterNccl(buffer.type); rest.divisor != 1 && receives())
      addSegment(route.unpack, rest,
                 {.source = buffer.target, .target = buffer.target, .columns = count});
  }

  /// Block j of the message holds block j of each buffer, each at an aligned place.
  void sendPacked(ElementType type, const std::vector<Buffer> &buffers) {
    int64_t bytes = elementBytes(type), count = 0;
    auto paddedCount = [&](const Buffer &buffer) {
      return roundUp(buffer.rows * buffer.columns, vectorBytes / bytes);
    };
    for (const Buffer &buffer : buffers)
      count += paddedCount(buffer);
    int64_t from = sourceBlocks(call.kind, members), to = targetBlocks(call.kind, members);
    std::byte *source = stage(from * count * bytes), *target = stage(to * count * bytes);
    send({type, count, source, target});

    for (const Buffer &buffer : buffers) {
      int64_t rows = isStrided(buffer) ? buffer.rows : 1,
              columns = buffer.rows * buffer.columns / rows;
      if (sends())
        addSegment(
            route.pack, {type, type},
            {buffer.source, source, rows, from, columns, from * columns, columns, columns, count});
      if (receives())
        addSegment(
            route.unpack, afterNccl(type),
            {target, buffer.target, rows, to, columns, columns, count, to * columns, columns});
      source = advance(source, paddedCount(buffer) * bytes);
      target = advance(target, paddedCount(buffer) * bytes);
    }
  }

  void send(const Message &message) {
    if (combinesItself(message.type))
      return tradeAndCombine(message);
    auto add = [&](Kind kind, int64_t count, ElementType type) {
      route.exchange.push_back({kind, message.source, message.target, count, type, call.root});
    };
    switch (call.kind) {
    case AllReduce:
      return add(Kind::AllReduce, message.count, message.type);
    case Reduce:
      return add(Kind::Reduce, message.count, message.type);
    case ReduceScatter:
      return add(Kind::ReduceScatter, message.count, message.type);
    case AllGather:
      return add(Kind::AllGather, message.bytes(), ElementType::U8);
    case Broadcast:
      return add(Kind::Broadcast, message.bytes(), ElementType::U8);
    default:
      return sendPointToPoint(message);
    }
  }

  bool hasEdge(int64_t from, int64_t to) const {
    return call.kind == AllToAll || (call.kind == Scatter && from == call.root) ||
           (call.kind == Gather && to == call.root) ||
           (call.kind == Permute && call.sources[to] == from);
  }

  void sendPointToPoint(const Message &message) {
    int64_t bytes = message.bytes();
    for (int64_t peer = 0; peer < members; ++peer) {
      if (hasEdge(self, peer))
        addSend(route.exchange,
                advance(message.source, peer % sourceBlocks(call.kind, members) * bytes), bytes,
                peer);
      if (hasEdge(peer, self))
        addReceive(route.exchange,
                   advance(message.target, peer % targetBlocks(call.kind, members) * bytes), bytes,
                   peer);
    }
  }

  /// Each member combines one share of everyone's data, so no more is sent than in a ring.
  void tradeAndCombine(const Message &message) {
    int64_t bytes = elementBytes(message.type), width = vectorBytes / bytes;
    int64_t total = message.count * sourceBlocks(call.kind, members);
    int64_t share =
        call.kind == ReduceScatter ? message.count : roundUp(ceilDiv(total, members), width);
    auto countOf = [&](int64_t member) {
      return std::clamp<int64_t>(total - member * share, 0, share);
    };
    int64_t stride = roundUp(share, width);
    std::byte *parts = stage(members * stride * bytes);
    for (int64_t peer = 0; peer < members; ++peer) {
      addSend(route.exchange, advance(message.source, peer * share * bytes), countOf(peer) * bytes,
              peer);
      addReceive(route.exchange, advance(parts, peer * stride * bytes), countOf(self) * bytes,
                 peer);
    }
    addSegment(route.combine, {message.type, message.type, members, call.reduction, 1, divisor()},
               {.source = parts,
                .target = call.kind == ReduceScatter ? message.target : parts,
                .columns = countOf(self),
                .peerStride = stride});
    if (call.kind == ReduceScatter)
      return;
    if (call.kind == AllReduce && share * members == total)
      return route.spread.push_back({Kind::AllGather, parts, message.target, share * bytes});
    for (int64_t peer = 0; peer < members; ++peer) {
      if (call.kind == AllReduce || peer == call.root)
        addSend(route.spread, parts, countOf(self) * bytes, peer);
      if (receives())
        addReceive(route.spread, advance(message.target, peer * share * bytes),
                   countOf(peer) * bytes, peer);
    }
  }

  static void addSend(std::vector<NcclCall> &calls, const std::byte *source, int64_t bytes,
                      int64_t peer) {
    if (bytes > 0)
      calls.push_back({Kind::Send, source, nullptr, bytes, ElementType::U8, peer});
  }
  static void addReceive(std::vector<NcclCall> &calls, std::byte *target, int64_t bytes,
                         int64_t peer) {
    if (bytes > 0)
      calls.push_back({Kind::Receive, nullptr, target, bytes, ElementType::U8, peer});
  }

  const Call &call;
  int64_t members, self;
  std::byte *staging;
  Route route;
};

} // namespace

Route planRoute(const Call &call, const Topology &topology, int64_t rank, std::byte *staging) {
  const std::vector<int64_t> &axes = topology.groups[call.group];
  return Planner(call, groupSize(topology.mesh, axes), indexInGroup(topology.mesh, axes, rank),
                 staging)
      .plan(!axes.empty());
}

} // namespace shoal::runtime::cuda
