#include "../PassSupport.h"
#include "BoundaryPlacer.h"
#include "shoal/runtime/Spelling.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;
using shoal::spmd::MeshAttr;

namespace shoal {
#define GEN_PASS_DEF_SELECTSTRATEGYPASS
#include "shoal/Transforms/Passes.h.inc"

namespace {

bool hasPartitionedStep(ModuleOp module) {
  return llvm::any_of(module.getOps<func::FuncOp>(), isPartitioned);
}

struct SelectStrategyPass : impl::SelectStrategyPassBase<SelectStrategyPass> {
  using Base::Base;

  /// The module's own mesh, if it has one and the options agree with it; null after an error.
  MeshAttr chooseMesh(ModuleOp module) {
    Location location = module.getLoc();
    int64_t count = 0;
    if (!ranks.empty() && (StringRef(ranks).getAsInteger(10, count) || count < 1)) {
      emitError(location) << "ranks is '" << ranks.getValue()
                          << "', but must be a whole number of 1 or more";
      return {};
    }
    MeshAttr stated = spmd::getMesh(module);
    MeshAttr given = stated && mesh.empty() ? stated
                                            : parseMesh(location, !mesh.empty() ? mesh.getValue()
                                                                  : count > 0   ? ranks.getValue()
                                                                                : "1");
    if (!given)
      return {};
    if (stated && stated.getSizes() != given.getSizes()) {
      emitError(location) << "the file has the mesh " << stated << ", not " << mesh.getValue()
                          << "; leave the option out";
      return {};
    }
    MeshAttr chosen = stated ? stated : given;
    if (count > 0 && chosen.getNumRanks() != count) {
      emitError(location) << (stated ? "the file is for " : "the mesh has ") << chosen.getNumRanks()
                          << " ranks, not " << count << "; leave the rank count out";
      return {};
    }
    return chosen;
  }

  FailureOr<Strategy> chooseStrategy(ModuleOp module) {
    auto stated = module->getAttrOfType<StringAttr>(strategyAttrName);
    StringRef name = !strategy.empty() ? StringRef(strategy) : stated ? stated.strref() : "default";
    std::optional<Strategy> chosen = parseStrategy(name);
    if (!chosen) {
      std::string list = listStrategies();
      std::vector<std::string> names;
      for (StringRef each : llvm::split(list, ", "))
        names.push_back(each.str());
      return emitError(module.getLoc())
             << "unknown strategy '" << name << "'" << runtime::suggestion(name.str(), names)
             << "; the strategies are " << list;
    }
    if (stated && hasPartitionedStep(module) && !name.equals_insensitive(stated))
      return emitError(module.getLoc()) << "the file is already partitioned with strategy "
                                        << stated << ", not '" << name << "'; leave the option out";
    return *chosen;
  }

  LogicalResult run(ModuleOp module) {
    FailureOr<Strategy> chosen = chooseStrategy(module);
    MeshAttr chosenMesh = succeeded(chosen) ? chooseMesh(module) : MeshAttr();
    if (!chosenMesh)
      return failure();
    module->setAttr(spmd::meshAttrName, chosenMesh);
    module->setAttr(strategyAttrName, StringAttr::get(&getContext(), getStrategyName(*chosen)));
    for (auto step : module.getOps<func::FuncOp>()) {
      // Only now can the user's pins be checked against a mesh.
      auto place = [&] {
        return success(
            succeeded(verify(step, /*verifyRecursively=*/false)) &&
            succeeded(placeBoundary(step, chosenMesh, {*chosen, secondaryShards, shardsRows})));
      };
      if (failed(transformStep(step, place)))
        return failure();
    }
    return success();
  }

  void runOnOperation() override {
    if (failed(run(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace shoal
