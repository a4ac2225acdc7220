#include "shoal/Transforms/Strategy.h"

#include "shoal/runtime/Units.h"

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

spmd::MeshAttr parseMesh(mlir::Location location, llvm::StringRef text) {
  runtime::Result<std::vector<runtime::MeshAxis>> axes = runtime::parseMesh(text.str());
  if (!axes.ok()) {
    emitError(location) << "mesh: " << axes.status().message();
    return {};
  }
  llvm::SmallVector<mlir::StringAttr> axisNames;
  llvm::SmallVector<int64_t> sizes;
  for (const runtime::MeshAxis &axis : *axes) {
    axisNames.push_back(mlir::StringAttr::get(location.getContext(), axis.name));
    sizes.push_back(axis.size);
  }
  return spmd::MeshAttr::get(location.getContext(), axisNames, sizes, 0);
}

} // namespace shoal
