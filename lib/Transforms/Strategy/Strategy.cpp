#include "shoal/Transforms/Strategy.h"

#include "llvm/ADT/StringExtras.h"

namespace shoal {

static constexpr llvm::StringLiteral names[] = {"default", "ddp",  "zero1", "zero2",
                                                "fsdp",    "hsdp", "auto"};

std::optional<Strategy> parseStrategy(llvm::StringRef name) {
  for (auto [index, known] : llvm::enumerate(names))
    if (name.equals_insensitive(known))
      return static_cast<Strategy>(index);
  return std::nullopt;
}

llvm::StringRef getStrategyName(Strategy strategy) { return names[static_cast<size_t>(strategy)]; }

std::string listStrategies() { return llvm::join(llvm::ArrayRef(names), ", "); }

} // namespace shoal
