#include "PassSupport.h"

#include "shoal/Analysis/BatchAnalysis.h"
#include "shoal/Analysis/BatchCuts.h"

using namespace mlir;

namespace shoal {
#define GEN_PASS_DEF_FINDBATCHPASS
#include "shoal/Transforms/Passes.h.inc"

namespace {

using BatchParts = DenseMap<Value, SmallVector<spmd::Shard, 1>>;

FailureOr<SmallVector<ValuePart>> getNamedParts(func::FuncOp step, StringRef option) {
  auto dims = parseBatchArguments(step, option);
  if (failed(dims))
    return failure();
  SmallVector<ValuePart> named;
  for (auto [argument, dim] : *dims)
    if (getShape(step.getArgument(argument))[dim] > 0)
      named.push_back({step.getArgument(argument), {dim}});
  if (dims->empty())
    for (BlockArgument argument : step.getArguments())
      for (spmd::Shard shard : getBatchShards(argument))
        if (!getStateResult(step, argument.getArgNumber()))
          named.push_back({argument, shard});
  return named;
}

void markArguments(func::FuncOp step, ArrayRef<ValuePart> named, BatchParts &parts) {
  auto attributes = BoundaryAttributes::ofArguments(step);
  auto mark = [&](Value argument, spmd::Shard shard) {
    attributes[cast<BlockArgument>(argument).getArgNumber()].set(
        batchAttrName, spmd::ShardAttr::get(step.getContext(), shard));
  };
  for (BlockArgument argument : step.getArguments()) {
    attributes[argument.getArgNumber()].erase(batchAttrName);
    if (!parts[argument].empty() &&
        (named.empty() || getStateResult(step, argument.getArgNumber())))
      mark(argument, parts[argument].front());
  }
  // The batch may be only a part of the dimension that the user named.
  for (auto [argument, shard] : named) {
    ArrayRef<spmd::Shard> found = parts[argument];
    const auto *part = llvm::find_if(found, [&](spmd::Shard s) { return s.dim == shard.dim; });
    mark(argument, part == found.end() ? shard : *part);
  }
  attributes.apply();
}

void markResults(Operation *op, const BatchParts &parts) {
  Builder builder(op);
  SmallVector<Attribute> lists;
  bool carriesBatch = false;
  for (Value value : getDescribedValues(op)) {
    SmallVector<Attribute> shards;
    for (spmd::Shard shard : parts.lookup(value))
      shards.push_back(builder.getAttr<spmd::ShardAttr>(shard));
    carriesBatch |= !shards.empty();
    lists.push_back(builder.getArrayAttr(shards));
  }
  op->removeDiscardableAttr(batchAttrName);
  if (carriesBatch)
    op->setDiscardableAttr(batchAttrName, builder.getArrayAttr(lists));
}

void markReduction(Operation *op, const spmd::ShardingRule &rule) {
  op->removeDiscardableAttr(batchReductionAttrName);
  if (llvm::any_of(getBatchSplits(rule), [&](spmd::Split split) { return rule.reduces(split); }))
    op->setDiscardableAttr(batchReductionAttrName, UnitAttr::get(op->getContext()));
}

struct FindBatchPass : impl::FindBatchPassBase<FindBatchPass> {
  using Base::Base;

  LogicalResult run(func::FuncOp step) {
    FailureOr<SmallVector<ValuePart>> named = getNamedParts(step, batchArguments);
    if (failed(named))
      return failure();
    RuleCache rules;
    auto isInParts = [&](const ValuePart &part) {
      return step.getArgAttr(cast<BlockArgument>(part.value).getArgNumber(), inPartsAttrName);
    };
    if (Operation *cut = findBatchCut(llvm::filter_to_vector(*named, isInParts), rules))
      return emitError(
          cut->getLoc(),
          "this picks rows of the batch by their position, but the processes' parts lie "
          "end to end, so it would pick other rows than in one process. Cut the batch "
          "before the call, and pass the pieces as arguments of their own");
    BatchParts parts;
    for (const DimensionClass &dimensions : findBatch(step, *named, rules))
      for (auto [value, shard] : dimensions.members)
        parts[value].push_back(shard);
    for (auto &shards : llvm::make_second_range(parts))
      llvm::stable_sort(shards, [](spmd::Shard a, spmd::Shard b) { return a.dim < b.dim; });

    markArguments(step, *named, parts);
    for (Operation *op : listOps(step.front())) {
      markResults(op, parts);
      markReduction(op, rules[op]);
    }
    return success();
  }

  void runOnOperation() override {
    if (failed(transformStep(getOperation(), [&] { return run(getOperation()); })))
      signalPassFailure();
  }
};

} // namespace
} // namespace shoal
