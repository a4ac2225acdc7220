#include "Axis.h"

#include "../Chunks/RowSums.h"
#include "../PassSupport.h"
#include "shoal/Analysis/ModelClasses.h"

using namespace mlir;
using shoal::spmd::Placement, shoal::spmd::Shard, shoal::spmd::Split;

namespace shoal {

void Axis::traceModel() {
  DimensionTracer tracer(rules, /*throughLookups=*/true);
  for (BlockArgument argument : step.getArguments()) {
    Placement placement = getPlacement(argument);
    if (!placement.isShard() || !isWeight(getRole(argument)))
      continue;
    if (std::optional<DimensionClass> tied = tracer.trace({argument, placement.getShard()}))
      for (auto [value, shard] : tied->members)
        features[value].push_back(shard);
  }
  if (!step->hasAttr(splitSequenceAttrName))
    return;
  spmd::MeshAttr mesh = spmd::getMesh(step);
  std::optional<DimensionClass> sequence =
      findSequence(step, rules, /*mayBeBatch=*/mesh.getNumRanks() == size);
  for (auto [value, shard] : sequence ? ArrayRef(sequence->members) : ArrayRef<ValuePart>()) {
    // Positions, masks and a norm's statistics are too small to decide anything.
    SmallVector<Shard, 1> batch = getBatchShards(value);
    if (batch.empty() || !isa<FloatType>(getElementTypeOrSelf(value)) || features.contains(value))
      continue;
    ArrayRef<int64_t> shape = getShape(value);
    int64_t rows = batch.front() == shard ? 1 : batch.front().getSize(shape);
    if (llvm::product_of(shape) > rows * sequence->size)
      tokens[value].push_back(shard);
  }
  for (auto &[value, parts] : tokens)
    if (parts.size() > 1)
      parts.clear();
}

SmallVector<Shard, 1> Axis::getOwnShards(Value value) const {
  if (kind == Kind::Model)
    return features.lookup_or(value, tokens.lookup(value));
  return shards ? SmallVector<Shard, 1>() : getBatchShards(value);
}

SmallVector<Split, 1> Axis::getOwnSplits(Operation *op) const {
  if (kind != Kind::Model)
    return shards ? SmallVector<Split, 1>() : getBatchSplits(rules[op]);
  SmallVector<Split, 1> splits = getSplitsAlong(
      rules[op], [&](Value value) { return features.lookup(value); }, /*throughLookups=*/true);
  if (!splits.empty() || tokens.empty())
    return splits;
  return getSplitsAlong(rules[op], [&](Value value) { return tokens.lookup(value); });
}

ArrayRef<Placement> Axis::getFixedPlacements(Operation *op) const {
  if (!shards || size == 1)
    return {};
  ArrayRef<Placement> placements = shards->ops.at(op);
  return llvm::all_of(placements, std::mem_fn(&Placement::isReplicate)) ? ArrayRef<Placement>()
                                                                        : placements;
}

bool Axis::mayDivide(Operation *op, Split split) const {
  if (!shards)
    return true;
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic)
    return isa<prim::ReshapeOp, prim::PadOp>(op) || isa<tensor::TensorDialect>(op->getDialect());
  if (rules[op].flops > 0)
    return false;
  auto isInteger = [](Value value) { return !isa<FloatType>(getElementTypeOrSelf(value)); };
  return generic.getNumReductionLoops() == 0 || llvm::all_of(op->getResults(), isInteger) ||
         (reducesRows(op) && !rules[op].reduces(split));
}

Placement Axis::getPlacement(BlockArgument argument) const {
  // Chunks are cut from a rank's batch for nothing, and pins must not change their plan.
  if (kind == Kind::Chunks) {
    SmallVector<Shard, 1> batch = getBatchShards(argument);
    return batch.empty() ? Placement::replicate() : Placement::shard(batch.front());
  }
  Placement stated = select(spmd::getStatedLayout(argument));
  return stated.isOpen() ? Placement::replicate() : stated;
}

} // namespace shoal
