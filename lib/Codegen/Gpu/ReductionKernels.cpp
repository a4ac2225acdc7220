// The kernels that reduce along rows, down columns, or both.
#include "Gpu/KernelEmitter.h"

#include "Emit/Scalars.h"
#include "Gpu/Limits.h"

namespace shoal::codegen::gpu {

void KernelEmitter::reduceAcross(const Team &team, kernel::ReduceOp op, Register partial,
                                 Elements &elements, const IndexExpr &position) {
  auto combine = [&](Register lhs, Register rhs) { return emitCombine(b, op.getKind(), lhs, rhs); };
  grid.reduce(team, partial, combine, [&](Register total) {
    Elements::Scope scope(elements);
    store(elements, op, position, finish(op, total));
  });
}

/// The size of a team for `steps` steps that are independent but for a reduction at the end. A
/// member takes several to make that worth it, unless the GPU would lack threads.
static int64_t chooseTeamSize(int64_t items, int64_t steps, int64_t maxSize) {
  constexpr int64_t stepsPerMember = 4;
  int64_t size = ceilPowerOfTwo(llvm::divideCeilSigned(steps, 2 * stepsPerMember));
  while (items * size < enoughThreads && size < steps)
    size *= 2;
  return std::min(size, maxSize);
}

Team KernelEmitter::formRowTeams(int64_t items, int64_t summedColumns) {
  int64_t vectors = 1, cachedBytes = 0;
  for (const Stage &stage : plan.stages) {
    int64_t length = stage.pointCount / plan.rows;
    vectors = std::max(vectors, length / getLanes(length));
  }
  for (Value value : plan.temporaries)
    cachedBytes += bytesOf(value) / plan.rows;
  if (keepsOrder(plan.function)) {
    int64_t length = (*plan.function.getOps<kernel::ReduceOp>().begin()).getLength();
    int64_t size = chooseTeamSize(enoughThreads, length / getLanes(length), usualBlockThreads);
    return grid.formTeams(
        items, size, llvm::bit_floor<uint64_t>(maxCachedBytes / std::max<int64_t>(cachedBytes, 1)));
  }
  bool isLight = pointRegisters * maxLanes <= valueRegisters / 2;
  int64_t size =
      chooseTeamSize(items, vectors, usualBlockThreads * (isLight && !summedColumns ? 2 : 1));
  // Each round of a row takes registers and code.
  constexpr int64_t maxRounds = 4;
  while (size < usualBlockThreads && size * maxRounds * getLanes(summedColumns) < summedColumns)
    size *= 2;
  // Eight neighbours read whole sectors of memory, and a block must have room for its rows.
  size = std::max(size, std::min<int64_t>(ceilPowerOfTwo(vectors), 8));
  while (size < usualBlockThreads && usualBlockThreads / size * cachedBytes > maxCachedBytes)
    size *= 2;
  return grid.formTeams(items, size);
}

void KernelEmitter::sweepRow(const Team &team, int64_t length, PointBody body) {
  unsigned lanes = getLanes(length), apart = std::min(maxLanes, 4U);
  // Rows of an odd length are not aligned. A member then keeps several loads in flight by taking
  // points that lie a team's width apart.
  int64_t span = team.size * apart, rounds = lanes == 1 && apart > 1 ? length / span : 0;
  if (rounds > 0)
    control.when(team.isActive, [&] {
      IndexExpr member = frame.bind(team.member, team.size);
      control.repeat(rounds, [&](const IndexExpr &round) {
        Elements elements(frame, apart);
        body(elements, round * span + elements.getLane() * team.size + member);
      });
    });
  int64_t vectors = (length - rounds * span) / lanes;
  grid.deal(team, vectors, [&](Register number) {
    IndexExpr vector = frame.bind(number, vectors);
    Elements elements(frame, lanes);
    body(elements, vector * lanes + elements.getLane() + rounds * span);
  });
}

void KernelEmitter::sweepInRounds(const Team &team, int64_t length,
                                  function_ref<void(Elements &, const IndexExpr &, int64_t)> body) {
  unsigned lanes = getLanes(length);
  control.when(team.isActive, [&] {
    for (int64_t first = 0, vectors = length / lanes; first < vectors; first += team.size) {
      int64_t members = std::min(team.size, vectors - first);
      control.when(
          members < team.size ? b.CreateICmpULT(team.member, b.getInt64(members)) : nullptr, [&] {
            IndexExpr vector = frame.bind(team.member, members) + first;
            Elements elements(frame, lanes);
            body(elements, vector * lanes + elements.getLane(), first / team.size);
          });
    }
  });
}

void KernelEmitter::emitStage(const Stage &stage, const Team &team, const IndexExpr &row,
                              const ColumnSums &sums) {
  int64_t length = stage.pointCount / plan.rows;
  SmallVector<std::pair<kernel::ReduceOp, llvm::AllocaInst *>> reductions;
  for (Operation *root : stage.roots)
    if (auto op = dyn_cast<kernel::ReduceOp>(root); op && !isColumnSum(op))
      reductions.push_back({op, startAccumulator(op, 1)});
  auto visit = [&](Elements &elements, const IndexExpr &place, int64_t round) {
    IndexExpr position = row * length + place;
    unsigned lanes = elements.getLanes();
    storeElementalRoots(stage, elements, position);
    for (auto [op, accumulator] : reductions) {
      Register terms = b.splat(elements.getAt(op.getInput(), position), lanes);
      for (uint64_t lane = 0; lane < lanes; ++lane)
        accumulate(op, accumulator, lanes == 1 ? terms : b.CreateExtractElement(terms, lane));
    }
    for (Operation *root : llvm::make_filter_range(stage.roots, isColumnSum))
      accumulate(cast<kernel::ReduceOp>(root), sums.find(root)->second[round],
                 elements.getAt(root->getOperand(0), position));
  };
  if (llvm::any_of(stage.roots, isColumnSum))
    sweepInRounds(team, length, visit);
  else
    sweepRow(team, length,
             [&](Elements &elements, const IndexExpr &at) { visit(elements, at, 0); });
  Elements elements(frame, 1);
  for (auto [op, accumulator] : reductions)
    reduceAcross(team, op, control.read(accumulator), elements, row);
}

void KernelEmitter::emitRow(const Team &team, const IndexExpr &row, const ColumnSums &sums) {
  for (Value value : plan.temporaries) {
    int64_t length = countOf(value) / plan.rows;
    Storage &cache = outputs[value] = grid.allocateShared(team, elementTypeOf(value), length);
    cache.first = row * length;
  }
  for (const Stage &stage : plan.stages) {
    if (&stage != &plan.stages.front())
      grid.barrier();
    emitStage(stage, team, row, sums);
    publish(stage);
  }
}

void KernelEmitter::emitRows() {
  ColumnSums sums;
  for (const Stage &stage : plan.stages)
    for (Operation *root : llvm::make_filter_range(stage.roots, isColumnSum))
      sums[root];
  if (sums.empty()) {
    Team team = formRowTeams(plan.rows, 0);
    return emitRow(team, frame.bind(team.item, plan.rows), sums);
  }
  auto model = cast<kernel::ReduceOp>(sums.front().first);
  int64_t columns = model.getInner();
  unsigned lanes = getLanes(columns);
  Team team = formRowTeams(model.getOuter(), columns);
  IndexExpr piece = frame.bind(team.item, model.getOuter());
  for (auto &[root, accumulators] : sums)
    while (std::ssize(accumulators) * team.size * lanes < columns)
      accumulators.push_back(startAccumulator(cast<kernel::ReduceOp>(root), lanes));
  control.repeat(model.getLength(), [&](const IndexExpr &step) {
    emitRow(team, piece * model.getLength() + step, sums);
    grid.barrier();
  });
  sweepInRounds(team, columns, [&](Elements &elements, const IndexExpr &place, int64_t round) {
    for (auto &[root, accumulators] : sums)
      store(elements, root->getResult(0), piece * columns + place,
            finish(cast<kernel::ReduceOp>(root), control.read(accumulators[round])));
  });
}

void KernelEmitter::emitColumns() {
  const Stage &stage = plan.stages.front();
  auto ops =
      llvm::map_to_vector(llvm::make_filter_range(stage.roots, llvm::IsaPred<kernel::ReduceOp>),
                          llvm::CastTo<kernel::ReduceOp>);
  int64_t length = ops.front().getLength(), inner = ops.front().getInner();
  // Partial results pass through shared memory, which has room for four lanes.
  unsigned lanes = std::min(getLanes(inner), 4U);
  int64_t items = countOf(ops.front()) / lanes;
  // A block reads at least 32 neighbouring columns, if there are that many.
  int64_t minTeams = ceilPowerOfTwo(std::min(inner, warpThreads) / lanes);
  int64_t size = items >= 2 * enoughThreads
                     ? 1
                     : chooseTeamSize(items, length / 2, usualBlockThreads / minTeams);
  Team team = grid.formInterleavedTeams(items, size);
  IndexExpr vector = frame.bind(team.item, items);
  Elements elements(frame, lanes);
  IndexExpr position = vector * lanes + elements.getLane();
  Index kept = frame.space.unflatten(position, shapeOf(ops.front()));
  auto accumulators =
      llvm::map_to_vector(ops, [&](kernel::ReduceOp op) { return startAccumulator(op, lanes); });
  grid.deal(team, length, [&](Register step) {
    Elements::Scope scope(elements);
    IndexExpr point = (kept[0] * length + frame.bind(step, length)) * inner + kept[1];
    if (ops.size() < stage.roots.size())
      storeElementalRoots(stage, elements, point);
    for (auto [op, accumulator] : llvm::zip(ops, accumulators))
      accumulate(op, accumulator, elements.getAt(op.getInput(), point));
  });
  for (auto [op, accumulator] : llvm::zip(ops, accumulators))
    reduceAcross(team, op, control.read(accumulator), elements, position);
}

} // namespace shoal::codegen::gpu
