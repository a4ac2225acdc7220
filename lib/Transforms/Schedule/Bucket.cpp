#include "Bucket.h"

#include "shoal/Analysis/Carries.h"
#include "shoal/Analysis/Step.h"

using namespace mlir;
using namespace shoal::spmd;

namespace shoal {

static constexpr StringLiteral dimsAttrName = "dims";

std::optional<Bucket::Key> Bucket::getKey(Operation *op) {
  if (!isa<AllReduceOp, ReduceScatterOp, AllGatherOp, AllToAllOp>(op))
    return std::nullopt;
  auto collective = cast<CollectiveOpInterface>(op);
  auto types = llvm::map_range(op->getOperands(), [](Value v) { return getElementTypeOrSelf(v); });
  if (collective.getStart() || !llvm::all_equal(types))
    return std::nullopt;
  return Key(op->getName(), collective.getAxes(), op->getAttr("reduction"), *types.begin());
}

void Bucket::add(Operation *collective) {
  members.push_back(collective);
  for (auto [input, result] : llvm::zip(collective->getOperands(), collective->getResults()))
    sizeBytes += std::max(shoal::getSizeBytes(input), shoal::getSizeBytes(result));
}

void Bucket::startBefore(Operation *position) {
  OperationState state(members.front()->getLoc(), members.front()->getName());
  state.attributes = members.front()->getAttrDictionary();
  SmallVector<int64_t> dims;
  // A weight's two gathers are one, if they are so close.
  DenseMap<std::pair<Value, int64_t>, unsigned> known;
  for (Operation *member : members) {
    auto memberDims = member->getAttrOfType<DenseI64ArrayAttr>(dimsAttrName);
    for (auto [index, input, type] :
         llvm::enumerate(member->getOperands(), member->getResultTypes())) {
      int64_t dim = memberDims ? memberDims[index] : 0;
      auto [entry, isNew] = known.try_emplace({input, dim}, state.operands.size());
      results.push_back(entry->second);
      if (!isNew)
        continue;
      state.operands.push_back(input);
      state.types.push_back(type);
      dims.push_back(dim);
    }
  }
  OpBuilder builder(position);
  if (state.attributes.get(dimsAttrName))
    state.attributes.set(dimsAttrName, builder.getDenseI64ArrayAttr(dims));
  started = builder.create(state);
  cast<CollectiveOpInterface>(started).setStart(true);
}

void Bucket::waitBefore(Operation *position) {
  OpBuilder builder(position);
  auto wait =
      WaitOp::create(builder, started->getLoc(), started->getResultTypes(), started->getResults());
  const unsigned *next = results.begin();
  for (Operation *member : members)
    for (Value result : member->getResults())
      result.replaceAllUsesWith(wait.getResult(*next++));
}

bool isHeavy(Operation *op) {
  return (hasCarries(op) && op->getNumRegions() > 0) || ShardingRule::of(op).flops > 0;
}

} // namespace shoal
