#include "../PassSupport.h"
#include "RowSums.h"

using namespace mlir;
using shoal::spmd::LayoutAttr, shoal::spmd::MeshAttr, shoal::spmd::Placement;

namespace shoal {
#define GEN_PASS_DEF_CUTCHUNKSPASS
#include "shoal/Transforms/Passes.h.inc"

namespace {

/// A rank's share of the shards. Up to an eighth more are worth it if they make longer subtrees, of
/// which it has to keep and send fewer.
int64_t countChunks(int64_t shards, int64_t ranks) {
  int64_t least = llvm::divideCeilSigned(shards, ranks), chunks = least;
  for (int64_t run = 2; std::cmp_less_equal(llvm::alignTo(least, run), least + least / 8); run *= 2)
    chunks = llvm::alignTo(least, run);
  return chunks;
}

LayoutAttr extend(Attribute layout, Placement placement) {
  SmallVector<Placement> placements(cast<LayoutAttr>(layout).getPlacements());
  placements.push_back(placement);
  return LayoutAttr::get(layout.getContext(), placements);
}

/// Arguments and results belong to a rank, and not to one of its chunks.
void extendLayouts(func::FuncOp step, MeshAttr ranks) {
  auto arguments = BoundaryAttributes::ofArguments(step);
  for (unsigned index : llvm::seq(step.getNumArguments()))
    for (StringRef name : {spmd::placementAttrName, updateAttrName})
      if (Attribute layout = arguments[index].get(name))
        arguments[index].set(name, extend(layout, Placement::replicate()));
  arguments.apply();
  auto results = BoundaryAttributes::ofResults(step);
  auto open =
      LayoutAttr::get(step.getContext(), SmallVector(ranks.getNumAxes(), Placement::open()));
  for (unsigned index : llvm::seq(step.getNumResults())) {
    Attribute layout = results[index].get(spmd::placementAttrName);
    results[index].set(spmd::placementAttrName,
                       extend(layout ? layout : open, Placement::replicate()));
  }
  results.apply();
  step.walk([](spmd::PinOp pin) { pin.setLayoutAttr(extend(pin.getLayout(), Placement::open())); });
}

/// A pin would move a sum by a route that depends on the mesh. Shoal's own pins have a role.
void dropUsersPins(func::FuncOp step) {
  step.walk([](spmd::PinOp pin) {
    if (pin->hasAttr(roleAttrName))
      return;
    pin.replaceAllUsesWith(pin.getInput());
    pin.erase();
  });
}

struct CutChunksPass : impl::CutChunksPassBase<CutChunksPass> {
  using Base::Base;

  LogicalResult checkShards(func::FuncOp step, MeshAttr mesh, int64_t shards) {
    auto error = [&] { return emitError(step->getParentOp()->getLoc()); };
    if (mesh.getNumRanks() > shards)
      return error() << "a run that is reproducible with " << shards << " shards cannot use "
                     << mesh.getNumRanks() << " ranks; use at most " << shards
                     << ", or start a run with more shards";
    if (microBatches > 0)
      return error() << "a reproducible run has its shards as micro-batches; leave their count out";
    auto dataAxes = step->getAttrOfType<ArrayAttr>(dataAxesAttrName);
    if (dataAxes && spmd::getGroupSize(step, dataAxes) != mesh.getNumRanks())
      return error() << "a reproducible run cannot split the model, since the shapes of its "
                        "products would depend on the mesh; use data axes alone";
    return success();
  }

  LogicalResult run(func::FuncOp step, int64_t shards) {
    MeshAttr mesh = spmd::getMesh(step);
    if (!mesh)
      return emitError(step.getLoc()) << "the module has no mesh; run shoal-select-strategy first";
    if (shards > 0 && failed(checkShards(step, mesh, shards)))
      return failure();
    auto chosen = step->getAttrOfType<IntegerAttr>(microBatchesAttrName);
    int64_t chunks = shards > 0         ? countChunks(shards, mesh.getNumRanks())
                     : microBatches > 0 ? microBatches.getValue()
                     : chosen           ? chosen.getInt()
                                        : 1;
    if (mesh.getChunkAxis() || (chunks <= 1 && shards == 0))
      return success();
    SmallVector<StringAttr> names(mesh.getNames());
    SmallVector<int64_t> sizes(mesh.getSizes());
    names.push_back(StringAttr::get(&getContext(), MeshAttr::chunkAxisName));
    sizes.push_back(chunks);
    if (chunks > MeshAttr::maxRanks / mesh.getNumRanks())
      return emitError(step.getLoc())
             << "all ranks together may have at most " << MeshAttr::maxRanks << " micro-batches";
    pinRedistributions(step);
    if (shards > 0) {
      dropUsersPins(step);
      sumRowsFirst(step);
      step->getParentOp()->setAttr(spmd::reproducibleAttrName,
                                   Builder(step).getI64IntegerAttr(shards));
    }
    extendLayouts(step, mesh);
    step->getParentOp()->setAttr(spmd::meshAttrName,
                                 MeshAttr::get(&getContext(), names, sizes, shards));
    return success();
  }

  LogicalResult run(ModuleOp module) {
    int64_t shards = 0;
    if (!reproducible.empty() && (StringRef(reproducible).getAsInteger(10, shards) || shards < 0))
      return emitError(module.getLoc()) << "reproducible is '" << reproducible.getValue()
                                        << "', but must be a number of shards";
    for (auto step : module.getOps<func::FuncOp>()) {
      if (isPartitioned(step) && shards > 0 && shards != spmd::getVirtualShards(step))
        return emitError(step.getLoc()) << "the step is already partitioned, and not with "
                                        << shards << " shards; give the file that it came from";
      if (failed(transformStep(step, [&] { return run(step, shards); })))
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
