#include "Fusion/Access.h"

#include "shoal/Codegen/KernelOps.h"
#include "shoal/Dialect/Prim/PrimOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

namespace shoal::codegen {

static bool isScalarOp(Operation *op) {
  return isa_and_nonnull<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
         !isa<ShapedType>(op->getResult(0).getType());
}

OpKind classify(Operation *op) {
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return isElementwise(generic) ? OpKind::Elemental : OpKind::Standalone;
  if (isa<arith::ConstantOp>(op))
    return getSplatValue(op->getResult(0)) ? OpKind::Elemental : OpKind::Anchor;
  if (isa<tensor::EmptyOp, tensor::ExtractSliceOp, tensor::ConcatOp, tensor::ExtractOp,
          tensor::FromElementsOp, prim::ReshapeOp, prim::ReverseOp, prim::PadOp, prim::GatherOp>(
          op) ||
      isScalarOp(op))
    return OpKind::Elemental;
  if (isa<kernel::ReduceOp>(op))
    return OpKind::Reduce;
  if (isa<tensor::InsertSliceOp, prim::ScatterOp, prim::ScanOp, prim::SortOp>(op))
    return OpKind::Standalone;
  return OpKind::Anchor;
}

MutableArrayRef<OpOperand> getTiedOperands(Operation *op) {
  if (auto insert = dyn_cast<tensor::InsertSliceOp>(op))
    return insert.getDestMutable();
  if (isa<prim::ScatterOp>(op))
    return op->getOpOperands().take_front(op->getNumResults());
  return {};
}

int64_t getPointCount(Operation *op) {
  if (isa<kernel::ReduceOp, tensor::InsertSliceOp>(op))
    return countOf(op->getOperand(0));
  if (auto scatter = dyn_cast<prim::ScatterOp>(op))
    return countOf(scatter.getUpdates().front());
  if (auto generic = dyn_cast<linalg::GenericOp>(op); generic && !isElementwise(generic))
    return product(generic.getStaticLoopRanges());
  return countOf(op->getResult(0));
}

static int64_t getScalarCost(Operation *op) {
  constexpr int64_t division = 4, polynomial = 14, libraryCall = 100;
  if (isa<arith::ConstantOp, linalg::YieldOp>(op))
    return 0;
  if (isa<arith::DivFOp, math::SqrtOp, math::RsqrtOp, tensor::ExtractOp>(op))
    return division;
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op))
    return polynomial;
  if (isa<math::ExpOp, math::ExpM1Op, math::LogOp, math::Log1pOp, math::TanhOp, math::ErfOp,
          math::ErfcOp>(op))
    return op->getResult(0).getType().isF64() ? libraryCall : polynomial;
  if (isa<math::AbsFOp, math::AbsIOp, math::CopySignOp, math::FloorOp, math::CeilOp, math::FmaOp,
          math::RoundEvenOp, math::IsFiniteOp, math::IsInfOp, math::IsNaNOp>(op))
    return 1;
  return isa<arith::RemFOp>(op) || isa<math::MathDialect>(op->getDialect()) ? libraryCall : 1;
}

/// Whether consecutive points read elements that are far apart.
static bool isReadAcross(linalg::GenericOp op, OpOperand &operand) {
  ArrayRef<int64_t> shape = shapeOf(op.getResult(0)), operandShape = shapeOf(operand.get());
  while (!shape.empty() && shape.back() == 1)
    shape = shape.drop_back();
  AffineMap map = op.getMatchingIndexingMap(&operand);
  for (auto [expr, stride] : llvm::zip(map.getResults(), rowMajorStrides(operandShape)))
    if (stride > 1 && !shape.empty() && expr.isFunctionOfDim(shape.size() - 1))
      return true;
  return false;
}

bool transposesInnermost(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  return generic && isElementwise(generic) &&
         llvm::any_of(op->getOpOperands(), [&](OpOperand &operand) {
           return generic.payloadUsesValueFromOperand(&operand) && isReadAcross(generic, operand);
         });
}

int64_t getCost(Operation *op) {
  constexpr int64_t stridedLoad = 60, indexedLoad = 6;
  if (auto generic = dyn_cast<linalg::GenericOp>(op)) {
    int64_t cost = 0;
    for (Operation &scalar : *generic.getBody())
      cost += getScalarCost(&scalar);
    return cost + (transposesInnermost(op) ? stridedLoad : 0);
  }
  if (isa<prim::GatherOp>(op))
    return indexedLoad;
  if (isa<prim::PadOp, tensor::ConcatOp>(op))
    return op->getNumOperands();
  return isScalarOp(op) ? getScalarCost(op) : 0;
}

/// The product of the leading dimensions that two tensors share, up to the first that `differs`.
static int64_t leadingRows(Value first, Value second, function_ref<bool(int64_t)> differs) {
  int64_t rows = 1;
  for (auto [dim, size] : llvm::enumerate(shapeOf(first))) {
    if (dim >= shapeOf(second).size() || size != shapeOf(second)[dim] || differs(dim))
      break;
    rows *= size;
  }
  return rows;
}

static int64_t getSharedRows(linalg::GenericOp op, OpOperand &operand) {
  ArrayRef<int64_t> loops = shapeOf(op.getResult(0));
  AffineMap map = op.getMatchingIndexingMap(&operand);
  int64_t rows = 1;
  size_t loop = 0;
  for (auto [expr, size] : llvm::zip(map.getResults(), shapeOf(operand.get()))) {
    if (size == 1)
      continue;
    while (loop < loops.size() && loops[loop] == 1)
      ++loop;
    auto dim = dyn_cast<AffineDimExpr>(expr);
    if (!dim || dim.getPosition() != loop || size != loops[loop])
      break;
    ++loop;
    rows *= size;
  }
  return rows;
}

static int64_t getSharedRows(prim::GatherOp op, OpOperand &operand) {
  auto isOffset = [&](int64_t dim) { return llvm::is_contained(op.getOffsetDims(), dim); };
  if (&operand == &op.getIndicesMutable())
    return leadingRows(op, operand.get(), isOffset);
  return leadingRows(op, operand.get(), [&](int64_t dim) {
    return isOffset(dim) ||
           !llvm::any_of(llvm::zip(op.getInputBatchingDims(), op.getIndicesBatchingDims()),
                         [&](auto pair) { return pair == std::tuple(dim, dim); });
  });
}

static int64_t getSharedRows(OpOperand &operand) {
  Value value = operand.get(), result = operand.getOwner()->getResult(0);
  return TypeSwitch<Operation *, int64_t>(operand.getOwner())
      .Case(
          [&](linalg::GenericOp op) { return isElementwise(op) ? getSharedRows(op, operand) : 1; })
      .Case([&](prim::GatherOp op) { return getSharedRows(op, operand); })
      .Case<prim::ReshapeOp, kernel::ReduceOp>([&](Operation *) { return countOf(value); })
      .Case<tensor::ExtractSliceOp, tensor::ConcatOp>(
          [&](Operation *) { return leadingRows(result, value, [](int64_t) { return false; }); })
      .Case([&](prim::PadOp op) {
        return leadingRows(result, value, [&](int64_t dim) {
          return op.getLow()[dim] != 0 || op.getInterior()[dim] != 0;
        });
      })
      .Case([&](prim::ReverseOp op) {
        return leadingRows(result, value,
                           [&](int64_t dim) { return llvm::is_contained(op.getDims(), dim); });
      })
      .Default([](Operation *) { return 1; });
}

SmallVector<Read> getReads(Operation *op) {
  SmallVector<Read> reads;
  int64_t pointCount = getPointCount(op);
  bool placesOnce = isa<prim::PadOp, tensor::ConcatOp>(op);
  MutableArrayRef<OpOperand> tied = getTiedOperands(op);
  for (OpOperand &operand : op->getOpOperands()) {
    if (&operand >= tied.begin() && &operand < tied.end())
      continue;
    bool repeats = isa<prim::SortOp>(op) || (!placesOnce && pointCount > countOf(operand.get()));
    reads.push_back({operand.get(), std::max<int64_t>(1, getSharedRows(operand)), repeats});
  }
  for (Region &region : op->getRegions())
    for (Operation &scalar : region.front())
      for (Value value : scalar.getOperands())
        if (value.getParentRegion() != &region)
          reads.push_back({value, 1, true});
  return reads;
}

void addRead(RowSharing &reads, Value value, int64_t sharedRows) {
  int64_t &rows = reads[value];
  rows = std::gcd(rows, sharedRows);
}

RowSharing collectReads(Operation *root, function_ref<bool(Operation *)> isInlined) {
  RowSharing reads;
  DenseSet<std::pair<Operation *, int64_t>> seen;
  SmallVector<std::pair<Operation *, int64_t>> pending{{root, 0}};
  while (!pending.empty()) {
    auto [op, rowsSoFar] = pending.pop_back_val();
    for (const Read &read : getReads(op)) {
      int64_t rows = std::gcd(rowsSoFar, read.sharedRows);
      Operation *producer = read.value.getDefiningOp();
      if (!producer || !isInlined(producer))
        addRead(reads, read.value, rows);
      else if (seen.insert({producer, rows}).second)
        pending.push_back({producer, rows});
    }
  }
  return reads;
}

} // namespace shoal::codegen
