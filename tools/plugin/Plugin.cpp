// Shoal's dialects and passes for a stock mlir-opt.
#include "shoal/Pipelines/Registration.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

/// Users may load the file as both kinds of plugin, and a pipeline can be registered only once.
static void registerPassesOnce() {
  static std::once_flag once;
  std::call_once(once, shoal::registerPasses);
}

extern "C" LLVM_ATTRIBUTE_WEAK mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Shoal", "1", [](mlir::DialectRegistry *registry) {
            shoal::registerDialects(*registry);
            registerPassesOnce();
          }};
}

extern "C" LLVM_ATTRIBUTE_WEAK mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Shoal", "1", registerPassesOnce};
}
