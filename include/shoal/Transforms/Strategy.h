#ifndef SHOAL_TRANSFORMS_STRATEGY_H
#define SHOAL_TRANSFORMS_STRATEGY_H

#include "shoal/Dialect/Spmd/SpmdOps.h"

#include <optional>

namespace shoal {

enum class Strategy : uint8_t { Default, Ddp, Zero1, Zero2, Fsdp, Hsdp, Auto };

/// Ignores case.
std::optional<Strategy> parseStrategy(llvm::StringRef name);
llvm::StringRef getStrategyName(Strategy strategy);
/// "default, ddp, ...", for messages.
std::string listStrategies();

/// Reads "2x4" or "data=4,model=2". Null after an error.
spmd::MeshAttr parseMesh(mlir::Location location, llvm::StringRef text);

} // namespace shoal

#endif // SHOAL_TRANSFORMS_STRATEGY_H
