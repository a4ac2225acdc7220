// One thread applies all the updates of an element, in order. So there are no atomics, and the
// result has the bits that a CPU gives.
#include "Gpu/KernelEmitter.h"
#include "Gpu/Limits.h"

namespace shoal::codegen::gpu {

static void assignAlong(Index &index, ArrayRef<int64_t> dims, const Index &coordinates) {
  for (auto [dim, coordinate] : llvm::zip_equal(dims, coordinates))
    index[dim] = coordinate;
}

void KernelEmitter::emitScatter(prim::ScatterOp op) {
  UpdateDims dims(op);
  Value updates = op.getUpdates().front();
  Shape points = sizesAlong(updates, dims.independent), steps = sizesAlong(updates, dims.dependent);
  // The lanes of a vector have to be kept or dropped together.
  bool endsFree = !dims.free.empty() && dims.free.back() == dims.independent.back();
  unsigned lanes = endsFree ? getLanes(points.back()) : 1;
  spread(product(points), lanes, [&](Elements &elements, const IndexExpr &point) {
    Index index(shapeOf(updates).size());
    assignAlong(index, dims.independent, frame.space.unflatten(point, points));
    control.repeat(product(steps), [&](const IndexExpr &step) {
      Elements::Scope scope(elements);
      assignAlong(index, dims.dependent, frame.space.unflatten(step, steps));
      applyUpdate(op, elements, index);
    });
  });
}

/// The position at which a window starts, or -1 if it is dropped or there is no such window.
Register KernelEmitter::getWindowStart(prim::ScatterOp op, Register window) {
  ArrayRef<int64_t> shape = shapeOf(op.getUpdates().front());
  Elements elements(frame, 1);
  Index index(shape.size(), 0);
  index.front() = elements.bindClamped(window, shape.front() - 1);
  Elements::ScatterTarget target = elements.locateUpdate(op, index);
  Register applies = b.both(target.isInside, b.CreateICmpULT(window, b.getInt64(shape.front())));
  return b.select(applies, elements.emitIndex(target.position), b.getInt64(-1));
}

/// The first later window that starts elsewhere. With that known, the updates of a long run can be
/// loaded ahead of their turn.
Register KernelEmitter::findEndOfRun(prim::ScatterOp op, Register window, Register start) {
  int64_t count = shapeOf(op.getUpdates().front()).front();
  Register one = b.getInt64(1);
  llvm::AllocaInst *last = control.declare(b.getInt64Ty());
  b.CreateStore(window, last);
  control.when(b.CreateICmpEQ(getWindowStart(op, b.CreateAdd(window, one)), start), [&] {
    unsigned bits = llvm::Log2_64_Ceil(count);
    control.repeat(b.getInt64(0), b.getInt64(bits), [&](Register round) {
      Register known = control.read(last);
      Register guess = b.CreateAdd(known, b.CreateLShr(b.getInt64(1ULL << (bits - 1)), round));
      b.CreateStore(b.select(b.CreateICmpEQ(getWindowStart(op, guess), start), guess, known), last);
    });
  });
  return b.CreateAdd(control.read(last), one);
}

// The threads of the first window of each run do the work of the run.
void KernelEmitter::emitSortedScatter(prim::ScatterOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getUpdates().front());
  auto applyRun = [&](Elements &elements, Index index, Register first, Register end) {
    IndexExpr position = elements.locateUpdate(op, index).position;
    SmallVector<llvm::AllocaInst *> totals;
    for (Value result : op.getResults()) {
      Register old = b.splat(elements.load(outputs.at(result), position), elements.getLanes());
      b.CreateStore(old, totals.emplace_back(control.declare(old->getType())));
    }
    control.repeat(first, end, [&](Register window) {
      Elements::Scope scope(elements);
      index.front() = frame.bind(window, shape.front());
      auto arguments = llvm::map_to_vector(totals, [&](auto *one) { return control.read(one); });
      for (Value updates : op.getUpdates())
        arguments.push_back(elements.get(updates, index));
      for (auto [next, total] : llvm::zip(elements.call(op->getRegion(0), arguments), totals))
        b.CreateStore(b.splat(next, elements.getLanes()), total);
    });
    for (auto [result, total] : llvm::zip(op.getResults(), totals))
      store(elements, result, position, control.read(total));
  };
  unsigned lanes = shape.size() > 1 ? getLanes(shape.back()) : 1;
  spread(product(shape), lanes, [&](Elements &elements, const IndexExpr &point) {
    Index index = frame.space.unflatten(point, shape);
    Register window = elements.emitIndex(index.front()), start = getWindowStart(op, window);
    Register before = getWindowStart(op, b.CreateSub(window, b.getInt64(1)));
    control.when(b.CreateAnd(b.CreateIsNotNeg(start), b.CreateICmpNE(start, before)),
                 [&] { applyRun(elements, index, window, findEndOfRun(op, window, start)); });
  });
}

} // namespace shoal::codegen::gpu
