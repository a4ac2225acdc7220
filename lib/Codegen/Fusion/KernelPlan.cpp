#include "Fusion/KernelPlan.h"

#include "shoal/Codegen/KernelOps.h"
#include "shoal/Dialect/Prim/PrimOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace shoal::codegen {

KernelKind getKernelKind(Operation *root) {
  constexpr int64_t minRowLength = 8;
  if (auto reduce = dyn_cast<kernel::ReduceOp>(root))
    return reduce.getInner() == 1 && reduce.getLength() >= minRowLength ? KernelKind::Rows
                                                                        : KernelKind::Fold;
  if (classify(root) == OpKind::Elemental)
    return KernelKind::Rows;
  if (isa<tensor::InsertSliceOp>(root))
    return KernelKind::InsertSlice;
  if (isa<prim::ScatterOp>(root))
    return KernelKind::Scatter;
  if (isa<prim::ScanOp>(root))
    return KernelKind::Scan;
  return isa<prim::SortOp>(root) ? KernelKind::Sort : KernelKind::Fold;
}

bool isColumnSum(Operation *op) {
  auto reduce = dyn_cast<kernel::ReduceOp>(op);
  return reduce && reduce.getInner() > 1;
}

static bool isInlined(Operation *op) { return !op->getDiscardableAttr(rootAttrName); }

KernelPlan::KernelPlan(func::FuncOp entry) : entry(entry), function(entry) {
  if (auto call = dyn_cast<func::CallOp>(entry.front().front())) {
    function = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(entry, call.getCalleeAttr());
    copies = llvm::range_size(entry.front().without_terminator());
  }
  for (Operation &op : function.front()) {
    if (isInlined(&op))
      continue;
    KernelKind own = getKernelKind(&op);
    if (own == KernelKind::Rows && (!reducesRows || isa<kernel::ReduceOp>(op)))
      rows = countOf(op.getResult(0));
    reducesRows |= own == KernelKind::Rows && isa<kernel::ReduceOp>(op);
    kind = reducesRows ? KernelKind::Rows : std::max(kind, own);
    addToStage(&op);
  }
}

void KernelPlan::addToStage(Operation *root) {
  const RowSharing &reads = readsOf[root] = collectReads(root, isInlined);
  int64_t pointCount = getPointCount(root);
  size_t stage = 0;
  for (auto [value, sharedRows] : reads)
    if (Operation *producer = value.getDefiningOp()) {
      bool canShare =
          !isa<kernel::ReduceOp>(producer) && isPointwise(pointCount, value, sharedRows);
      stage = std::max(stage, stageOf[producer] + (canShare ? 0 : 1));
    }
  while (stage < stages.size() && stages[stage].pointCount != pointCount)
    ++stage;
  if (stage == stages.size())
    stages.push_back({{}, pointCount});
  stages[stage].roots.push_back(root);
  stageOf[root] = stage;
  SmallVector<Value> results = getResults();
  for (Value value : llvm::make_first_range(reads))
    if (Operation *producer = value.getDefiningOp())
      if (stageOf[producer] != stage && !llvm::is_contained(results, value))
        temporaries.insert(value);
}

SmallVector<Value> KernelPlan::getResults() const {
  return function.front().getTerminator()->getOperands();
}

bool KernelPlan::mayOverwrite(unsigned argument, unsigned result) const {
  unsigned arguments = function.getNumArguments(), results = function.getNumResults();
  Value input = function.getArgument(argument % arguments);
  Value output = function.front().getTerminator()->getOperand(result % results);
  Operation *root = output.getDefiningOp();
  if (argument / arguments != result / results || getKernelKind(root) != KernelKind::Rows ||
      countOf(input) != countOf(output) || bytesOf(input) != bytesOf(output))
    return false;
  size_t written = stageOf.lookup(output.getDefiningOp());
  return llvm::all_of(readsOf, [&](const auto &entry) {
    int64_t sharedRows = entry.second.lookup(input);
    size_t stage = stageOf.lookup(entry.first);
    if (sharedRows == 0)
      return true;
    if (stage == written)
      return isPointwise(stages[stage].pointCount, input, sharedRows);
    return stage < written && sharedRows % rows == 0;
  });
}

std::optional<unsigned> KernelPlan::getTiedArgument(unsigned result) const {
  MutableArrayRef<OpOperand> tied = getTiedOperands(stages.front().roots.front());
  if (tied.empty())
    return std::nullopt;
  return cast<BlockArgument>(tied[result].get()).getArgNumber();
}

bool KernelPlan::reads(unsigned argument) const {
  return llvm::any_of(readsOf, [&](const auto &entry) {
    return entry.second.contains(function.getArgument(argument));
  });
}

int64_t KernelPlan::getTrafficBytes() const {
  int64_t pointCount = 0, bytes = 0;
  for (const Stage &stage : stages)
    pointCount = std::max(pointCount, stage.pointCount);
  SmallVector<Value> buffers = getResults();
  llvm::append_range(buffers, function.getArguments());
  for (Value value : buffers)
    bytes += std::min(pointCount, countOf(value)) * elementBytes(elementTypeOf(value));
  return copies * bytes;
}

} // namespace shoal::codegen
