#include "shoal/Analysis/ModelClasses.h"

#include "shoal/Analysis/Carries.h"
#include "shoal/Dialect/Prim/PrimOps.h"

using namespace mlir;

namespace shoal {
namespace {

bool overlapsBatch(const ValuePart &part) {
  return llvm::any_of(getBatchShards(part.value), [&](spmd::Shard batch) {
    return !areSeparate(batch, part.shard, getShape(part.value));
  });
}

bool isWeightArgument(const ValuePart &part) {
  return !findDescription(part.value).first && isWeight(getRole(part.value));
}

/// The rows of the large tables that the batch looks up. Splitting a short one, as of positions,
/// would add a collective and save little.
SmallVector<ValuePart> findVocabularies(ArrayRef<Operation *> ops) {
  SmallVector<ValuePart> tables;
  int64_t mostBytes = 0;
  for (Operation *op : ops) {
    auto lookup = dyn_cast<prim::GatherOp>(op);
    if (!lookup || !isWeight(getRole(lookup.getInput())) || lookup.getIndexedDims().empty() ||
        getBatchShards(lookup.getIndices()).empty())
      continue;
    tables.push_back({lookup.getInput(), {lookup.getIndexedDims().back()}});
    mostBytes = std::max(mostBytes, getSizeBytes(lookup.getInput()));
  }
  llvm::erase_if(tables,
                 [&](const ValuePart &table) { return 2 * getSizeBytes(table.value) < mostBytes; });
  return tables;
}

} // namespace

std::vector<DimensionClass> listModelClasses(func::FuncOp step, RuleCache &rules) {
  SmallVector<Operation *> ops = listOps(step.front());
  std::vector<DimensionClass> classes;
  DimensionTracer tracer(rules, /*throughLookups=*/true);
  auto trace = [&](ValuePart seed, bool needsWork) {
    if (seed.shard.getSize(getShape(seed.value)) < 2 || overlapsBatch(seed))
      return;
    std::optional<DimensionClass> found = tracer.trace(seed);
    if (found && !found->isIndexedByLoop && (found->flops > 0 || !needsWork) &&
        llvm::any_of(found->members, isWeightArgument) &&
        llvm::none_of(found->members, overlapsBatch))
      classes.push_back(std::move(*found));
  };
  for (Operation *op : ops) {
    const spmd::ShardingRule &rule = rules[op];
    for (unsigned factor = 0; rule.flops > 0 && factor < rule.getFactors().size(); ++factor)
      for (auto [slot, placement] : llvm::enumerate(rule.getPlacements({factor})))
        if (placement.isShard())
          trace({rule.getValue(slot), placement.getShard()}, /*needsWork=*/true);
  }
  for (ValuePart table : findVocabularies(ops))
    trace(table, /*needsWork=*/false);
  llvm::stable_sort(classes, [](const DimensionClass &a, const DimensionClass &b) {
    return (1 + a.sentBytes) * b.flops < (1 + b.sentBytes) * a.flops;
  });
  return classes;
}

std::optional<DimensionClass> findSequence(func::FuncOp step, RuleCache &rules, bool mayBeBatch) {
  DimensionTracer tracer(rules);
  std::optional<DimensionClass> best;
  std::pair bestMerit(false, 0.0);
  auto consider = [&](ValuePart seed) {
    if (seed.shard.getSize(getShape(seed.value)) < 2 || (overlapsBatch(seed) && !mayBeBatch))
      return;
    std::optional<DimensionClass> found = tracer.trace(seed);
    // Features meet a weight in a product. Positions may have a table, but that is only added.
    auto isFeature = [&](const ValuePart &part) {
      return isWeight(getRole(part.value)) &&
             llvm::any_of(part.value.getUsers(),
                          [&](Operation *op) { return rules[op].flops > 0; });
    };
    if (!found || found->isIndexedByLoop || found->flops == 0 ||
        llvm::any_of(found->members, isFeature))
      return;
    if (std::pair merit(!overlapsBatch(seed), found->flops); merit > bestMerit)
      best = std::move(found), bestMerit = merit;
  };
  for (Operation *op : listOps(step.front()))
    for (Value value : op->getResults())
      if (!getBatchShards(value).empty() && getShape(value).size() > 2)
        for (int64_t dim : llvm::seq<int64_t>(getShape(value).size()))
          consider({value, {dim}});
  return best;
}

} // namespace shoal
