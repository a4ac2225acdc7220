#ifndef SHOAL_TRANSFORMS_STRATEGY_H
#define SHOAL_TRANSFORMS_STRATEGY_H

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace shoal {

enum class Strategy : uint8_t { Default, Ddp, Zero1, Zero2, Fsdp, Hsdp, Auto };

/// Ignores case.
std::optional<Strategy> parseStrategy(llvm::StringRef name);
llvm::StringRef getStrategyName(Strategy strategy);
/// "default, ddp, ...", for messages.
std::string listStrategies();

} // namespace shoal

#endif // SHOAL_TRANSFORMS_STRATEGY_H
