#include "Candidate.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace shoal {

std::string Candidate::describe() const {
  std::string text = getStrategyName(strategy).str();
  if (replicatesSmall)
    text += ", small tensors whole";
  if (modelRanks > 1)
    text += llvm::formatv(", the model split in {0}", modelRanks);
  if (splitsSequence)
    text += ", the sequence split";
  if (microBatches > 1)
    text += llvm::formatv(", {0} micro-batches", microBatches);
  if (shardsInLoops)
    text += ", gathering in each loop";
  return text + (hasSmallBuckets ? ", small buckets" : "");
}

StateModel::StateModel(func::FuncOp step, runtime::Machine machine)
    : step(step), machine(std::move(machine)), groups(findStateGroups(step)) {}

int64_t StateModel::getBytes(const StateGroup &group, bool weightsOnly) const {
  int64_t bytes = 0;
  for (unsigned argument : group.arguments)
    if (!weightsOnly || isWeight(getRole(step.getArgument(argument))))
      bytes += getSizeBytes(step.getArgument(argument));
  return bytes;
}

int64_t StateModel::getBytes(bool weightsOnly) const {
  return llvm::sum_of(llvm::map_range(
      groups, [&](const StateGroup &group) { return getBytes(group, weightsOnly); }));
}

int64_t StateModel::getGradientBytes() const {
  int64_t bytes = 0;
  for (Value argument : step.getArguments())
    if (getRole(argument) == Role::Parameter)
      bytes += 4 * llvm::product_of(getShape(argument));
  return bytes;
}

bool StateModel::has(const StateGroup &group, StringRef attribute) const {
  return llvm::any_of(group.arguments, [&](unsigned argument) {
    return bool(step.getArgAttr(argument, attribute));
  });
}

/// Sharing its update out would save less time than gathering one more tensor takes.
bool StateModel::isSmall(const StateGroup &group) const {
  double updateSeconds = 2.0 * getBytes(group, false) / machine.memoryBytesPerSecond;
  return updateSeconds * (ranks - 1) / ranks < machine.launchSeconds;
}

int64_t StateModel::countSmall() const {
  int64_t count = llvm::count_if(groups, [&](const StateGroup &group) { return isSmall(group); });
  return count < std::ssize(groups) ? count : 0;
}

int64_t StateModel::getResidentBytes(const Candidate &candidate) const {
  bool isWhole = candidate.strategy == Strategy::Ddp;
  bool hasWholeWeights = isWhole || candidate.strategy == Strategy::Zero1;
  int64_t wholeBytes = 0;
  for (const StateGroup &group : groups)
    if (hasWholeWeights && !has(group, spmd::placementAttrName) && !has(group, strategyAttrName))
      wholeBytes += getBytes(group, /*weightsOnly=*/!isWhole);
  return wholeBytes / (modelRanks * candidate.modelRanks) + (getBytes(false) - wholeBytes) / ranks;
}

bool StateModel::dividesEvenly() const {
  return llvm::all_of(step.getArguments(), [&](Value argument) {
    return !isWeight(getRole(argument)) || getShape(argument).empty() ||
           llvm::any_of(getShape(argument), [&](int64_t size) { return size % ranks == 0; });
  });
}

void StateModel::record(func::FuncOp target, const Candidate &candidate, bool isAuto) const {
  Builder builder(target);
  if (candidate.shardsInLoops)
    target->setAttr(shardInLoopsAttrName, builder.getUnitAttr());
  if (!isAuto)
    return;
  target->setAttr(recomputeAttrName, builder.getUnitAttr());
  if (candidate.microBatches > 1)
    target->setAttr(microBatchesAttrName, builder.getI64IntegerAttr(candidate.microBatches));
  if (candidate.hasSmallBuckets)
    target->setAttr(bucketBytesAttrName, builder.getI64IntegerAttr(1));
  if (candidate.splitsSequence)
    target->setAttr(splitSequenceAttrName, builder.getUnitAttr());
  if (int64_t size = candidate.modelRanks; size > 1)
    target->getParentOp()->setAttr(
        spmd::meshAttrName,
        parseMesh(target.getLoc(), llvm::formatv("data={0},model={1}", ranks / size, size).str()));

  SmallVector<DictionaryAttr> dictionaries;
  target.getAllArgAttrs(dictionaries);
  for (const StateGroup &group : groups) {
    bool staysWhole = candidate.replicatesSmall && isSmall(group);
    StringRef reason = staysWhole                            ? "too small for sharding to save time"
                       : candidate.strategy == Strategy::Ddp ? "keeping all state whole is fastest"
                                                             : "";
    for (unsigned argument :
         has(group, strategyAttrName) ? ArrayRef<unsigned>() : ArrayRef(group.arguments)) {
      NamedAttrList attributes(dictionaries[argument]);
      attributes.set(strategyAttrName, builder.getStringAttr(getStrategyName(
                                           staysWhole ? Strategy::Ddp : candidate.strategy)));
      if (!reason.empty() && !attributes.get(spmd::placementAttrName) &&
          modelRanks * candidate.modelRanks == 1)
        attributes.set(reasonAttrName, builder.getStringAttr(reason));
      dictionaries[argument] = attributes.getDictionary(target.getContext());
    }
  }
  target.setAllArgAttrs(dictionaries);
}

} // namespace shoal
