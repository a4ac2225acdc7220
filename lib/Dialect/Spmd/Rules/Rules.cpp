#include "Rules.h"

#include <numeric>

using namespace mlir;

namespace shoal::spmd {

void addRunFactor(ShardingRule &rule, int64_t dim, ArrayRef<int64_t> offsets) {
  SmallVector<std::pair<unsigned, Shard>> parts;
  int64_t run = 0;
  for (unsigned slot : llvm::seq(rule.getNumSlots())) {
    auto type = dyn_cast<RankedTensorType>(rule.getValue(slot).getType());
    if (!type || type.getRank() == 0)
      continue;
    if (type.getDimSize(dim) == 0)
      return;
    parts.push_back({slot, Shard{dim, /*outer=*/type.getDimSize(dim)}});
    run = std::gcd(run, type.getDimSize(dim));
  }
  for (int64_t offset : offsets)
    run = std::gcd(run, offset);
  for (auto &part : parts)
    part.second.outer /= run;
  bool isWhole = llvm::all_of(parts, [](const auto &part) { return part.second.outer == 1; });
  if (run > 1 || isWhole)
    rule.addPartialFactor(parts);
}

void registerShardingRules(DialectRegistry &registry) {
  registerLinalgRules(registry);
  registerTensorRules(registry);
  registerPrimRules(registry);
}

} // namespace shoal::spmd
