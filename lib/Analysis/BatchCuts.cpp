#include "shoal/Analysis/BatchCuts.h"

#include "shoal/Dialect/Prim/PrimOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace shoal {
namespace {

/// Whether the op takes other than whole runs of `period` elements along a dimension, in order.
bool cuts(Operation *op, int64_t dim, int64_t period) {
  if (auto reverse = dyn_cast<prim::ReverseOp>(op))
    return period > 1 && llvm::is_contained(reverse.getDims(), dim);
  auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
  return slice && !slice.isDynamicOffset(dim) &&
         (slice.getStaticOffset(dim) % period != 0 || slice.getStaticSize(dim) % period != 0 ||
          (period > 1 && slice.getStaticStride(dim) != 1));
}

/// Where a reshape divides the rows into groups, as `view(2, -1)` does: the part that counts those.
std::optional<ValuePart> findGroups(prim::ReshapeOp reshape, spmd::Shard rows) {
  ArrayRef<int64_t> shape = getShape(reshape.getInput());
  int64_t start = llvm::product_of(shape.take_front(rows.dim)) * rows.outer, before = 1;
  for (auto [dim, length] : llvm::enumerate(getShape(reshape))) {
    if (before == start && length > 1 && rows.getSize(shape) % length == 0)
      return ValuePart{reshape, {int64_t(dim), 1, 1}};
    before *= length;
  }
  return std::nullopt;
}

} // namespace

Operation *findBatchCut(ArrayRef<ValuePart> parts, RuleCache &rules) {
  DimensionTracer tracer(rules);
  SmallVector<ValuePart> seeds(parts);
  while (!seeds.empty()) {
    std::optional<DimensionClass> rows = tracer.trace(seeds.pop_back_val());
    for (auto [value, shard] : rows ? ArrayRef(rows->members) : ArrayRef<ValuePart>()) {
      int64_t period = getShape(value)[shard.dim] / shard.outer;
      for (Operation *user : value.getUsers()) {
        if (period > 0 && cuts(user, shard.dim, period))
          return user;
        if (auto reshape = dyn_cast<prim::ReshapeOp>(user))
          if (std::optional<ValuePart> groups = findGroups(reshape, shard))
            seeds.push_back(*groups);
      }
    }
  }
  return nullptr;
}

} // namespace shoal
