#include "Emit/KernelBody.h"

#include "Emit/Formats.h"
#include "Emit/Scalars.h"

#include "llvm/IR/MDBuilder.h"

namespace shoal::codegen {

Storage &KernelBody::bindBuffer(unsigned number, Register pointer) {
  unsigned argumentCount = plan.function.getNumArguments();
  Value value = number < argumentCount
                    ? plan.function.getArgument(number)
                    : plan.function.front().getTerminator()->getOperand(number - argumentCount);
  Storage &storage = (number < argumentCount ? frame.storage : outputs)[value];
  return storage = {pointer, elementTypeOf(value), countOf(value)};
}

void KernelBody::store(Elements &elements, Value root, const IndexExpr &position, Register value) {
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
void KernelBody::storeElementalRoots(const Stage &stage, Elements &elements,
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

void KernelBody::publish(const Stage &stage) {
  for (Operation *root : stage.roots)
    for (Value result : root->getResults())
      if (outputs.contains(result))
        frame.storage[result] = outputs.at(result);
}

llvm::AllocaInst *KernelBody::startAccumulator(kernel::ReduceOp op, unsigned accumulatorLanes) {
  llvm::Type *scalar = sumsInF64 && op.getKind() == arith::AtomicRMWKind::addf
                           ? b.getDoubleTy()
                           : getRegisterType(b, elementTypeOf(op));
  llvm::AllocaInst *accumulator = control.declare(Builder::withLanes(scalar, accumulatorLanes));
  b.CreateStore(emitIdentity(op.getKind(), accumulator->getAllocatedType()), accumulator);
  return accumulator;
}

void KernelBody::accumulate(kernel::ReduceOp op, llvm::AllocaInst *accumulator, Register element) {
  Register total = control.read(accumulator);
  element = b.splat(element, Builder::lanesOf(total));
  if (element->getType() != total->getType())
    element = b.CreateFPExt(element, total->getType());
  b.CreateStore(emitCombine(b, op.getKind(), total, element), accumulator);
}

Register KernelBody::finish(kernel::ReduceOp op, Register total) {
  return isa<FloatType>(elementTypeOf(op)) ? roundTo(b, total, elementTypeOf(op)) : total;
}

void KernelBody::foldAt(linalg::GenericOp op, Elements &elements, const IndexExpr &position) {
  SmallVector<int64_t> lengths = op.getStaticLoopRanges();
  AffineMap resultMap = op.getIndexingMapsArray().back();
  Index point(lengths.size(), 0);
  Index kept = frame.space.unflatten(position, shapeOf(op.getResults().back()));
  for (auto [dim, coordinate] : llvm::enumerate(kept))
    point[resultMap.getDimPosition(dim)] = coordinate;
  std::vector<Index> places;
  SmallVector<llvm::AllocaInst *> accumulators;
  for (OpOperand &init : op.getDpsInitsMutable()) {
    places.push_back(frame.space.apply(op.getMatchingIndexingMap(&init), point));
    Register start = b.splat(elements.get(init.get(), places.back()), elements.getLanes());
    b.CreateStore(start, accumulators.emplace_back(control.declare(start->getType())));
  }
  auto readAll = [&] {
    return llvm::map_to_vector(accumulators, [&](auto *one) { return control.read(one); });
  };
  std::function<void(size_t)> nest = [&](size_t loop) {
    if (loop == lengths.size()) {
      Elements::Scope scope(elements);
      for (auto [next, to] : llvm::zip(elements.callGeneric(op, point, readAll()), accumulators))
        b.CreateStore(b.splat(next, elements.getLanes()), to);
    } else if (resultMap.isFunctionOfDim(loop)) {
      nest(loop + 1);
    } else {
      control.repeat(lengths[loop], [&](const IndexExpr &step) {
        point[loop] = step;
        nest(loop + 1);
      });
    }
  };
  nest(0);
  for (auto [result, place, total] : llvm::zip(op.getResults(), places, readAll()))
    store(elements, result, frame.space.flatten(place, shapeOf(result)), total);
}

void KernelBody::insertAt(tensor::InsertSliceOp op, Elements &elements, const IndexExpr &position) {
  Value source = op.getSource();
  Index index = frame.space.unflatten(position, shapeOf(source));
  Index target = elements.locateInWhole(op, shapeOf(op), index);
  store(elements, op, frame.space.flatten(target, shapeOf(op)), elements.get(source, index));
}

void KernelBody::applyUpdate(prim::ScatterOp op, Elements &elements, ArrayRef<IndexExpr> index) {
  Elements::ScatterTarget target = elements.locateUpdate(op, index);
  control.when(target.isInside, [&] {
    Elements::Scope scope(elements);
    SmallVector<Register> arguments;
    for (Value result : op.getResults())
      arguments.push_back(elements.load(outputs.at(result), target.position));
    for (Value updates : op.getUpdates())
      arguments.push_back(elements.get(updates, index));
    for (auto [result, value] :
         llvm::zip(op.getResults(), elements.call(op->getRegion(0), arguments)))
      store(elements, result, target.position, value);
  });
}

Index KernelBody::getLineElement(ArrayRef<int64_t> shape, int64_t dim, const IndexExpr &line,
                                 const IndexExpr &step) {
  Shape lines(shape);
  lines[dim] = 1;
  Index index = frame.space.unflatten(line, lines);
  index[dim] = step;
  return index;
}

Index KernelBody::getScanElement(prim::ScanOp op, const IndexExpr &line, const IndexExpr &step) {
  auto dim = static_cast<int64_t>(op.getDim());
  IndexExpr last = shapeOf(op)[dim] - 1;
  return getLineElement(shapeOf(op), dim, line, op.getReverse() ? last - step : step);
}

void KernelBody::scanLine(prim::ScanOp op, Elements &elements, const IndexExpr &line) {
  ArrayRef<int64_t> shape = shapeOf(op);
  int64_t length = shape[op.getDim()];
  auto indexAt = [&](const IndexExpr &step) { return getScanElement(op, line, step); };
  Register first = b.splat(elements.get(op.getInput(), indexAt(0)), elements.getLanes());
  llvm::AllocaInst *running = control.declare(first->getType());
  auto record = [&](const IndexExpr &step, Register value) {
    b.CreateStore(value, running);
    store(elements, op, frame.space.flatten(indexAt(step), shape), value);
  };
  record(0, first);
  control.repeat(length - 1, [&](const IndexExpr &step) {
    Elements::Scope scope(elements);
    Register element = elements.get(op.getInput(), indexAt(step + 1));
    Register next = elements.call(op->getRegion(0), {control.read(running), element}).front();
    record(step + 1, b.splat(next, elements.getLanes()));
  });
}

} // namespace shoal::codegen
