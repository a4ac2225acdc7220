// Joins the plans of all axes into layouts, and writes them into the IR.
#include "../PassSupport.h"
#include "../WidenPartialSums.h"
#include "Axis.h"
#include "Conversions.h"

using namespace mlir;
using shoal::spmd::LayoutAttr, shoal::spmd::Placement;

namespace shoal {
#define GEN_PASS_DEF_PROPAGATEPLACEMENTSPASS
#include "shoal/Transforms/Passes.h.inc"

namespace {

using Placements = SmallVector<Placement, 2>;

bool fits(const Placements &placements, Placement placement, Value value) {
  return llvm::all_of(placements, [&](Placement other) {
    return areCompatible(other, placement, getShape(value));
  });
}

class LayoutWriter {
public:
  LayoutWriter(func::FuncOp step, spmd::MeshAttr mesh, std::vector<AxisPlan> plans)
      : step(step), builder(step), plans(std::move(plans)),
        replicated(LayoutAttr::getReplicated(mesh)) {}

  void run(ArrayRef<Operation *> ops, RuleCache &rules) {
    for (BlockArgument argument : step.getArguments())
      if (LayoutAttr layout = spmd::getStatedLayout(argument))
        layouts[argument] = layout;
    for (Operation *op : ops) {
      if (hasCarries(op))
        placeCarries(op);
      else if (!op->hasTrait<OpTrait::IsTerminator>())
        placeOp(op);
    }
    placeResults();
    insertConversions(listConversions(ops), ops, rules);
  }

private:
  LayoutAttr getLayout(Value value) const { return layouts.lookup_or(value, replicated); }

  /// Fills a layout's open axes with what `propose` gives for them, or replicates where that would
  /// clash with another axis.
  LayoutAttr complete(Value value, LayoutAttr pinned, function_ref<Placement(unsigned)> propose) {
    Placements placements =
        pinned ? Placements(pinned.getPlacements()) : Placements(plans.size(), Placement::open());
    for (auto [axis, placement] : llvm::enumerate(placements))
      if (placement.isOpen())
        placement = fits(placements, propose(axis), value) ? propose(axis) : Placement::replicate();
    return builder.getAttr<LayoutAttr>(placements);
  }

  void placeCarries(Operation *op) {
    SmallVector<Attribute> made;
    auto pin = dyn_cast<spmd::PinOp>(op);
    for (Carry carry : getCarries(op)) {
      LayoutAttr layout = complete(carry.getValues().front(), pin ? pin.getLayout() : LayoutAttr(),
                                   [&](unsigned axis) { return plans[axis].ops[op][carry.index]; });
      for (OpOperand *source : carry.getSources())
        needs[source] = layout;
      for (Value value : carry.getValues())
        layouts[value] = layout;
      made.push_back(layout);
    }
    finish(op, made);
  }

  /// An axis whose plan clashes with an earlier one's leaves the op whole.
  void placeOp(Operation *op) {
    SmallVector<Placements> slots(op->getNumOperands() + op->getNumResults());
    for (AxisPlan &plan : plans) {
      ArrayRef<Placement> planned = plan.ops[op];
      bool allFit = llvm::all_of(llvm::seq<unsigned>(slots.size()), [&](unsigned slot) {
        return fits(slots[slot], planned[slot], spmd::ShardingRule(op).getValue(slot));
      });
      for (auto [placements, placement] : llvm::zip(slots, planned))
        placements.push_back(allFit ? placement : Placement::replicate());
    }
    for (OpOperand &operand : op->getOpOperands())
      needs[&operand] = builder.getAttr<LayoutAttr>(slots[operand.getOperandNumber()]);
    SmallVector<Attribute> made;
    for (auto [result, placements] :
         llvm::zip(op->getResults(), llvm::drop_begin(slots, op->getNumOperands())))
      made.push_back(layouts[result] = builder.getAttr<LayoutAttr>(placements));
    finish(op, made);
  }

  /// Records an op's layouts, and reduces the partial results that are not kept so.
  void finish(Operation *op, ArrayRef<Attribute> made) {
    if (llvm::any_of(getDescribedValues(op),
                     [](Value v) { return isTensor(v) && !isShapeless(v); }))
      op->setDiscardableAttr(spmd::placementsAttrName, builder.getArrayAttr(made));
    builder.setInsertionPointAfter(op);
    for (Value result : op->getResults()) {
      LayoutAttr layout = getLayout(result);
      if (!layout.hasPartial() || result.use_empty())
        continue;
      Placements others(layout.getPlacements());
      for (Placement &placement : others)
        if (placement.isPartial())
          placement = Placement::open();
      LayoutAttr settled =
          complete(result, builder.getAttr<LayoutAttr>(others),
                   [&](unsigned axis) { return plans[axis].values.lookup(result); });
      if (settled == layout)
        continue;
      auto reduced = spmd::RedistributeOp::create(builder, op->getLoc(), result, layout, settled);
      result.replaceAllUsesExcept(reduced, reduced);
      layouts[reduced] = settled;
    }
  }

  /// A result that nothing has placed stays as it is.
  void placeResults() {
    auto attributes = BoundaryAttributes::ofResults(step);
    for (OpOperand &result : getReturn(step)->getOpOperands()) {
      if (!isTensor(result.get()))
        continue;
      NamedAttrList &list = attributes[result.getOperandNumber()];
      LayoutAttr found = getLayout(result.get());
      needs[&result] = complete(
          result.get(), dyn_cast_or_null<LayoutAttr>(list.get(spmd::placementAttrName)),
          [&](unsigned axis) { return found[axis].isShard() ? found[axis] : Placement(); });
      list.set(spmd::placementAttrName, needs[&result]);
    }
    attributes.apply();
  }

  SmallVector<Conversion> listConversions(ArrayRef<Operation *> ops) const {
    SmallVector<Conversion> conversions;
    for (Operation *op : ops) {
      SmallVector<OpOperand *> uses = getCapturedTensors(op);
      llvm::append_range(uses, llvm::make_pointer_range(op->getOpOperands()));
      for (OpOperand *use : uses) {
        LayoutAttr from = getLayout(use->get()), to = needs.lookup_or(use, replicated);
        // The partitioner makes a shapeless value anew in whatever shape is needed.
        if (from != to && (to.hasPartial() || !isShapeless(use->get())))
          conversions.push_back({use, op, from, to});
      }
    }
    return conversions;
  }

  func::FuncOp step;
  OpBuilder builder;
  std::vector<AxisPlan> plans;
  LayoutAttr replicated;
  DenseMap<Value, LayoutAttr> layouts;
  DenseMap<OpOperand *, LayoutAttr> needs;
};

LogicalResult verifyPlaced(func::FuncOp step) {
  if (!spmd::getMesh(step))
    return emitError(step.getLoc()) << "the module has no mesh; run shoal-select-strategy first";
  for (BlockArgument argument : step.getArguments()) {
    LayoutAttr layout = spmd::getStatedLayout(argument);
    if (isTensor(argument) && (!layout || layout.hasOpen()))
      return emitError(argument.getLoc()) << describeArgument(step, argument.getArgNumber())
                                          << " has no layout; run shoal-select-strategy first";
  }
  return success();
}

std::vector<AxisPlan> planAxes(func::FuncOp step, ArrayRef<Operation *> ops, RuleCache &rules,
                               DenseSet<Value> &modelSums) {
  spmd::MeshAttr mesh = spmd::getMesh(step);
  auto dataAxes = step->getAttrOfType<ArrayAttr>(dataAxesAttrName);
  std::vector<AxisPlan> plans(mesh.getNumAxes());
  // The chunks come first, since in a reproducible step the other axes follow them.
  for (unsigned index : llvm::reverse(llvm::seq(mesh.getNumAxes()))) {
    Axis axis{step, ops, rules, index, mesh.getSizes()[index]};
    if (index == mesh.getChunkAxis()) {
      axis.kind = Axis::Kind::Chunks;
      axis.size = mesh.getVirtualShards() > 0 ? mesh.getVirtualShards() : axis.size;
    } else if (mesh.getVirtualShards() > 0) {
      axis.shards = &plans.back();
    } else if (dataAxes && !llvm::is_contained(dataAxes, mesh.getNames()[index])) {
      axis.kind = Axis::Kind::Model;
      if (axis.size > 1)
        axis.traceModel();
    }
    plans[index] = planAxis(axis);
    if (axis.kind == Axis::Kind::Model && axis.size > 1)
      modelSums.insert_range(plans[index].sums);
  }
  return plans;
}

LogicalResult propagate(func::FuncOp step) {
  if (failed(verifyPlaced(step)))
    return failure();
  pinRedistributions(step);
  if (!step->hasAttr(shardInLoopsAttrName))
    hoistWeightOps(listOps(step.front()));

  SmallVector<Operation *> ops = listOps(step.front());
  RuleCache rules;
  DenseSet<Value> modelSums;
  std::vector<AxisPlan> plans = planAxes(step, ops, rules, modelSums);
  // The gradients from queries, keys and values can then be added up before they are sent.
  if (widenPartialSums(step, modelSums)) {
    ops = listOps(step.front());
    rules = RuleCache();
    plans = planAxes(step, ops, rules, modelSums);
  }
  LayoutWriter(step, spmd::getMesh(step), std::move(plans)).run(ops, rules);
  return success();
}

struct PropagatePlacementsPass : impl::PropagatePlacementsPassBase<PropagatePlacementsPass> {
  void runOnOperation() override {
    if (failed(transformStep(getOperation(), [&] { return propagate(getOperation()); })))
      signalPassFailure();
  }
};

} // namespace
} // namespace shoal
