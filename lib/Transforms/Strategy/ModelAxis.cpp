#include "ModelAxis.h"

#include "shoal/Analysis/Carries.h"
#include "shoal/Analysis/ModelClasses.h"

using namespace mlir;
using shoal::spmd::Placement, shoal::spmd::Shard;

namespace shoal {

static SmallVector<std::pair<unsigned, Shard>> listWeights(const DimensionClass &dimensions) {
  SmallVector<std::pair<unsigned, Shard>> weights;
  for (auto [value, shard] : dimensions.members)
    if (!findDescription(value).first && isWeight(getRole(value)))
      weights.push_back({cast<BlockArgument>(value).getArgNumber(), shard});
  return weights;
}

static bool dealsAlike(Placement pin, Shard shard, Value weight, int64_t ranks) {
  auto getPieceLength = [&](Shard each) {
    return llvm::divideCeilSigned(each.getSize(getShape(weight)), ranks) * each.inner;
  };
  return pin.isShard() && pin.getShard().dim == shard.dim && pin.getShard().outer == shard.outer &&
         getPieceLength(pin.getShard()) == getPieceLength(shard);
}

void splitModel(func::FuncOp step, int64_t ranks, bool choosesFreely,
                MutableArrayRef<Placement> placements) {
  RuleCache rules;
  std::vector<DimensionClass> classes = listModelClasses(step, rules);
  auto isPinned = [&](const DimensionClass &dimensions) {
    return llvm::any_of(listWeights(dimensions),
                        [&](auto weight) { return placements[weight.first].isShard(); });
  };
  auto unpinned = std::stable_partition(classes.begin(), classes.end(), isPinned);
  // Of two classes that a pin could mean, the one in whole heads reaches further.
  std::stable_sort(classes.begin(), unpinned,
                   [](const auto &a, const auto &b) { return a.flops > b.flops; });
  if (!choosesFreely)
    classes.erase(unpinned, classes.end());

  DenseSet<Operation *> divided;
  llvm::BitVector isSplit(placements.size());
  for (const DimensionClass &dimensions : classes) {
    SmallVector<std::pair<unsigned, Shard>> weights = listWeights(dimensions);
    llvm::SmallDenseSet<unsigned> seen;
    auto allows = [&](std::pair<unsigned, Shard> weight) {
      auto [argument, shard] = weight;
      return seen.insert(argument).second && !isSplit[argument] &&
             (placements[argument].isOpen() ||
              dealsAlike(placements[argument], shard, step.getArgument(argument), ranks));
    };
    auto isTaken = [&](Operation *op) { return rules[op].flops > 0 && divided.contains(op); };
    if (!llvm::all_of(weights, allows) || llvm::any_of(dimensions.ops, isTaken))
      continue;
    divided.insert_range(dimensions.ops);
    for (auto [argument, shard] : weights) {
      isSplit.set(argument);
      placements[argument] = Placement::shard(shard);
    }
  }
}

} // namespace shoal
