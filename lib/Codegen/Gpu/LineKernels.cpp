// Scans and sorts, which work on each line along one dimension by itself.
#include "Emit/Formats.h"
#include "Gpu/KernelEmitter.h"
#include "Gpu/Limits.h"

namespace shoal::codegen::gpu {

void KernelEmitter::scanWithWarp(prim::ScanOp op, const Team &team, const IndexExpr &line) {
  int64_t length = shapeOf(op)[op.getDim()];
  Register zero = b.getInt64(0), width = b.getInt64(warpThreads);
  llvm::AllocaInst *carry = control.declare(getRegisterType(b, elementTypeOf(op)));
  b.CreateStore(llvm::Constant::getNullValue(carry->getAllocatedType()), carry);
  control.repeat(zero, b.getInt64(llvm::divideCeil(length, warpThreads)), [&](Register round) {
    Elements elements(frame, 1);
    Register step = b.CreateAdd(b.CreateMul(round, width), team.member);
    // A lane past the end repeats the last element, which no lane before it sees.
    Index index = getScanElement(op, line, elements.bindClamped(step, length - 1));
    Register value = elements.get(op.getInput(), index);
    auto prepend = [&](Register exists, Register earlier) {
      value = b.select(exists, elements.call(op->getRegion(0), {earlier, value}).front(), value);
    };
    for (int64_t distance = 1; distance < warpThreads; distance *= 2) {
      Register source = b.CreateSub(team.member, b.getInt64(distance));
      Register earlier = thread.shuffle(value, source);
      prepend(b.CreateIsNotNeg(source), earlier);
    }
    Register carried = control.read(carry);
    prepend(b.CreateIsNotNull(round), carried);
    b.CreateStore(thread.shuffle(value, b.getInt64(warpThreads - 1)), carry);
    control.when(b.CreateICmpULT(step, b.getInt64(length)),
                 [&] { store(elements, op, frame.space.flatten(index, shapeOf(op)), value); });
  });
}

// A warp takes a line that is contiguous. Otherwise neighbouring threads take neighbouring lines.
void KernelEmitter::emitScan(prim::ScanOp op) {
  int64_t length = shapeOf(op)[op.getDim()], lines = countOf(op) / length;
  bool isContiguous = product(shapeOf(op).drop_front(op.getDim() + 1)) == 1;
  if (!isContiguous || length < warpThreads / 2 || !isAssociative(op))
    return spread(lines, 1,
                  [&](Elements &elements, const IndexExpr &line) { scanLine(op, elements, line); });
  Team team = grid.formTeams(lines, warpThreads);
  control.when(team.isActive, [&] { scanWithWarp(op, team, frame.bind(team.item, lines)); });
}

namespace {

/// A bitonic network in shared memory that puts the numbers of a line's elements in order. It only
/// ever exchanges two, so any comparator, however inconsistent, gives a permutation.
class SortingNetwork {
public:
  SortingNetwork(Frame &frame, Thread &thread, Grid &grid, const Team &team, prim::SortOp op)
      : frame(frame), b(frame.builder), control(frame), thread(thread), grid(grid), team(team),
        op(op), length(shapeOf(op.getResult(0))[op.getDim()]),
        order(grid.allocateShared(team, IntegerType::get(op.getContext(), 32), length)) {
    for (auto [number, input] : llvm::enumerate(op.getInputs()))
      keys.push_back(isKey(op, number) ? grid.allocateShared(team, elementTypeOf(input), length)
                                       : Storage());
  }

  void load(function_ref<Index(Register)> indexAt) {
    grid.deal(team, length, [&](Register step) {
      Elements elements(frame, 1);
      Index index = indexAt(step);
      write(order, step, b.CreateTrunc(step, b.getInt32Ty()));
      for (auto [input, key] : llvm::zip(op.getInputs(), keys))
        if (key.pointer)
          write(key, step, elements.get(input, index));
    });
    thread.barrier();
  }

  // The first step of each merge pairs mirror images. Then every exchange is ascending, and the
  // places past the end, as if they held the largest values, can be left out.
  void sort() {
    Register zero = b.getInt64(0), one = b.getInt64(1);
    control.repeat(zero, b.getInt64(llvm::Log2_64_Ceil(length)), [&](Register merge) {
      control.repeat(zero, b.CreateAdd(merge, one), [&](Register step) {
        Register half = b.CreateShl(one, b.CreateSub(merge, step));
        Register flips =
            b.select(b.CreateIsNull(step), b.CreateSub(b.CreateShl(half, 1), one), half);
        grid.deal(team, ceilPowerOfTwo(length) / 2, [&](Register pair) {
          Register low = b.CreateAdd(pair, b.CreateAnd(pair, b.CreateNeg(half)));
          Register high = b.CreateXor(low, flips);
          control.when(b.CreateICmpULT(high, b.getInt64(length)), [&] { exchange(low, high); });
        });
        thread.barrier();
      });
    });
  }

  Register getSource(Register step) { return read(order, step); }

private:
  Register read(const Storage &array, Register place) {
    return Addressing(frame, 1).load(array, frame.bind(place, length));
  }

  void write(const Storage &array, Register place, Register value) {
    Addressing(frame, 1).store(array, frame.bind(place, length), value);
  }

  // The later element goes first only if it is less, which keeps equal elements in order.
  void exchange(Register low, Register high) {
    Register first = read(order, low), second = read(order, high);
    Register earlier = b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, first, second);
    Register later = b.CreateBinaryIntrinsic(llvm::Intrinsic::umax, first, second);
    SmallVector<Register> arguments;
    for (const Storage &key : keys)
      for (Register element : {later, earlier})
        arguments.push_back(key.pointer ? read(key, element) : nullptr);
    Register isInverted = Elements(frame, 1).call(op.getComparator(), arguments).front();
    write(order, low, b.select(isInverted, later, earlier));
    write(order, high, b.select(isInverted, earlier, later));
  }

  Frame &frame;
  Builder &b;
  Control control;
  Thread &thread;
  Grid &grid;
  const Team &team;
  prim::SortOp op;
  int64_t length;
  Storage order;
  /// One for each input; without a pointer if it is no key.
  SmallVector<Storage> keys;
};

} // namespace

void KernelEmitter::emitSort(prim::SortOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getResult(0));
  auto dim = static_cast<int64_t>(op.getDim());
  int64_t length = shape[dim], lines = product(shape) / length, places = ceilPowerOfTwo(length);
  if (length > getSortCapacity(op)) {
    frame.unsupported = op;
    return;
  }
  Team team = grid.formTeams(lines, std::clamp<int64_t>(places / 2, 1, 2 * usualBlockThreads),
                             getSortCapacity(op) / places);
  IndexExpr line = frame.bind(team.item, lines);
  auto indexAt = [&](Register step) {
    return getLineElement(shape, dim, line, frame.bind(step, length));
  };
  SortingNetwork network(frame, thread, grid, team, op);
  network.load(indexAt);
  network.sort();
  grid.deal(team, length, [&](Register step) {
    Elements elements(frame, 1);
    Index source = indexAt(network.getSource(step));
    IndexExpr target = frame.space.flatten(indexAt(step), shape);
    for (auto [input, result] : llvm::zip(op.getInputs(), op.getResults()))
      store(elements, result, target, elements.get(input, source));
  });
}

} // namespace shoal::codegen::gpu
