#include "Emit/Elements.h"

#include "Emit/Formats.h"
#include "Emit/Scalars.h"

#include "llvm/ADT/TypeSwitch.h"

namespace shoal::codegen {

Register Elements::getZero(Value value) {
  return llvm::Constant::getNullValue(getRegisterType(b, elementTypeOf(value)));
}

Register Elements::get(Value value, ArrayRef<IndexExpr> index, Register condition) {
  if (countOf(value) == 0 || condition == b.getFalse())
    return getZero(value);
  if (countOf(value) == 1)
    condition = nullptr;
  IndexExpr position = frame.space.flatten(index, shapeOf(value));
  Register &element = emitted.elements[{value.getAsOpaquePointer(), condition, position}];
  if (element)
    return element;
  auto stored = frame.storage.find(value);
  if (stored != frame.storage.end())
    return element = load(stored->second, position, condition);
  // A single element is wanted even where the index is outside.
  Index zeros(countOf(value) == 1 ? index.size() : 0, 0);
  return element = compute(cast<OpResult>(value), zeros.empty() ? index : zeros, condition);
}

Register Elements::getAt(Value value, const IndexExpr &position) {
  return get(value, frame.space.unflatten(position, shapeOf(value)));
}

Register Elements::compute(OpResult value, ArrayRef<IndexExpr> index, Register condition) {
  return TypeSwitch<Operation *, Register>(value.getOwner())
      .Case([&](linalg::GenericOp op) { return callGeneric(op, index, {}, condition).front(); })
      .Case([&](tensor::EmptyOp) { return getZero(value); })
      .Case([&](tensor::FromElementsOp op) { return get(op.getOperand(0), {}); })
      .Case([&](prim::ReshapeOp op) {
        Value input = op.getInput();
        return get(input, frame.space.reshape(index, shapeOf(op), shapeOf(input)), condition);
      })
      .Case([&](tensor::ExtractSliceOp op) {
        return get(op.getSource(), locateInWhole(op, shapeOf(op.getSource()), index), condition);
      })
      .Case([&](prim::ReverseOp op) {
        Index mirrored(index);
        for (int64_t dim : op.getDims())
          mirrored[dim] = IndexExpr(shapeOf(op)[dim] - 1) - index[dim];
        return get(op.getInput(), mirrored, condition);
      })
      .Case([&](prim::GatherOp op) { return computeGather(op, index, condition); })
      .Case([&](prim::PadOp op) { return computePad(op, index, condition); })
      .Case([&](tensor::ConcatOp op) { return computeConcat(op, index, condition); })
      .Default([&](Operation *op) {
        auto getOperand = [&](Value operand) { return get(operand, {}); };
        return computeScalars(op, getOperand, {})[value.getResultNumber()];
      });
}

Registers Elements::computeScalars(Operation *op, function_ref<Register(Value)> getOperand,
                                   ArrayRef<IndexExpr> loops) {
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return {emitIndex(loops[index.getDim()])};
  if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    Index index;
    for (auto [coordinate, size] : llvm::zip(extract.getIndices(), shapeOf(extract.getTensor())))
      index.push_back(bindClamped(getOperand(coordinate), size - 1));
    return {get(extract.getTensor(), index)};
  }
  SmallVector<Register> operands = llvm::map_to_vector(op->getOperands(), getOperand);
  Registers results = emitScalarOp(b, op, operands);
  if (results.empty()) {
    frame.unsupported = frame.unsupported ? frame.unsupported : op;
    for (Value result : op->getResults())
      results.push_back(getZero(result));
  }
  return results;
}

Registers Elements::call(Region &region, ArrayRef<Register> arguments, ArrayRef<IndexExpr> loops) {
  llvm::SmallDenseMap<Value, Register, 16> locals;
  for (auto [argument, value] : llvm::zip(region.getArguments(), arguments))
    locals[argument] = value;
  auto getOperand = [&](Value value) {
    return value.getParentRegion() == &region ? locals.at(value) : get(value, {});
  };
  for (Operation &op : region.front().without_terminator())
    for (auto [result, value] : llvm::zip(op.getResults(), computeScalars(&op, getOperand, loops)))
      locals[result] = value;
  return llvm::map_to_vector<2>(region.front().getTerminator()->getOperands(), getOperand);
}

Registers Elements::callGeneric(linalg::GenericOp op, ArrayRef<IndexExpr> loops,
                                ArrayRef<Register> accumulators, Register condition) {
  SmallVector<Register> arguments;
  for (OpOperand *input : op.getDpsInputOperands()) {
    Index index = frame.space.apply(op.getMatchingIndexingMap(input), loops);
    arguments.push_back(op.payloadUsesValueFromOperand(input) ? get(input->get(), index, condition)
                                                              : nullptr);
  }
  llvm::append_range(arguments, accumulators);
  return call(op.getRegion(), arguments, loops);
}

Index Elements::locateInWhole(OffsetSizeAndStrideOpInterface slice, ArrayRef<int64_t> wholeShape,
                              ArrayRef<IndexExpr> index) {
  Index whole;
  for (auto [dim, coordinate] : llvm::enumerate(index)) {
    int64_t stride = slice.getStaticStride(dim);
    int64_t room = wholeShape[dim] - 1 - (slice.getStaticSize(dim) - 1) * stride;
    IndexExpr offset = slice.isDynamicOffset(dim)
                           ? bindClamped(get(slice.getDynamicOffset(dim), {}), room)
                           : slice.getStaticOffset(dim);
    whole.push_back(offset + coordinate * stride);
  }
  return whole;
}

namespace {

/// A point of a gather's result or a scatter's updates, taken apart.
struct WindowPoint {
  /// Into `indices`, with room for the index vector's component at the end.
  Index batch;
  /// Into the input, before the window's start is added.
  Index offset;
};

} // namespace

template <typename Op>
static WindowPoint splitPoint(Op op, ArrayRef<IndexExpr> index, ArrayRef<int64_t> windowDims,
                              ArrayRef<int64_t> missingDims) {
  WindowPoint point;
  for (auto [dim, coordinate] : llvm::enumerate(index))
    if (!llvm::is_contained(windowDims, dim))
      point.batch.push_back(coordinate);
  point.batch.emplace_back();
  for (int64_t dim : llvm::seq<int64_t>(shapeOf(op->getOperand(0)).size())) {
    bool inWindow = !llvm::is_contained(missingDims, dim) &&
                    !llvm::is_contained(op.getInputBatchingDims(), dim);
    point.offset.push_back(inWindow ? index[windowDims.consume_front()] : 0);
  }
  for (auto [dim, batchDim] : llvm::zip(op.getInputBatchingDims(), op.getIndicesBatchingDims()))
    point.offset[dim] = point.batch[batchDim];
  return point;
}

Register Elements::computeGather(prim::GatherOp op, ArrayRef<IndexExpr> index, Register condition) {
  auto [batch, source] = splitPoint(op, index, op.getOffsetDims(), op.getCollapsedDims());
  for (auto [component, dim] : llvm::enumerate(op.getIndexedDims())) {
    batch.back() = static_cast<int64_t>(component);
    int64_t room = shapeOf(op.getInput())[dim] - std::max<int64_t>(op.getSliceSizes()[dim], 1);
    source[dim] = source[dim] + bindClamped(get(op.getIndices(), batch, condition), room);
  }
  return get(op.getInput(), source, condition);
}

Elements::ScatterTarget Elements::locateUpdate(prim::ScatterOp op, ArrayRef<IndexExpr> index) {
  ArrayRef<int64_t> shape = shapeOf(op.getResult(0));
  auto [batch, target] = splitPoint(op, index, op.getWindowDims(), op.getInsertedDims());
  Register isInside = nullptr;
  for (auto [component, dim] : llvm::enumerate(op.getIndexedDims())) {
    batch.back() = static_cast<int64_t>(component);
    Register start = get(op.getIndices(), batch);
    Register terms[] = {b.CreateSExt(start, Builder::typeLike(start, b.getInt64Ty())),
                        emitIndex(target[dim])};
    b.unify(terms);
    Register place = b.CreateAdd(terms[0], terms[1]);
    isInside = b.both(isInside, b.CreateICmpULT(place, Builder::integerLike(place, shape[dim])));
    target[dim] = bindClamped(place, shape[dim] - 1);
  }
  return {frame.space.flatten(target, shape), isInside};
}

Register Elements::computePad(prim::PadOp op, ArrayRef<IndexExpr> index, Register condition) {
  Register filler = get(op.getValue(), {}), isInput = nullptr;
  if (countOf(op.getInput()) == 0)
    return filler;
  Index source;
  for (auto [coordinate, size, low, interior] :
       llvm::zip(index, shapeOf(op.getInput()), op.getLow(), op.getInterior())) {
    IndexExpr shifted = coordinate - low;
    source.push_back(frame.space.floorDiv(shifted, interior + 1));
    isInput = b.both(isInput, isWithin(source.back(), size));
    isInput = b.both(isInput, isWithin(frame.space.mod(shifted, interior + 1), 1));
  }
  Register element = get(op.getInput(), source, b.both(condition, isInput));
  return isInput ? b.select(isInput, element, filler) : element;
}

Register Elements::computeConcat(tensor::ConcatOp op, ArrayRef<IndexExpr> index,
                                 Register condition) {
  Register result = nullptr;
  Index source(index);
  IndexExpr &coordinate = source[op.getDim()];
  for (Value piece : op.getInputs()) {
    if (countOf(piece) == 0)
      continue;
    int64_t size = shapeOf(piece)[op.getDim()];
    Register isPiece = isWithin(coordinate, size);
    if (isPiece != b.getFalse()) {
      Register element = get(piece, source, b.both(condition, isPiece));
      result = result && isPiece ? b.select(isPiece, element, result) : element;
    }
    coordinate = coordinate - size;
  }
  return result ? result : getZero(op);
}

} // namespace shoal::codegen
