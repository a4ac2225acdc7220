// The kernels of elementwise ops and reductions, and what all kernels share.
#include "Cpu/KernelEmitter.h"

#include "Emit/Scalars.h"

namespace shoal::codegen {

KernelEmitter::KernelEmitter(Frame &frame, const KernelPlan &plan, unsigned lanes,
                             runtime::Kernel &kernel)
    : KernelBody(frame, plan, /*sumsInF64=*/true), loops(frame), lanes(lanes), kernel(kernel),
      scratch(b.GetInsertBlock()->getParent()->getArg(1)) {
  Register buffers = b.GetInsertBlock()->getParent()->getArg(0);
  uint64_t bufferCount = plan.function.getNumArguments() + plan.function.getNumResults();
  for (uint64_t number = 0; number < bufferCount; ++number)
    bindBuffer(number,
               b.CreateLoad(b.getPtrTy(), b.CreateConstGEP1_64(b.getPtrTy(), buffers, number)));
}

void KernelEmitter::emit() {
  Operation *root = plan.stages.front().roots.front();
  switch (plan.kind) {
  case KernelKind::Rows:
    kernel.workItems = plan.reducesRows ? emitRows() : emitPointwise();
    break;
  case KernelKind::Fold:
    kernel.workItems =
        isa<kernel::ReduceOp>(root) ? emitColumns() : emitFold(cast<linalg::GenericOp>(root));
    break;
  case KernelKind::InsertSlice:
    kernel.workItems = emitInsertSlice(cast<tensor::InsertSliceOp>(root));
    break;
  case KernelKind::Scatter:
    kernel.workItems = emitScatter(cast<prim::ScatterOp>(root));
    break;
  case KernelKind::Scan:
    kernel.workItems = emitScan(cast<prim::ScanOp>(root));
    break;
  case KernelKind::Sort:
    kernel.workItems = emitSort(cast<prim::SortOp>(root));
    break;
  }
  b.CreateRetVoid();
}

Register KernelEmitter::allocateScratch(int64_t sizeBytes) {
  Register pointer = b.CreatePtrAdd(scratch, b.getInt64(kernel.scratchBytes));
  kernel.scratchBytes += static_cast<int64_t>(llvm::alignTo(sizeBytes, 64));
  return pointer;
}

int64_t KernelEmitter::share(int64_t count, unsigned maxLanes, int64_t workPerPoint,
                             PointBody body) {
  constexpr int64_t workPerItem = 1 << 13;
  return loops.share(loops.chooseTiling(count, maxLanes, body), workPerItem / workPerPoint, body);
}

/// The innermost length of a transpose that has all the kernel's points, or 0.
static int64_t getTransposedRun(const KernelPlan &plan) {
  for (Operation &op : plan.function.front()) {
    if (!transposesInnermost(&op) || countOf(op.getResult(0)) != plan.stages.front().pointCount)
      continue;
    for (int64_t size : llvm::reverse(shapeOf(op.getResult(0))))
      if (size > 1)
        return size;
  }
  return 0;
}

int64_t KernelEmitter::emitPointwise() {
  const Stage &stage = plan.stages.front();
  auto body = [&](Elements &elements, const IndexExpr &position) {
    storeElementalRoots(stage, elements, position);
  };
  // A transpose goes tile by tile, so that it uses all of each cache line that it fetches.
  constexpr int64_t tileRuns = 32, tileLength = 64;
  int64_t run = getTransposedRun(plan);
  if (run > tileLength)
    return loops.share({stage.pointCount, run, lanes, tileRuns}, tileLength, body);
  return share(stage.pointCount, lanes, 1, body);
}

Register KernelEmitter::combineLanes(kernel::ReduceOp op, Register vector) {
  for (int half = static_cast<int>(Builder::lanesOf(vector)) / 2; half > 0; half /= 2) {
    if (half == 1)
      return emitCombine(b, op.getKind(), b.CreateExtractElement(vector, uint64_t{0}),
                         b.CreateExtractElement(vector, 1));
    Register low = b.CreateShuffleVector(vector, llvm::to_vector(llvm::seq(half)));
    Register high = b.CreateShuffleVector(vector, llvm::to_vector(llvm::seq(half, 2 * half)));
    vector = emitCombine(b, op.getKind(), low, high);
  }
  return vector;
}

void KernelEmitter::emitStage(const Stage &stage, const IndexExpr &row) {
  int64_t length = stage.pointCount / plan.rows;
  auto body = [&](Elements &elements, const IndexExpr &at) {
    storeElementalRoots(stage, elements, row * length + at);
  };
  bool isFixed =
      keepsOrder(plan.function) && llvm::any_of(stage.roots, llvm::IsaPred<kernel::ReduceOp>);
  Tiling tiling = isFixed ? Tiling{length, length, chooseLanes(length, lanes)}
                          : loops.chooseTiling(length, lanes, body);
  struct Reduction {
    kernel::ReduceOp op;
    llvm::AllocaInst *ofVectors, *ofScalars;
  };
  SmallVector<Reduction> reductions;
  for (Operation *root : stage.roots)
    if (auto op = dyn_cast<kernel::ReduceOp>(root))
      reductions.push_back({op, startAccumulator(op, tiling.lanes), startAccumulator(op, 1)});
  loops.sweep(tiling, [&](Elements &elements, const IndexExpr &at) {
    storeElementalRoots(stage, elements, row * length + at);
    for (auto [op, ofVectors, ofScalars] : reductions)
      accumulate(op, elements.getLanes() == tiling.lanes ? ofVectors : ofScalars,
                 elements.getAt(op.getInput(), row * length + at));
  });
  Elements elements(frame, 1);
  for (auto [op, ofVectors, ofScalars] : reductions) {
    Register total = combineLanes(op, loops.read(ofVectors));
    if (tiling.run % tiling.lanes != 0)
      total = emitCombine(b, op.getKind(), total, loops.read(ofScalars));
    store(elements, op, row, finish(op, total));
  }
}

int64_t KernelEmitter::emitRows() {
  loops.forEachItem(plan.rows, [&](const IndexExpr &row) {
    for (Value value : plan.temporaries) {
      int64_t length = countOf(value) / plan.rows;
      outputs[value] = {allocateScratch(bytesOf(value) / plan.rows), elementTypeOf(value), length,
                        row * length};
    }
    for (const Stage &stage : plan.stages) {
      emitStage(stage, row);
      publish(stage);
    }
  });
  return plan.rows;
}

int64_t KernelEmitter::emitColumns() {
  auto ops = llvm::map_to_vector(plan.stages.front().roots, llvm::CastTo<kernel::ReduceOp>);
  int64_t length = ops.front().getLength();
  auto reduceColumns = [&](Elements &outer, const IndexExpr &position) {
    Index kept = frame.space.unflatten(position, shapeOf(ops.front()));
    auto accumulators = llvm::map_to_vector(
        ops, [&](kernel::ReduceOp op) { return startAccumulator(op, outer.getLanes()); });
    loops.repeat(length, [&](const IndexExpr &step) {
      Elements::Scope scope(outer);
      for (auto [op, accumulator] : llvm::zip(ops, accumulators))
        accumulate(op, accumulator, outer.get(op.getInput(), {kept[0], step, kept[1]}));
    });
    for (auto [op, accumulator] : llvm::zip(ops, accumulators))
      store(outer, op, position, finish(op, loops.read(accumulator)));
  };
  // The wider the strip the better memory streams, as long as the accumulators fit in registers.
  return share(countOf(ops.front()), (ops.size() <= 2 ? 4 : 2) * lanes, length, reduceColumns);
}

int64_t KernelEmitter::emitFold(linalg::GenericOp op) {
  int64_t count = countOf(op.getResults().back());
  return share(
      count, lanes, product(op.getStaticLoopRanges()) / count,
      [&](Elements &elements, const IndexExpr &position) { foldAt(op, elements, position); });
}

} // namespace shoal::codegen
