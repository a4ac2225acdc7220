#include "../PassSupport.h"
#include "ChunkLoops.h"
#include "shoal/Dialect/Prim/TensorBuilder.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace shoal::spmd;

namespace shoal {
#define GEN_PASS_DEF_SERIALIZECHUNKSPASS
#include "shoal/Transforms/Passes.h.inc"

namespace {

/// Where the chunks meet within a loop or branch, they all take each iteration together. The op
/// then carries a stack with an entry for each, and its blocks loop over the chunks.
class Stacker {
public:
  Stacker(MeshAttr mesh, Values &varying)
      : axes(getAxisNames(mesh, *mesh.getChunkAxis())), chunks(mesh.getSizes().back()),
        varying(varying) {}

  void run(Operation *op) {
    DenseMap<Value, Value> stacks;
    for (Region &region : op->getRegions()) {
      SetVector<Value> captured;
      getUsedValuesDefinedAbove(region, captured);
      for (Value value :
           llvm::make_filter_range(captured, [&](Value v) { return varying.contains(v); })) {
        TensorBuilder inside(value.getLoc(), &region.front(), region.front().begin());
        Value &stack = stacks[value];
        if (isTensor(value) && !stack)
          stack = collect(value, op);
        Value own = isTensor(value) ? deal(inside, stack)
                                    : inside.clone(*value.getDefiningOp())->getResult(0);
        varying.insert(own);
        replaceAllUsesInRegionWith(value, own, region);
      }
    }
    for (Carry carry : getCarries(op))
      if (varying.contains(carry.getValues().front()))
        stackCarry(carry);
  }

private:
  RankedTensorType getStackType(Value entry, int64_t length) const {
    return RankedTensorType::Builder(cast<RankedTensorType>(entry.getType())).insertDim(length, 0);
  }

  Value collect(Value value, Operation *before) {
    TensorBuilder builder(value.getLoc(), before);
    Value entry = prim::ReshapeOp::create(builder, getStackType(value, 1), value);
    if (varying.contains(value))
      varying.insert(entry);
    return AllGatherOp::create(builder, getStackType(value, chunks), entry, axes,
                               ArrayRef<int64_t>{0})
        .getResult(0);
  }

  Value deal(TensorBuilder &builder, Value stack) {
    SmallVector<int64_t> shape(getShape(stack));
    shape[0] = 1;
    RankedTensorType type = cast<RankedTensorType>(stack.getType()).clone(shape);
    Value entry = LocalSliceOp::create(builder, type, stack, axes, 0);
    Value value = builder.reshape(entry, type.getShape().drop_front());
    varying.insert_range(ValueRange{entry, value});
    return value;
  }

  void stackCarry(Carry carry) {
    for (OpOperand *source : carry.getSources())
      source->set(collect(source->get(), source->getOwner()));
    for (Value value : carry.getValues()) {
      SmallVector<OpOperand *> uses(llvm::make_pointer_range(value.getUses()));
      value.setType(getStackType(value, chunks));
      varying.erase(value);
      TensorBuilder builder(value.getLoc(), value.getContext());
      builder.setInsertionPointAfterValue(value);
      Value own = deal(builder, value);
      for (OpOperand *use : uses)
        use->set(own);
    }
  }

  ArrayAttr axes;
  int64_t chunks;
  Values &varying;
};

void serialize(Block &block, Values &varying, MeshAttr mesh, bool gathersInLoops) {
  auto holders = llvm::filter_to_vector(llvm::make_pointer_range(block), holdsMeeting);
  for (Operation *op : holders)
    Stacker(mesh, varying).run(op);
  buildChunkLoops(block, findPhases(block, varying, gathersInLoops), varying, mesh);
  for (Operation *op : holders)
    for (Region &region : op->getRegions())
      serialize(region.front(), varying, mesh, gathersInLoops);
}

/// A single chunk needs no loop, which leaves collectives where they overlap the most.
void dropChunkOps(func::FuncOp step) {
  for (Operation *op : listOps(step.front())) {
    if (!entersChunks(op) && !leavesChunks(op))
      continue;
    TensorBuilder builder(op->getLoc(), op);
    Value result = op->getResult(0), plain;
    if (auto index = dyn_cast<RankIndexOp>(op); !index)
      plain = builder.reshape(op->getOperand(0), getShape(result));
    else if (index.getAxes().size() == 1)
      plain = arith::ConstantIndexOp::create(builder, 0);
    else
      plain = RankIndexOp::create(builder,
                                  builder.getArrayAttr(index.getAxes().getValue().drop_back()));
    result.replaceAllUsesWith(plain);
    op->erase();
  }
}

void shortenLayouts(BoundaryAttributes attributes, unsigned count) {
  for (unsigned index : llvm::seq(count)) {
    auto layout = cast<LayoutAttr>(attributes[index].get(placementAttrName));
    attributes[index].set(placementAttrName,
                          LayoutAttr::get(layout.getContext(), layout.getPlacements().drop_back()));
  }
  attributes.apply();
}

struct SerializeChunksPass : impl::SerializeChunksPassBase<SerializeChunksPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    MeshAttr mesh = getMesh(module);
    if (!mesh || !mesh.getChunkAxis())
      return;
    for (auto step : module.getOps<func::FuncOp>()) {
      if (!isPartitioned(step)) {
        emitError(step.getLoc(), "the step is not partitioned; run shoal-partition first");
        return signalPassFailure();
      }
      int64_t chunks = mesh.getSizes().back();
      if (chunks == 1) {
        dropChunkOps(step);
      } else {
        Values varying = findVarying(step);
        serialize(step.front(), varying, mesh, step->hasAttr(shardInLoopsAttrName));
      }
      shortenLayouts(BoundaryAttributes::ofArguments(step), step.getNumArguments());
      shortenLayouts(BoundaryAttributes::ofResults(step), step.getNumResults());
      step->setAttr(microBatchesAttrName, Builder(step).getI64IntegerAttr(chunks));
    }
    module->setAttr(meshAttrName, MeshAttr::get(&getContext(), mesh.getNames().drop_back(),
                                                mesh.getSizes().drop_back(), 0));
  }
};

} // namespace
} // namespace shoal
