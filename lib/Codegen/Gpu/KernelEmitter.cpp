// The kernels of elementwise ops, and what all kernels share.
#include "Gpu/KernelEmitter.h"

#include "Gpu/Limits.h"

#include <numeric>

namespace shoal::codegen::gpu {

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
  if (keepsOrder(plan.function) && !plan.function.getOps<kernel::ReduceOp>().empty())
    return 4;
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
    : KernelBody(frame, plan, /*sumsInF64=*/false), thread(thread),
      grid(frame, thread, kernel, plan.copies), pointRegisters(countPointRegisters(plan)),
      maxLanes(chooseMaxLanes(plan, pointRegisters)) {
  frame.narrowsScalars = true;
  bindBuffers(facts);
}

// The calls of a bundle take its blocks in turn.
void KernelEmitter::bindBuffers(ArrayRef<BufferFacts> facts) {
  int64_t arguments = plan.function.getNumArguments(), results = plan.function.getNumResults();
  Register copies = b.getInt64(plan.copies), copy = b.CreateURem(thread.blockIndex, copies);
  thread.blockIndex = b.CreateUDiv(thread.blockIndex, copies);
  auto addBlock = [&] { return llvm::BasicBlock::Create(b.getContext(), "", thread.function); };
  SmallVector<llvm::BasicBlock *> cases;
  while (std::ssize(cases) < plan.copies)
    cases.push_back(addBlock());
  llvm::BasicBlock *joined = addBlock();
  llvm::SwitchInst *choice = b.CreateSwitch(copy, cases.front());
  for (auto [number, block] : llvm::enumerate(cases)) {
    choice->addCase(b.getInt64(number), block);
    llvm::BranchInst::Create(joined, block);
  }
  b.SetInsertPoint(joined);
  for (int64_t own : llvm::seq(arguments + results)) {
    llvm::PHINode *pointer = b.CreatePHI(b.getPtrTy(), plan.copies);
    int64_t &alignmentBytes = bindBuffer(own, pointer).alignmentBytes = 0;
    for (auto [number, block] : llvm::enumerate(cases)) {
      size_t at = own < arguments ? number * arguments + own
                                  : plan.copies * arguments + number * results + own - arguments;
      pointer->addIncoming(thread.buffers[at], block);
      alignmentBytes = std::gcd(alignmentBytes, facts[at].alignmentBytes);
    }
  }
}

void KernelEmitter::emit() {
  Operation *root = plan.stages.front().roots.front();
  switch (plan.kind) {
  case KernelKind::Rows:
    plan.reducesRows ? emitRows() : emitPointwise();
    break;
  case KernelKind::Fold:
    classify(root) == OpKind::Standalone ? emitFold(cast<linalg::GenericOp>(root)) : emitColumns();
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

} // namespace shoal::codegen::gpu
