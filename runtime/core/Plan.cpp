#include "shoal/runtime/Plan.h"

#include "shoal/runtime/Shapes.h"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

namespace shoal::runtime {
namespace {

constexpr int64_t most = std::numeric_limits<int64_t>::max();

int64_t saturatingProduct(std::initializer_list<int64_t> factors) {
  int64_t product = 1;
  for (int64_t factor : factors)
    if (__builtin_mul_overflow(product, factor, &product))
      product = most;
  return product;
}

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
  explicit Tally(const Mesh &mesh) : mesh(&mesh) { plan.sentBytesByAxis.resize(mesh.size()); }

  void add(const Block &block, int64_t times) {
    if (times == 0)
      return;
    for (const Instruction &instruction : block)
      std::visit([&](const auto &op) { add(op, times); }, instruction.op);
  }

  Plan plan;

private:
  void add(const Launch &, int64_t times) { addTimes(plan.launches, 1, times); }
  void add(const Copy &, int64_t) {}
  void add(const Wait &, int64_t) {}
  void add(const RankIndex &, int64_t) {}

  void add(const Matmul &op, int64_t times) { addTimes(plan.matmulFlops, flopsOf(op), times); }

  void add(const Convolution &op, int64_t times) { addTimes(plan.matmulFlops, flopsOf(op), times); }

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
    Plan costliest;
    for (const Block &branch : op.branches) {
      Tally tally(*mesh);
      tally.add(branch, 1);
      costliest.matmulFlops = std::max(costliest.matmulFlops, tally.plan.matmulFlops);
      costliest.launches = std::max(costliest.launches, tally.plan.launches);
      if (tally.plan.sentBytes > costliest.sentBytes) {
        costliest.sentBytes = tally.plan.sentBytes;
        costliest.sentBytesByAxis = std::move(tally.plan.sentBytesByAxis);
        costliest.collectives = std::move(tally.plan.collectives);
      }
    }
    addTimes(plan.matmulFlops, costliest.matmulFlops, times);
    addTimes(plan.launches, costliest.launches, times);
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

  const Mesh *mesh;
  std::map<std::pair<CollectiveKind, int64_t>, size_t> positions;
};

} // namespace

int64_t flopsOf(const Matmul &op) {
  return saturatingProduct({2, elementCount(op.batchShape), op.m, op.n, op.k});
}

int64_t flopsOf(const Convolution &op) {
  int64_t depth = elementCount(std::span(op.filter.shape).subspan(1));
  int64_t flops = saturatingProduct({2, elementCount(op.result.shape), depth});
  // The zeros between a dilated input's elements are no work.
  for (int64_t dilation : op.inputDilations)
    flops /= dilation;
  return flops;
}

int64_t sentBytesOf(const Collective &op, const Mesh &mesh) {
  int64_t bytes = wholeBytesOf(op, mesh), allButOnePiece = bytes - bytes / groupSize(mesh, op.axes);
  if (op.kind == CollectiveKind::AllReduce)
    return 2 * allButOnePiece;
  return hasWhole(op.kind) ? allButOnePiece : bytes;
}

Plan computePlan(const Program &program) {
  Tally tally(program.signature.mesh);
  tally.add(program.step, 1);
  Plan plan = std::move(tally.plan);
  plan.ranks = rankCount(program.signature.mesh);
  plan.peakBytes = program.arenaBytes + static_cast<int64_t>(program.constants.size());
  plan.kernels = static_cast<int64_t>(program.kernels.size());
  return plan;
}

} // namespace shoal::runtime
