#include "Schedule/BufferPlan.h"

#include "Schedule/LibraryCalls.h"
#include "Schedule/Liveness.h"
#include "shoal/Codegen/KernelOps.h"
#include "shoal/Dialect/Spmd/SpmdOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

namespace shoal::codegen {
namespace {

using Buffer = int64_t;
using Buffers = SmallVector<Buffer>;

void appendBytes(std::vector<uint8_t> &bytes, Attribute attribute, int64_t width) {
  auto append = [&](const APInt &bits) {
    for (int64_t byte = 0; byte < width; ++byte)
      bytes.push_back(bits.getZExtValue() >> (8 * byte));
  };
  auto dense = dyn_cast<DenseElementsAttr>(attribute);
  if (auto integer = dyn_cast<IntegerAttr>(attribute))
    append(integer.getValue());
  else if (auto real = dyn_cast<FloatAttr>(attribute))
    append(real.getValue().bitcastToAPInt());
  else if (!dense.isSplat() && !dense.getElementType().isInteger(1))
    llvm::append_range(bytes, dense.getRawData());
  else
    for (Attribute element : dense.getValues<Attribute>())
      appendBytes(bytes, element, width);
}

/// Goes through the step in order, and gives each value a buffer whose last occupant is dead.
class BufferAssigner {
public:
  BufferAssigner(func::FuncOp step, const Kernels &kernels, bool isForGpu)
      : step(step), kernels(kernels), liveness(step), isForGpu(isForGpu) {}

  BufferPlan run(ArrayRef<std::optional<int64_t>> stateResults) {
    Operation *end = step.front().getTerminator();
    SmallVector<Value> states;
    Buffers stateBuffers;
    DenseMap<int64_t, Buffer> bufferOfResult;
    for (auto [argument, result] : llvm::zip_equal(step.getArguments(), stateResults)) {
      Buffer buffer = allocate(bytesOf(argument), nullptr);
      plan.buffers[buffer].end = liveness.getEnd(end);
      occupy(argument, buffer);
      uses[buffer].isReserved = true;
      uses[buffer].isReadOnly = !result;
      if (result) {
        states.push_back(end->getOperand(*result));
        stateBuffers.push_back(buffer);
        bufferOfResult[*result] = buffer;
      }
    }
    aimAt(step.front(), states, stateBuffers);
    assign(step.front());
    for (auto [number, value] : llvm::enumerate(end->getOperands())) {
      auto state = bufferOfResult.find(number);
      plan.results.push_back(state != bufferOfResult.end() ? Place{state->second}
                                                           : keepResult(value, end));
    }
    moveInto(end, states, stateBuffers);
    walkStep(step.front(), [&](Operation *op) {
      if (isForGpu && isLibraryCall(op))
        plan.workspaces[op] = allocate(getGpuWorkspaceBytes(op), op);
    });
    plan.arenaBytes = pack(plan.buffers, isForGpu ? gpuBufferAlignment : bufferAlignment);
    return std::move(plan);
  }

private:
  struct Use {
    Value occupant;
    /// It belongs to an argument, a loop's carry or a branch's result, and only a value that is
    /// on its way there may take it.
    bool isReserved = false;
    bool isReadOnly = false;
  };

  Buffer allocate(int64_t sizeBytes, Operation *op) {
    plan.buffers.push_back({sizeBytes, liveness.getStart(op), liveness.getEnd(op)});
    uses.emplace_back();
    return static_cast<Buffer>(plan.buffers.size()) - 1;
  }

  void keepUntil(Buffer buffer, int64_t time) {
    if (buffer != Place::constants)
      plan.buffers[buffer].end = std::max(plan.buffers[buffer].end, time);
  }

  void occupy(Value value, Buffer buffer) {
    evictions.push_back({buffer, uses[buffer].occupant});
    uses[buffer].occupant = value;
    plan.firstOccupants.try_emplace(buffer, value);
    plan.places[value] = {buffer};
    keepUntil(buffer, liveness.getLastUse(value));
  }

  void copy(Operation *before, const Place &source, Buffer target) {
    if (int64_t sizeBytes = plan.buffers[target].sizeBytes; sizeBytes > 0)
      plan.movesBefore[before].push_back({source, {target}, sizeBytes});
  }

  /// The operand that a result starts as, or can be computed over without any kernel's say.
  Value getUpdatedOperand(OpResult result) const {
    Operation *op = result.getOwner();
    unsigned number = result.getResultNumber();
    if (auto call = dyn_cast<func::CallOp>(op)) {
      std::optional<unsigned> tied = kernels.getPlan(call).getTiedArgument(number);
      return tied ? op->getOperand(*tied) : Value();
    }
    if (auto matmul = dyn_cast<kernel::MatmulOp>(op))
      return matmul.getAddend();
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return loop.getInitArgs()[number];
    if (isa<scf::WhileOp>(op))
      return number < op->getNumOperands() ? op->getOperand(number) : Value();
    return isa<spmd::AllReduceOp, spmd::ReduceOp, spmd::BroadcastOp>(op) ? op->getOperand(number)
                                                                         : Value();
  }

  /// Asks that each value, and what it is made from in place, be computed in its final buffer.
  void aimAt(Block &block, ValueRange values, ArrayRef<Buffer> buffers) {
    for (auto [last, buffer] : llvm::zip_equal(values, buffers)) {
      Value value = last;
      while (value && value.getParentBlock() == &block && isa<OpResult>(value) &&
             bytesOf(value) == plan.buffers[buffer].sizeBytes &&
             wanted.try_emplace(value, buffer).second) {
        Value viewed = getViewedValue(value);
        value = viewed ? viewed : getUpdatedOperand(cast<OpResult>(value));
      }
    }
  }

  /// Whether `op` may write over its operand number `operand`, judging by the memory alone.
  bool isLastUse(Operation *op, unsigned operand) const {
    Value value = op->getOperand(operand), owner = liveness.getOwner(value);
    const Place &place = plan.places.at(value);
    if (place.buffer == Place::constants || place != Place{place.buffer} ||
        bytesOf(value) != plan.buffers[place.buffer].sizeBytes || uses[place.buffer].isReadOnly)
      return false;
    auto isSame = [&](Value other) { return liveness.getOwner(other) == owner; };
    return uses[place.buffer].occupant == owner && liveness.isDeadAfter(owner, op) &&
           !liveness.isUsedInside(owner, op) && llvm::count_if(op->getOperands(), isSame) == 1;
  }

  Buffer bufferOf(Value value) const { return plan.places.at(value).buffer; }

  /// The buffer that the value is wanted in if that is free, or else a new one.
  Buffer findFree(Value value, Operation *op) {
    auto goal = wanted.find(value);
    if (goal != wanted.end()) {
      Value occupant = uses[goal->second].occupant;
      if (!occupant || (occupant.getDefiningOp() != op && liveness.isDeadBefore(occupant, op)))
        return goal->second;
    }
    return allocate(bytesOf(value), op);
  }

  /// A buffer that `op` may overwrite and that starts with the contents of one of its operands.
  Buffer takeOver(Operation *op, unsigned operand, Value result, bool isAlsoRead = false) {
    if (!isAlsoRead && isLastUse(op, operand))
      return bufferOf(op->getOperand(operand));
    Value source = op->getOperand(operand);
    Buffer buffer = result ? findFree(result, op) : allocate(bytesOf(source), op);
    copy(op, plan.places.at(source), buffer);
    return buffer;
  }

  void assign(Block &block) {
    for (Operation &op : block.without_terminator())
      TypeSwitch<Operation *>(&op)
          .Case<func::CallOp, arith::ConstantOp, tensor::ExtractSliceOp, kernel::MatmulOp,
                spmd::CollectiveOpInterface, scf::ForOp, scf::WhileOp, scf::IndexSwitchOp>(
              [&](auto typed) { assignResults(typed); })
          .Default([&](Operation *) {
            for (Value result : op.getResults())
              if (Value viewed = getViewedValue(result))
                plan.places.try_emplace(result, plan.places.lookup(viewed));
              else
                occupy(result, findFree(result, &op));
          });
  }

  void assignResults(arith::ConstantOp op) {
    plan.places[op] = {};
    auto isBound = [](OpOperand &use) {
      auto loop = dyn_cast<scf::ForOp>(use.getOwner());
      return loop && use.getOperandNumber() < loop.getNumControlOperands();
    };
    if (llvm::all_of(op->getUses(), isBound) && op.getType().isIndex())
      return;
    auto [entry, isNew] = constantOffsets.try_emplace(op.getValue());
    if (isNew) {
      plan.constants.resize(llvm::alignTo(plan.constants.size(), bufferAlignment));
      entry->second = static_cast<int64_t>(plan.constants.size());
      appendBytes(plan.constants, op.getValue(), elementBytes(elementTypeOf(op)));
    }
    plan.places[op].offsetBytes = entry->second;
  }

  void assignResults(tensor::ExtractSliceOp op) {
    Place place = plan.places.at(op.getSource());
    int64_t width = elementBytes(elementTypeOf(op));
    for (auto [offset, stride] :
         llvm::zip(op.getMixedOffsets(), rowMajorStrides(shapeOf(op.getSource())))) {
      if (std::optional<int64_t> known = getConstantIntValue(offset)) {
        place.offsetBytes += *known * stride * width;
      } else {
        place.index = cast<Value>(offset);
        place.indexScaleBytes = stride * width;
      }
    }
    plan.places[op] = place;
  }

  void assignResults(kernel::MatmulOp op) {
    constexpr unsigned addend = 2;
    occupy(op, op.getAddend() ? takeOver(op, addend, op) : findFree(op, op));
  }

  // Results that are wanted somewhere choose first, so that no other takes their place.
  void assignResults(func::CallOp op) {
    const KernelPlan &kernel = kernels.getPlan(op);
    SmallVector<OpResult> results(op->getResults());
    std::stable_partition(results.begin(), results.end(),
                          [&](Value result) { return wanted.contains(result); });
    for (OpResult result : results) {
      std::optional<unsigned> tied = kernel.getTiedArgument(result.getResultNumber());
      if (!tied) {
        occupy(result, chooseOutput(op, kernel, result));
        continue;
      }
      // Results that start alike copy the argument, so it has to outlast the launch.
      bool isShared = kernel.reads(*tied) || !kernel.function.getArgument(*tied).hasOneUse();
      occupy(result, takeOver(op, *tied, result, isShared));
    }
  }

  Buffer chooseOutput(func::CallOp op, const KernelPlan &kernel, OpResult result) {
    auto goal = wanted.find(result);
    std::optional<Buffer> dying;
    for (auto [number, operand] : llvm::enumerate(op.getOperands())) {
      Buffer buffer = bufferOf(operand);
      if (bytesOf(operand) != bytesOf(result) || !isLastUse(op, number) ||
          !kernel.mayOverwrite(number, result.getResultNumber()))
        continue;
      if (goal != wanted.end() && goal->second == buffer)
        return buffer;
      if (!dying && !uses[buffer].isReserved)
        dying = buffer;
    }
    return dying && goal == wanted.end() ? *dying : findFree(result, op);
  }

  void assignResults(spmd::CollectiveOpInterface op) {
    Operation *wait = op.getStart() ? *op->user_begin() : nullptr;
    for (auto [operand, result] : llvm::zip_equal(op->getOperands(), op->getResults())) {
      if (getUpdatedOperand(result) && isLastUse(op, result.getResultNumber())) {
        occupy(result, bufferOf(operand));
        continue;
      }
      occupy(result, findFree(result, op));
      if (!wait)
        continue;
      liveness.addUse(operand, wait);
      keepUntil(bufferOf(operand), liveness.getEnd(wait));
      if (Value index = plan.places.at(operand).index)
        keepUntil(bufferOf(index), liveness.getEnd(wait));
    }
  }

  /// Buffers for the values that a loop starts with, its operands from `first` on.
  Buffers startCarries(Operation *loop, unsigned first, ValueRange arguments) {
    Buffers buffers;
    for (auto [number, argument] : llvm::enumerate(arguments)) {
      Value result = number < loop->getNumResults() ? loop->getResult(number) : Value();
      bool fits = result && bytesOf(result) == bytesOf(argument);
      buffers.push_back(takeOver(loop, first + number, fits ? result : Value()));
      keepUntil(buffers.back(), liveness.getEnd(loop));
    }
    return buffers;
  }

  /// Plans a block that starts with `arguments` in `from`, and must end with `yielded` in `to`.
  /// Who occupies what is left as it was.
  void assignRegion(Block &block, ValueRange arguments, ArrayRef<Buffer> from, ValueRange yielded,
                    ArrayRef<Buffer> to) {
    size_t firstEviction = evictions.size();
    Buffers reserved;
    for (Buffer buffer : llvm::concat<const Buffer>(from, to))
      if (!std::exchange(uses[buffer].isReserved, true))
        reserved.push_back(buffer);
    for (auto [argument, buffer] : llvm::zip_equal(arguments, from))
      occupy(argument, buffer);
    aimAt(block, yielded, to);
    assign(block);
    moveInto(block.getTerminator(), yielded, to);
    for (; evictions.size() > firstEviction; evictions.pop_back())
      uses[evictions.back().first].occupant = evictions.back().second;
    for (Buffer buffer : reserved)
      uses[buffer].isReserved = false;
  }

  void occupyAll(ValueRange values, ArrayRef<Buffer> buffers) {
    for (auto [value, buffer] : llvm::zip_equal(values, buffers))
      occupy(value, buffer);
  }

  void assignResults(scf::ForOp op) {
    Buffers carries = startCarries(op, op.getNumControlOperands(), op.getRegionIterArgs());
    Buffer counter = allocate(bytesOf(op.getInductionVar()), op);
    occupy(op.getInductionVar(), counter);
    uses[counter].isReadOnly = true;
    assignRegion(*op.getBody(), op.getRegionIterArgs(), carries, op.getYieldedValues(), carries);
    occupyAll(op.getResults(), carries);
  }

  void assignResults(scf::WhileOp op) {
    Buffers before = startCarries(op, 0, op.getBeforeArguments()), after;
    for (auto [number, result] : llvm::enumerate(op.getResults())) {
      bool shares = number < before.size() && bytesOf(result) == bytesOf(op.getOperand(number));
      after.push_back(shares ? before[number] : allocate(bytesOf(result), op));
    }
    assignRegion(*op.getBeforeBody(), op.getBeforeArguments(), before,
                 op.getConditionOp().getArgs(), after);
    assignRegion(*op.getAfterBody(), op.getAfterArguments(), after, op.getYieldOp().getResults(),
                 before);
    occupyAll(op.getResults(), after);
  }

  // The buffer of a result may hold a value that only the branches still read.
  void assignResults(scf::IndexSwitchOp op) {
    Buffers buffers;
    for (Value result : op.getResults()) {
      auto goal = wanted.find(result);
      Value occupant = goal != wanted.end() ? uses[goal->second].occupant : Value();
      bool isFree = goal != wanted.end() && (!occupant || liveness.isDeadAfter(occupant, op));
      buffers.push_back(isFree ? goal->second : allocate(bytesOf(result), op));
    }
    for (Region &region : op->getRegions())
      assignRegion(region.front(), {}, {}, region.front().getTerminator()->getOperands(), buffers);
    occupyAll(op.getResults(), buffers);
  }

  /// Copies values to their buffers as if all at once.
  void moveInto(Operation *end, ValueRange values, ArrayRef<Buffer> buffers) {
    SmallVector<std::pair<Place, Buffer>> moves;
    DenseSet<Buffer> overwritten;
    for (auto [value, buffer] : llvm::zip_equal(values, buffers)) {
      if (plan.places.at(value) == Place{buffer})
        continue;
      moves.push_back({plan.places.at(value), buffer});
      overwritten.insert(buffer);
    }
    for (auto &[source, target] : moves) {
      if (!overwritten.contains(source.buffer))
        continue;
      Buffer saved = allocate(plan.buffers[target].sizeBytes, end);
      copy(end, std::exchange(source, {saved}), saved);
    }
    for (auto [source, target] : moves)
      copy(end, source, target);
  }

  /// A result that is no state stays where it is, if that is a fixed place that no state takes.
  Place keepResult(Value value, Operation *end) {
    Place place = plan.places.at(value);
    if (place.buffer != Place::constants && !place.index && place.offsetBytes == 0 &&
        (!uses[place.buffer].isReserved || uses[place.buffer].isReadOnly))
      return place;
    Buffer buffer = allocate(bytesOf(value), end);
    copy(end, place, buffer);
    return {buffer};
  }

  func::FuncOp step;
  const Kernels &kernels;
  Liveness liveness;
  bool isForGpu;
  BufferPlan plan;
  std::vector<Use> uses;
  DenseMap<Value, Buffer> wanted;
  /// Each buffer's earlier occupants, so that every branch can start from the same state.
  SmallVector<std::pair<Buffer, Value>> evictions;
  DenseMap<Attribute, int64_t> constantOffsets;
};

} // namespace

runtime::Address BufferPlan::getAddress(const Place &place) const {
  runtime::Address address{runtime::Address::Space::Constants, place.offsetBytes};
  if (place.buffer != Place::constants)
    address = {runtime::Address::Space::Arena,
               buffers[place.buffer].offsetBytes + place.offsetBytes};
  if (place.index) {
    address.indexOffsetBytes = getAddress(place.index).offsetBytes;
    address.indexScaleBytes = place.indexScaleBytes;
  }
  return address;
}

BufferPlan planBuffers(func::FuncOp step, const Kernels &kernels,
                       ArrayRef<std::optional<int64_t>> stateResults, bool isForGpu) {
  return BufferAssigner(step, kernels, isForGpu).run(stateResults);
}

} // namespace shoal::codegen
