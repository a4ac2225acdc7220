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

FailureOr<SmallVector<int64_t>> parseSizes(Location location, StringRef option, StringRef text,
                                           StringRef form) {
  SmallVector<int64_t> sizes;
  if (text.empty())
    return sizes;
  std::string lowerCase = text.lower();
  for (StringRef part : llvm::split(lowerCase, 'x'))
    if (part.getAsInteger(10, sizes.emplace_back()) || sizes.back() < 1 ||
        (option == "ranks" && sizes.size() > 1))
      return emitError(location) << option << " is '" << text << "', but must be " << form;
  return sizes;
}

MeshAttr makeMesh(Location location, ArrayRef<int64_t> sizes) {
  Builder builder(location.getContext());
  SmallVector<StringAttr> names;
  for (size_t axis : llvm::seq(sizes.size()))
    names.push_back(sizes.size() == 1   ? builder.getStringAttr("data")
                    : sizes.size() == 2 ? builder.getStringAttr(axis == 0 ? "outer" : "inner")
                                        : builder.getStringAttr("axis" + Twine(axis)));
  return MeshAttr::getChecked([&] { return emitError(location); }, builder.getContext(),
                              ArrayRef(names), sizes);
}

bool hasPartitionedStep(ModuleOp module) {
  return llvm::any_of(module.getOps<func::FuncOp>(), isPartitioned);
}

struct SelectStrategyPass : impl::SelectStrategyPassBase<SelectStrategyPass> {
  using Base::Base;

  /// The module's own mesh, if it has one and the options agree with it; null after an error.
  MeshAttr chooseMesh(ModuleOp module) {
    Location location = module.getLoc();
    auto count = parseSizes(location, "ranks", ranks, "a whole number of 1 or more");
    auto shape = parseSizes(location, "mesh", mesh, "sizes of 1 or more, such as 2x4");
    if (failed(count) || failed(shape))
      return {};
    MeshAttr chosen = spmd::getMesh(module);
    if (chosen && !shape->empty() && chosen.getSizes() != ArrayRef(*shape)) {
      emitError(location) << "the file has the mesh " << chosen << ", not " << mesh.getValue()
                          << "; leave the option out";
      return {};
    }
    if (!chosen)
      chosen = makeMesh(location, !shape->empty()   ? *shape
                                  : !count->empty() ? *count
                                                    : SmallVector<int64_t>{1});
    if (chosen && !count->empty() && chosen.getNumRanks() != count->front()) {
      emitError(location) << (spmd::getMesh(module) ? "the file is for " : "the mesh has ")
                          << chosen.getNumRanks() << " ranks, not " << count->front()
                          << "; leave the rank count out";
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
        return success(succeeded(verify(step, /*verifyRecursively=*/false)) &&
                       succeeded(placeBoundary(step, chosenMesh, *chosen, secondaryShards)));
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
