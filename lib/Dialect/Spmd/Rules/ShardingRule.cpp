#include "shoal/Dialect/Spmd/ShardingRule.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

#include "shoal/Dialect/Spmd/ShardingInterface.cpp.inc"

namespace shoal::spmd {

static ArrayRef<int64_t> getShape(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

static bool hasStaticShapes(TypeRange types) {
  return llvm::all_of(types, [](Type type) {
    return !isa<ShapedType>(type) ||
           (isa<RankedTensorType>(type) && cast<ShapedType>(type).hasStaticShape());
  });
}

ShardingRule ShardingRule::of(Operation *op) {
  ShardingRule rule(op);
  auto described = dyn_cast<ShardingOpInterface>(op);
  if (described && hasStaticShapes(op->getOperandTypes()) && hasStaticShapes(op->getResultTypes()))
    described.describeSharding(rule);
  return rule;
}

Value ShardingRule::getValue(unsigned slot) const {
  return slot < op->getNumOperands() ? op->getOperand(slot)
                                     : op->getResult(slot - op->getNumOperands());
}

void ShardingRule::addFactor(ArrayRef<Dimension> dimensions, std::optional<Reduction> reduction,
                             bool isLookedUp) {
  int64_t size = getShape(getValue(dimensions.front().slot))[dimensions.front().dim];
  if (size == 0 || llvm::any_of(dimensions, [&](Dimension dimension) {
        return getShape(getValue(dimension.slot))[dimension.dim] != size;
      }))
    return;
  for (auto [slot, dim] : dimensions)
    uses.push_back({unsigned(factors.size()), slot, Shard{dim}});
  factors.push_back({size, reduction, isLookedUp});
}

void ShardingRule::addSharedDimension(int64_t dim) {
  SmallVector<Dimension> dimensions;
  for (unsigned slot : llvm::seq(getNumSlots()))
    if (!getShape(getValue(slot)).empty())
      dimensions.push_back({slot, dim});
  addFactor(dimensions);
}

void ShardingRule::addPartialFactor(ArrayRef<std::pair<unsigned, Shard>> parts) {
  for (auto [slot, part] : parts)
    uses.push_back({unsigned(factors.size()), slot, part});
  auto [slot, part] = parts.front();
  factors.push_back({part.getSize(getShape(getValue(slot))), std::nullopt});
}

bool ShardingRule::hasReduction() const {
  return llvm::any_of(factors,
                      [](const Factor &factor) { return factor.reduction && !factor.isLookedUp; });
}

std::optional<Split> ShardingRule::findSplit(unsigned slot, Shard shard,
                                             bool throughLookups) const {
  for (const Use &use : uses)
    if (use.slot == slot && use.part.dim == shard.dim && shard.outer % use.part.outer == 0 &&
        shard.inner % use.part.inner == 0 &&
        (!factors[use.factor].isLookedUp || (throughLookups && shard.outer == 1)))
      return Split{use.factor, shard.outer / use.part.outer, shard.inner / use.part.inner};
  return std::nullopt;
}

SmallVector<Placement> ShardingRule::getPlacements(Split split) const {
  SmallVector<Placement> placements(getNumSlots());
  if (std::optional<Reduction> reduction = factors[split.factor].reduction) {
    for (unsigned operand : accumulators)
      placements[operand] = Placement::partial(*reduction);
    llvm::fill(llvm::drop_begin(placements, getResultSlot()), Placement::partial(*reduction));
  }
  for (const Use &use : uses)
    if (use.factor == split.factor)
      placements[use.slot] = Placement::shard(
          {use.part.dim, use.part.outer * split.outer, use.part.inner * split.inner});
  return placements;
}

SmallVector<Placement> ShardingRule::getPartialPlacements(ArrayRef<unsigned> operands) const {
  SmallVector<Placement> placements(getNumSlots());
  for (unsigned slot : llvm::seq(getNumSlots()))
    if (slot >= getResultSlot() || llvm::is_contained(operands, slot))
      placements[slot] = Placement::partial(Reduction::Sum);
  return placements;
}

SmallVector<SplitDim, 1> SplitTensor::getSplits(int64_t dim) const {
  return llvm::filter_to_vector<1>(splits, [&](const SplitDim &s) { return s.shard.dim == dim; });
}

int64_t SplitTensor::toLocal(int64_t dim, int64_t length) const {
  for (const SplitDim &split : getSplits(dim))
    length = length / split.size * split.pieceSize;
  return length;
}

static std::optional<Reduction> getKind(Operation *combiner) {
  bool isBool = combiner->getResult(0).getType().isInteger(1);
  if (isa<arith::AddFOp, arith::AddIOp>(combiner))
    return Reduction::Sum;
  if (isa<arith::MulFOp, arith::MulIOp>(combiner))
    return Reduction::Prod;
  if (isa<arith::MaximumFOp, arith::MaxSIOp>(combiner))
    return Reduction::Max;
  if (isa<arith::MinimumFOp, arith::MinSIOp>(combiner))
    return Reduction::Min;
  if (isa<arith::MaxUIOp>(combiner) || (isBool && isa<arith::OrIOp>(combiner)))
    return Reduction::UnsignedMax;
  if (isa<arith::MinUIOp>(combiner) || (isBool && isa<arith::AndIOp>(combiner)))
    return Reduction::UnsignedMin;
  return std::nullopt;
}

std::optional<Reduction> matchCombiner(Operation *combiner) {
  if (!combiner || combiner->getNumResults() != 1)
    return std::nullopt;
  std::optional<Reduction> kind = getKind(combiner);
  return kind && suitsElementType(*kind, combiner->getResult(0).getType()) ? kind : std::nullopt;
}

} // namespace shoal::spmd
