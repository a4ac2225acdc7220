#include "Gpu/Limits.h"

namespace shoal::codegen::gpu {

Shape sizesAlong(Value value, ArrayRef<int64_t> dims) {
  return llvm::map_to_vector<6>(dims, [&](int64_t dim) { return shapeOf(value)[dim]; });
}

UpdateDims::UpdateDims(prim::ScatterOp op) {
  Value updates = op.getUpdates().front();
  for (int64_t dim : llvm::seq<int64_t>(shapeOf(op.getResult(0)).size()))
    if (!llvm::is_contained(op.getInsertedDims(), dim) &&
        !llvm::is_contained(op.getInputBatchingDims(), dim))
      inputDims.push_back(dim);
  for (int64_t dim : llvm::seq<int64_t>(shapeOf(updates).size())) {
    if (llvm::is_contained(op.getWindowDims(), dim))
      continue;
    bool hasOwnInput = llvm::is_contained(op.getIndicesBatchingDims(), batch.size());
    (hasOwnInput ? independent : dependent).push_back(dim);
    batch.push_back(dim);
  }
  bool hasOneWindow = product(sizesAlong(updates, dependent)) == 1;
  for (auto [dim, inputDim] : llvm::zip(op.getWindowDims(), inputDims)) {
    bool isFree = !llvm::is_contained(op.getIndexedDims(), inputDim);
    (isFree || hasOneWindow ? independent : dependent).push_back(dim);
    if (isFree)
      free.push_back(dim);
  }
  llvm::sort(independent);
}

bool isKey(prim::SortOp op, unsigned input) {
  Region &comparator = op.getComparator();
  return !comparator.getArgument(2 * input).use_empty() ||
         !comparator.getArgument(2 * input + 1).use_empty();
}

int64_t getSortCapacity(prim::SortOp op) {
  constexpr uint64_t twoForEachThread = 2048;
  uint64_t entryBytes = sizeof(int32_t);
  for (auto [number, input] : llvm::enumerate(op.getInputs()))
    entryBytes += isKey(op, number) ? elementBytes(elementTypeOf(input)) : 0;
  return std::clamp<uint64_t>(llvm::bit_floor(maxCachedBytes / entryBytes), 1, twoForEachThread);
}

bool isAssociative(prim::ScanOp op) {
  Block &body = op->getRegion(0).front();
  Operation *last = body.getTerminator()->getOperand(0).getDefiningOp();
  return isa_and_nonnull<arith::AddFOp, arith::AddIOp, arith::MulFOp, arith::MulIOp,
                         arith::MaximumFOp, arith::MinimumFOp, arith::MaxSIOp, arith::MinSIOp,
                         arith::MaxUIOp, arith::MinUIOp, arith::AndIOp, arith::OrIOp,
                         arith::XOrIOp>(last) &&
         llvm::is_contained(last->getOperands(), body.getArgument(0)) &&
         llvm::is_contained(last->getOperands(), body.getArgument(1));
}

} // namespace shoal::codegen::gpu
