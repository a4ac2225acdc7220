// The kernels of elementwise ops and reductions, and what all kernels share.
#include "Cpu/KernelEmitter.h"

#include "Emit/Formats.h"
#include "Emit/Scalars.h"

#include "llvm/IR/MDBuilder.h"

namespace shoal::codegen {

KernelEmitter::KernelEmitter(Frame &frame, const KernelPlan &plan, unsigned lanes,
                             runtime::Kernel &kernel)
    : frame(frame), b(frame.builder), loops(frame), plan(plan), lanes(lanes), kernel(kernel),
      scratch(b.GetInsertBlock()->getParent()->getArg(1)) {
  Register buffers = b.GetInsertBlock()->getParent()->getArg(0);
  uint64_t number = 0;
  auto takeBuffer = [&](Value value) {
    Register slot = b.CreateConstGEP1_64(b.getPtrTy(), buffers, number++);
    return Storage{b.CreateLoad(b.getPtrTy(), slot), elementTypeOf(value), countOf(value)};
  };
  for (Value argument : plan.function.getArguments())
    frame.storage[argument] = takeBuffer(argument);
  for (Value result : plan.getResults())
    outputs[result] = takeBuffer(result);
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

void KernelEmitter::store(Elements &elements, Value root, const IndexExpr &position,
                          Register value) {
  if (auto output = outputs.find(root); output != outputs.end())
    elements.store(output->second, position, value);
}

static llvm::MDNode *createAliasScope(llvm::LLVMContext &context) {
  llvm::MDBuilder builder(context);
  return llvm::MDNode::get(
      context, builder.createAnonymousAliasScope(builder.createAnonymousAliasScopeDomain()));
}

// A result may share an argument's buffer, so nothing is stored until all is loaded. Such an
// argument is read at each lane's own position, never by a load that the lanes share.
void KernelEmitter::storeElementalRoots(const Stage &stage, Elements &elements,
                                        const IndexExpr &position) {
  if (elements.getLanes() > 1)
    elements.aliasScope = createAliasScope(b.getContext());
  SmallVector<std::pair<Value, Register>> values;
  for (Operation *root : stage.roots) {
    if (isa<kernel::ReduceOp>(root)) {
      elements.getAt(root->getOperand(0), position);
      continue;
    }
    for (Value result : root->getResults())
      values.push_back({result, elements.getAt(result, position)});
  }
  for (auto [root, value] : values)
    store(elements, root, position, value);
}

int64_t KernelEmitter::emitPointwise() {
  const Stage &stage = plan.stages.front();
  return share(stage.pointCount, lanes, 1, [&](Elements &elements, const IndexExpr &position) {
    storeElementalRoots(stage, elements, position);
  });
}

// Sums are kept in f64, so that they stay accurate at any length.
llvm::AllocaInst *KernelEmitter::startAccumulator(kernel::ReduceOp op, unsigned accumulatorLanes) {
  llvm::Type *scalar = op.getKind() == arith::AtomicRMWKind::addf
                           ? b.getDoubleTy()
                           : getRegisterType(b, elementTypeOf(op));
  llvm::AllocaInst *accumulator = loops.declare(Builder::withLanes(scalar, accumulatorLanes));
  b.CreateStore(emitIdentity(op.getKind(), accumulator->getAllocatedType()), accumulator);
  return accumulator;
}

void KernelEmitter::accumulate(kernel::ReduceOp op, llvm::AllocaInst *accumulator,
                               Register element) {
  Register total = loops.read(accumulator);
  element = b.splat(element, Builder::lanesOf(total));
  if (element->getType() != total->getType())
    element = b.CreateFPExt(element, total->getType());
  b.CreateStore(emitCombine(b, op.getKind(), total, element), accumulator);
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

Register KernelEmitter::finish(kernel::ReduceOp op, Register total) {
  return isa<FloatType>(elementTypeOf(op)) ? roundTo(b, total, elementTypeOf(op)) : total;
}

void KernelEmitter::emitStage(const Stage &stage, const IndexExpr &row) {
  int64_t length = stage.pointCount / plan.rows;
  Tiling tiling = loops.chooseTiling(length, lanes, [&](Elements &elements, const IndexExpr &at) {
    storeElementalRoots(stage, elements, row * length + at);
  });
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
      for (Operation *root : stage.roots)
        for (Value result : root->getResults())
          if (outputs.contains(result))
            frame.storage[result] = outputs.at(result);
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
  return share(countOf(ops.front()), 2 * lanes, length, reduceColumns);
}

int64_t KernelEmitter::emitFold(linalg::GenericOp op) {
  SmallVector<int64_t> lengths = op.getStaticLoopRanges();
  AffineMap resultMap = op.getIndexingMapsArray().back();
  auto foldPoint = [&](Elements &elements, const IndexExpr &position) {
    Index point(lengths.size(), 0);
    Index kept = frame.space.unflatten(position, shapeOf(op.getResults().back()));
    for (auto [dim, coordinate] : llvm::enumerate(kept))
      point[resultMap.getDimPosition(dim)] = coordinate;
    std::vector<Index> places;
    SmallVector<llvm::AllocaInst *> accumulators;
    for (OpOperand &init : op.getDpsInitsMutable()) {
      places.push_back(frame.space.apply(op.getMatchingIndexingMap(&init), point));
      Register start = b.splat(elements.get(init.get(), places.back()), elements.getLanes());
      b.CreateStore(start, accumulators.emplace_back(loops.declare(start->getType())));
    }
    auto readAll = [&] {
      return llvm::map_to_vector(accumulators, [&](auto *one) { return loops.read(one); });
    };
    std::function<void(size_t)> nest = [&](size_t loop) {
      if (loop == lengths.size()) {
        Elements::Scope scope(elements);
        for (auto [next, to] : llvm::zip(elements.callGeneric(op, point, readAll()), accumulators))
          b.CreateStore(b.splat(next, elements.getLanes()), to);
      } else if (resultMap.isFunctionOfDim(loop)) {
        nest(loop + 1);
      } else {
        loops.repeat(lengths[loop], [&](const IndexExpr &step) {
          point[loop] = step;
          nest(loop + 1);
        });
      }
    };
    nest(0);
    for (auto [result, place, total] : llvm::zip(op.getResults(), places, readAll()))
      store(elements, result, frame.space.flatten(place, shapeOf(result)), total);
  };
  int64_t count = countOf(op.getResults().back());
  return share(count, lanes, product(lengths) / count, foldPoint);
}

} // namespace shoal::codegen
