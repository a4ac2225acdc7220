// The kernels of elementwise ops and reductions, and what all kernels share.
#include "Gpu/KernelEmitter.h"

#include "Emit/Scalars.h"
#include "Gpu/Limits.h"

#include <numeric>

namespace shoal::codegen::gpu {

/// What a thread may spend on the values of its points. Of its 255, that leaves room for addresses
/// and for the steps in between.
constexpr int64_t valueRegisters = 96;

static SmallVector<Value> getBuffers(const KernelPlan &plan) {
  SmallVector<Value> buffers(plan.function.getArguments());
  llvm::append_range(buffers, plan.getResults());
  return buffers;
}

static int64_t countPointRegisters(const KernelPlan &plan) {
  auto registersOf = [](Value value) { return elementBytes(elementTypeOf(value)) == 8 ? 2 : 1; };
  // A long formula holds more of its intermediate values at once.
  constexpr int64_t costPerRegister = 32;
  int64_t cost = 0;
  for (Operation &op : plan.function.front())
    cost += getCost(&op);
  int64_t registers = cost / costPerRegister;
  for (Value argument : plan.function.getArguments())
    registers += countOf(argument) > 1 ? registersOf(argument) : 0;
  for (const Stage &stage : plan.stages)
    for (Operation *root : stage.roots)
      for (Value result : root->getResults())
        registers += isa<kernel::ReduceOp>(root) ? 2 : registersOf(result);
  return registers;
}

/// As many as make the widest load or store of a thread 16 bytes.
static unsigned chooseMaxLanes(const KernelPlan &plan, int64_t pointRegisters) {
  SmallVector<Value> buffers = getBuffers(plan);
  int64_t largest = 0, widestBytes = 2;
  for (Value buffer : buffers)
    largest = std::max(largest, countOf(buffer));
  for (Value buffer : buffers)
    if (8 * countOf(buffer) > largest)
      widestBytes = std::max(widestBytes, elementBytes(elementTypeOf(buffer)));
  unsigned lanes = 16 / widestBytes;
  while (lanes > 1 && lanes * pointRegisters > valueRegisters)
    lanes /= 2;
  return lanes;
}

KernelEmitter::KernelEmitter(Frame &frame, const KernelPlan &plan, Thread &thread,
                             ArrayRef<BufferFacts> facts, runtime::Kernel &kernel)
    : KernelBody(frame, plan, /*sumsInF64=*/false), thread(thread), grid(frame, thread, kernel),
      pointRegisters(countPointRegisters(plan)), maxLanes(chooseMaxLanes(plan, pointRegisters)) {
  frame.narrowsScalars = true;
  for (auto [number, pointer] : llvm::enumerate(thread.buffers))
    bindBuffer(number, pointer).alignmentBytes = facts[number].alignmentBytes;
}

void KernelEmitter::emit() {
  Operation *root = plan.stages.front().roots.front();
  switch (plan.kind) {
  case KernelKind::Rows:
    plan.reducesRows ? emitRows() : emitPointwise();
    break;
  case KernelKind::Fold:
    isa<kernel::ReduceOp>(root) ? emitColumns() : emitFold(cast<linalg::GenericOp>(root));
    break;
  case KernelKind::InsertSlice:
    emitInsertSlice(cast<tensor::InsertSliceOp>(root));
    break;
  case KernelKind::Scatter:
    root->hasAttr(sortedAttrName) ? emitSortedScatter(cast<prim::ScatterOp>(root))
                                  : emitScatter(cast<prim::ScatterOp>(root));
    break;
  case KernelKind::Scan:
    emitScan(cast<prim::ScanOp>(root));
    break;
  case KernelKind::Sort:
    emitSort(cast<prim::SortOp>(root));
    break;
  }
  b.CreateRetVoid();
}

unsigned KernelEmitter::getLanes(int64_t run) const { return std::gcd(run, int64_t{maxLanes}); }

void KernelEmitter::spread(int64_t count, unsigned lanes, PointBody body) {
  int64_t vectors = count / lanes, rest = count % lanes;
  Register item = grid.formTeams(vectors + rest, 1).item;
  auto visit = [&](Register number, int64_t numberCount, int64_t first, unsigned width) {
    if (numberCount > 0)
      control.when(b.CreateICmpULT(number, b.getInt64(numberCount)), [&] {
        IndexExpr vector = frame.bind(number, numberCount);
        Elements elements(frame, width);
        body(elements, vector * width + elements.getLane() + first);
      });
  };
  visit(item, vectors, 0, lanes);
  visit(b.CreateSub(item, b.getInt64(vectors)), rest, count - rest, 1);
}

// A warp covers a few rows by a few vectors, so that its loads and its stores both use all of each
// sector of memory that they touch.
void KernelEmitter::spreadInPatches(int64_t count, const TransposedRead &read, PointBody body) {
  constexpr int64_t sectorBytes = 32;
  unsigned lanes = getLanes(read.rowLength);
  int64_t rows = count / read.rowLength, vectors = read.rowLength / lanes;
  int64_t patchRows =
      std::min({sectorBytes / read.elementBytes, warpThreads / 2, ceilPowerOfTwo(rows)});
  Shape shape{llvm::divideCeilSigned(rows, patchRows), vectors, patchRows};
  spread(product(shape), 1, [&](Elements &scalars, const IndexExpr &item) {
    Index place = frame.space.unflatten(item, shape);
    IndexExpr anyRow = place[0] * patchRows + place[2];
    control.when(scalars.isWithin(anyRow, rows), [&] {
      IndexExpr row = frame.bind(scalars.emitIndex(anyRow), rows);
      IndexExpr vector = frame.bind(scalars.emitIndex(place[1]), vectors);
      Elements elements(frame, lanes);
      body(elements, row * read.rowLength + vector * lanes + elements.getLane());
    });
  });
}

void KernelEmitter::emitPointwise() {
  const Stage &stage = plan.stages.front();
  auto body = [&](Elements &elements, const IndexExpr &position) {
    storeElementalRoots(stage, elements, position);
  };
  if (auto read = findTransposedRead(frame, plan.function, stage.pointCount, body))
    spreadInPatches(stage.pointCount, *read, body);
  else
    spread(stage.pointCount, maxLanes, body);
}

void KernelEmitter::emitInsertSlice(tensor::InsertSliceOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getSource());
  spread(product(shape), shape.empty() ? 1 : getLanes(shape.back()),
         [&](Elements &elements, const IndexExpr &position) { insertAt(op, elements, position); });
}

void KernelEmitter::emitFold(linalg::GenericOp op) {
  spread(countOf(op.getResults().back()), 1,
         [&](Elements &elements, const IndexExpr &position) { foldAt(op, elements, position); });
}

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

Team KernelEmitter::formRowTeams() {
  int64_t vectors = 1, cachedBytes = 0;
  for (const Stage &stage : plan.stages) {
    int64_t length = stage.pointCount / plan.rows;
    vectors = std::max(vectors, length / getLanes(length));
  }
  for (Value value : plan.temporaries)
    cachedBytes += bytesOf(value) / plan.rows;
  bool isLight = pointRegisters * maxLanes <= valueRegisters / 2;
  int64_t size = chooseTeamSize(plan.rows, vectors, usualBlockThreads * (isLight ? 2 : 1));
  // Eight neighbours read whole sectors of memory, and a block must have room for its rows.
  size = std::max(size, std::min<int64_t>(ceilPowerOfTwo(vectors), 8));
  while (size < usualBlockThreads && usualBlockThreads / size * cachedBytes > maxCachedBytes)
    size *= 2;
  return grid.formTeams(plan.rows, size);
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

void KernelEmitter::emitStage(const Stage &stage, const Team &team, const IndexExpr &row) {
  int64_t length = stage.pointCount / plan.rows;
  SmallVector<std::pair<kernel::ReduceOp, llvm::AllocaInst *>> reductions;
  for (Operation *root : stage.roots)
    if (auto op = dyn_cast<kernel::ReduceOp>(root))
      reductions.push_back({op, startAccumulator(op, 1)});
  sweepRow(team, length, [&](Elements &elements, const IndexExpr &place) {
    IndexExpr position = row * length + place;
    unsigned lanes = elements.getLanes();
    storeElementalRoots(stage, elements, position);
    for (auto [op, accumulator] : reductions) {
      Register terms = b.splat(elements.getAt(op.getInput(), position), lanes);
      for (uint64_t lane = 0; lane < lanes; ++lane)
        accumulate(op, accumulator, lanes == 1 ? terms : b.CreateExtractElement(terms, lane));
    }
  });
  Elements elements(frame, 1);
  for (auto [op, accumulator] : reductions)
    reduceAcross(team, op, control.read(accumulator), elements, row);
}

void KernelEmitter::emitRows() {
  Team team = formRowTeams();
  IndexExpr row = frame.bind(team.item, plan.rows);
  for (Value value : plan.temporaries) {
    int64_t length = countOf(value) / plan.rows;
    Storage &cache = outputs[value] = grid.allocateShared(team, elementTypeOf(value), length);
    cache.first = row * length;
  }
  for (const Stage &stage : plan.stages) {
    if (&stage != &plan.stages.front())
      grid.barrier();
    emitStage(stage, team, row);
    publish(stage);
  }
}

void KernelEmitter::emitColumns() {
  auto ops = llvm::map_to_vector(plan.stages.front().roots, llvm::CastTo<kernel::ReduceOp>);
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
    Index index{kept[0], frame.bind(step, length), kept[1]};
    for (auto [op, accumulator] : llvm::zip(ops, accumulators))
      accumulate(op, accumulator, elements.get(op.getInput(), index));
  });
  for (auto [op, accumulator] : llvm::zip(ops, accumulators))
    reduceAcross(team, op, control.read(accumulator), elements, position);
}

} // namespace shoal::codegen::gpu
