#include "shoal/runtime/Plan.h"

#include "core/CollectiveTable.h"
#include "core/NcclRoute.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <tuple>

namespace shoal::runtime {
namespace {

constexpr int64_t most = std::numeric_limits<int64_t>::max();

void addTimes(int64_t &total, int64_t amount, int64_t times) {
  if (__builtin_add_overflow(total, saturatingProduct({amount, times}), &total))
    total = most;
}

bool hasWhole(CollectiveKind kind) {
  using enum CollectiveKind;
  return kind == AllGather || kind == Gather || kind == ReduceScatter || kind == Scatter ||
         kind == AllToAll;
}

int64_t wholeBytesOf(const Collective &op, const Mesh &mesh) {
  int64_t bytes = 0;
  for (const Transfer &transfer : op.transfers)
    addTimes(bytes, transfer.rows * transfer.columns * elementBytes(transfer.type),
             hasWhole(op.kind) ? groupSize(mesh, op.axes) : 1);
  return bytes;
}

class Tally {
public:
  explicit Tally(const Program &program) : program(&program), mesh(&program.signature.mesh) {
    plan.sentBytesByAxis.resize(mesh->size());
  }

  void add(const Block &block, int64_t times) {
    if (times == 0)
      return;
    for (const Instruction &instruction : block)
      std::visit([&](const auto &op) { add(op, times); }, instruction.op);
  }

  Plan plan;

private:
  void add(const Launch &op, int64_t times) {
    addTimes(plan.launches, 1, times);
    addTimes(plan.kernelBytes, program->kernels[op.kernel].trafficBytes, times);
  }

  void add(const Copy &op, int64_t times) { addTimes(plan.kernelBytes, 2 * op.sizeBytes, times); }
  void add(const Wait &, int64_t) {}
  void add(const RankIndex &, int64_t) {}

  void add(const LibraryCall &op, int64_t times) {
    addTimes(plan.libraryCalls, 1, times);
    addTimes(plan.matmulFlops, op.flops, times);
  }

  void add(const Collective &op, int64_t times) {
    if (groupSize(*mesh, op.axes) == 1)
      return;
    count({op.kind, wholeBytesOf(op, *mesh), 1}, times);
    int64_t sent = sentBytesOf(op, *mesh), ranks = groupSize(*mesh, op.axes), hosts = 1;
    addTimes(plan.sentBytes, sent, times);
    // Of the ranks - 1 pieces that a rank sends, this many leave along each axis.
    for (int64_t axis : op.axes) {
      int64_t pieces = hosts * ((*mesh)[axis].size - 1);
      hosts *= (*mesh)[axis].size;
      addTimes(plan.sentBytesByAxis[axis], sent / (ranks - 1) * pieces, times);
    }
  }

  void add(const For &op, int64_t times) {
    add(op.body, saturatingProduct({times, tripCount(op)}));
  }

  void add(const While &op, int64_t times) {
    add(op.condition, times);
    add(op.body, times);
  }

  /// One branch may send the most and another compute the most, so each figure picks its own.
  void add(const Case &op, int64_t times) {
    constexpr std::array work{&Plan::matmulFlops, &Plan::launches, &Plan::kernelBytes,
                              &Plan::libraryCalls};
    Plan costliest;
    for (const Block &branch : op.branches) {
      Tally tally(*program);
      tally.add(branch, 1);
      for (auto figure : work)
        costliest.*figure = std::max(costliest.*figure, tally.plan.*figure);
      if (tally.plan.sentBytes > costliest.sentBytes) {
        costliest.sentBytes = tally.plan.sentBytes;
        costliest.sentBytesByAxis = std::move(tally.plan.sentBytesByAxis);
        costliest.collectives = std::move(tally.plan.collectives);
      }
    }
    for (auto figure : work)
      addTimes(plan.*figure, costliest.*figure, times);
    addTimes(plan.sentBytes, costliest.sentBytes, times);
    for (size_t axis = 0; axis < costliest.sentBytesByAxis.size(); ++axis)
      addTimes(plan.sentBytesByAxis[axis], costliest.sentBytesByAxis[axis], times);
    for (const PlannedCollective &collective : costliest.collectives)
      count(collective, times);
  }

  void count(const PlannedCollective &seen, int64_t times) {
    auto [entry, isNew] = positions.try_emplace({seen.kind, seen.bytes}, plan.collectives.size());
    if (isNew)
      plan.collectives.push_back({seen.kind, seen.bytes, 0});
    addTimes(plan.collectives[entry->second].count, seen.count, times);
  }

  const Program *program;
  const Mesh *mesh;
  std::map<std::pair<CollectiveKind, int64_t>, size_t> positions;
};

} // namespace

int64_t packingBytesOf(const Program &program) {
  if (program.target == "cpu")
    return 0;
  Topology topology{program.signature.mesh, {}};
  int64_t bytes = 0;
  for (const Call &call : CollectiveTable(program, topology).calls) {
    // Only a root needs more than its peers.
    int64_t root = groupOf(topology.mesh, topology.groups[call.group], 0)[call.root];
    for (int64_t rank : {root, rankCount(topology.mesh) - 1 - root})
      bytes = std::max(bytes, cuda::planRoute(call, topology, rank, nullptr).stagingBytes);
  }
  return bytes;
}

int64_t sentBytesOf(const Collective &op, const Mesh &mesh) {
  int64_t bytes = wholeBytesOf(op, mesh), allButOnePiece = bytes - bytes / groupSize(mesh, op.axes);
  if (op.kind == CollectiveKind::AllReduce)
    return 2 * allButOnePiece;
  return hasWhole(op.kind) ? allButOnePiece : bytes;
}

Plan computePlan(const Program &program) {
  Tally tally(program);
  tally.add(program.step, 1);
  Plan plan = std::move(tally.plan);
  plan.ranks = rankCount(program.signature.mesh);
  plan.peakBytes = program.arenaBytes + std::ssize(program.constants) + packingBytesOf(program);
  plan.kernels = static_cast<int64_t>(program.kernels.size());
  return plan;
}

} // namespace shoal::runtime
