// The kernels that write in place, or whose steps depend on each other.
#include "Cpu/KernelEmitter.h"

namespace shoal::codegen {

int64_t KernelEmitter::emitInsertSlice(tensor::InsertSliceOp op) {
  Value source = op.getSource();
  return share(countOf(source), lanes, 1, [&](Elements &elements, const IndexExpr &position) {
    insertAt(op, elements, position);
  });
}

/// Whether updates that differ in their last coordinate never meet, and are kept or dropped alike.
static bool hasIndependentColumns(prim::ScatterOp op) {
  int64_t last = static_cast<int64_t>(shapeOf(op.getUpdates().front()).size()) - 1;
  if (op.getWindowDims().empty() || op.getWindowDims().back() != last)
    return false;
  int64_t dim = static_cast<int64_t>(shapeOf(op.getResult(0)).size()) - 1;
  while (llvm::is_contained(op.getInsertedDims(), dim) ||
         llvm::is_contained(op.getInputBatchingDims(), dim))
    --dim;
  return !llvm::is_contained(op.getIndexedDims(), dim);
}

int64_t KernelEmitter::emitScatter(prim::ScatterOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getUpdates().front());
  int64_t columns = hasIndependentColumns(op) ? shape.back() : 1;
  // Windows follow each other in the order of their indices.
  auto order = llvm::to_vector(llvm::seq<int64_t>(shape.size() - (columns > 1 ? 1 : 0)));
  std::stable_partition(order.begin(), order.end(),
                        [&](int64_t dim) { return !llvm::is_contained(op.getWindowDims(), dim); });
  Shape lengths = llvm::map_to_vector<6>(order, [&](int64_t dim) { return shape[dim]; });
  auto scatterColumns = [&](Elements &elements, const IndexExpr &column) {
    loops.repeat(product(lengths), [&](const IndexExpr &step) {
      Elements::Scope scope(elements);
      Index index(shape.size(), column);
      for (auto [dim, coordinate] : llvm::zip(order, frame.space.unflatten(step, lengths)))
        index[dim] = coordinate;
      applyUpdate(op, elements, index);
    });
  };
  return share(columns, 2 * lanes, product(lengths), scatterColumns);
}

int64_t KernelEmitter::emitScan(prim::ScanOp op) {
  int64_t length = shapeOf(op)[op.getDim()];
  // Lines that are each contiguous are faster one by one than gathered and scattered together.
  bool isInnermost = product(shapeOf(op).drop_front(op.getDim())) == length;
  return share(countOf(op) / length, isInnermost ? 1 : lanes, length,
               [&](Elements &elements, const IndexExpr &line) { scanLine(op, elements, line); });
}

namespace {

/// A bottom-up merge sort of the numbers 0 to length - 1. Each merge takes exactly the elements of
/// its two runs, so any comparator, however inconsistent, gives a permutation.
class MergeSort {
public:
  using Comparator = function_ref<Register(Register, Register)>;

  MergeSort(Builder &builder, Loops &loops, int64_t length, Comparator isLess)
      : b(builder), loops(loops), length(length), isLess(isLess) {}

  /// Takes two arrays of i64, and returns the one that ends up sorted.
  Register run(Register first, Register second) {
    Register zero = b.getInt64(0);
    loops.repeat(zero, b.getInt64(length), [&](Register i) { b.CreateStore(i, at(first, i)); });
    unsigned passCount = llvm::Log2_64_Ceil(length);
    loops.repeat(zero, b.getInt64(passCount), [&](Register pass) {
      Register isOdd = b.CreateTrunc(pass, b.getInt1Ty());
      Register from = b.CreateSelect(isOdd, second, first),
               to = b.CreateSelect(isOdd, first, second);
      Register width = b.CreateShl(b.getInt64(1), pass), span = b.CreateShl(width, 1);
      Register mergeCount = b.CreateUDiv(b.CreateAdd(span, b.getInt64(length - 1)), span);
      loops.repeat(zero, mergeCount,
                   [&](Register number) { merge(from, to, b.CreateMul(number, span), width); });
    });
    return passCount % 2 == 0 ? first : second;
  }

  Register read(Register array, Register i) { return b.CreateLoad(b.getInt64Ty(), at(array, i)); }

private:
  Register at(Register array, Register i) { return b.CreateGEP(b.getInt64Ty(), array, i); }

  void merge(Register from, Register to, Register begin, Register width) {
    Register middle = b.clamp(b.CreateAdd(begin, width), length);
    Register end = b.clamp(b.CreateAdd(middle, width), length);
    llvm::AllocaInst *nextLeft = loops.declare(b.getInt64Ty());
    b.CreateStore(begin, nextLeft);
    loops.repeat(begin, end, [&](Register out) {
      Register left = loops.read(nextLeft), right = b.CreateAdd(middle, b.CreateSub(out, left));
      Register leftItem = read(from, b.clamp(left, length - 1));
      Register rightItem = read(from, b.clamp(right, length - 1));
      // Taking the right only if it is less keeps equal elements in order.
      Register takesRight =
          b.CreateOr(b.CreateICmpSGE(left, middle),
                     b.CreateAnd(b.CreateICmpSLT(right, end), isLess(rightItem, leftItem)));
      b.CreateStore(b.CreateSelect(takesRight, rightItem, leftItem), at(to, out));
      b.CreateStore(b.CreateAdd(left, b.CreateZExt(b.CreateNot(takesRight), b.getInt64Ty())),
                    nextLeft);
    });
  }

  Builder &b;
  Loops &loops;
  int64_t length;
  Comparator isLess;
};

} // namespace

int64_t KernelEmitter::emitSort(prim::SortOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getResult(0));
  auto dim = static_cast<int64_t>(op.getDim());
  int64_t length = shape[dim], lineCount = product(shape) / length;
  Register first = allocateScratch(8 * length), second = allocateScratch(8 * length);
  loops.forEachItem(lineCount, [&](const IndexExpr &line) {
    auto indexAt = [&](Register step) {
      return getLineElement(shape, dim, line, frame.bind(step, length));
    };
    auto isLess = [&](Register left, Register right) {
      Elements elements(frame, 1);
      SmallVector<Register> arguments;
      for (Value input : op.getInputs())
        for (Register step : {left, right})
          arguments.push_back(elements.get(input, indexAt(step)));
      return elements.call(op.getComparator(), arguments).front();
    };
    MergeSort sort(b, loops, length, isLess);
    Register order = sort.run(first, second);
    loops.repeat(b.getInt64(0), b.getInt64(length), [&](Register step) {
      Elements elements(frame, 1);
      Index source = indexAt(sort.read(order, step));
      IndexExpr target = frame.space.flatten(indexAt(step), shape);
      for (auto [input, result] : llvm::zip(op.getInputs(), op.getResults()))
        store(elements, result, target, elements.get(input, source));
    });
  });
  return lineCount;
}

} // namespace shoal::codegen
