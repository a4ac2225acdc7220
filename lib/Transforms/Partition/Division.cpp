#include "Division.h"

#include "shoal/Analysis/Carries.h"

using namespace mlir;
using namespace shoal::spmd;

namespace shoal {
namespace {

/// Null if the IR does not say.
LayoutAttr findLayout(Value value, MeshAttr mesh) {
  if (!isTensor(value) || isShapeless(value))
    return LayoutAttr::getReplicated(mesh);
  auto [op, index] = findDescription(value);
  if (!op || isa<RedistributeOp>(op))
    return getStatedLayout(value);
  auto layouts = op->getAttrOfType<ArrayAttr>(placementsAttrName);
  return layouts && index < layouts.size() ? cast<LayoutAttr>(layouts[index]) : LayoutAttr();
}

InFlightDiagnostic emitMisfit(Operation *op) {
  return std::move(emitError(op->getLoc()) << "'" << op->getName() << "' ");
}

/// The layout in which an op that has no rule of its own needs an operand.
LayoutAttr getNeededLayout(OpOperand &use, MeshAttr mesh) {
  Operation *op = use.getOwner();
  if (!isTensor(use.get()))
    return LayoutAttr::getReplicated(mesh);
  if (auto redistribute = dyn_cast<RedistributeOp>(op))
    return redistribute.getFrom();
  if (std::optional<Carry> carry = Carry::of(use))
    return findLayout(carry->getValues().front(), mesh);
  if (isa<func::ReturnOp>(op))
    return cast<func::FuncOp>(op->getParentOp())
        .getResultAttrOfType<LayoutAttr>(use.getOperandNumber(), placementAttrName);
  return LayoutAttr::getReplicated(mesh);
}

/// Checks that a value can serve in a layout. A shapeless one is made anew in any shape.
bool canServe(Value value, Placement has, Placement needed) {
  return has == needed || (isShapeless(value) && needed.isShard());
}

class DivisionReader {
public:
  DivisionReader(Operation *op, MeshAttr mesh) : op(op), mesh(mesh) { division.op = op; }

  FailureOr<Division> run() {
    values.assign(op->operand_begin(), op->operand_end());
    llvm::append_range(values, getDescribedValues(op));
    for (Value value : values) {
      LayoutAttr layout = findLayout(value, mesh);
      if (!layout || layout.hasOpen())
        return emitMisfit(op) << "has a value with no layout; run shoal-propagate-placements first";
      division.slots.push_back({value.getType(), layout});
    }
    for (OpOperand *use : getCapturedTensors(op))
      if (LayoutAttr layout = findLayout(use->get(), mesh); !layout || !layout.isReplicated())
        return emitMisfit(op) << "reads a tensor from inside its body, which must be replicated";
    bool handsOn =
        hasCarries(op) || op->hasTrait<OpTrait::IsTerminator>() || isa<RedistributeOp>(op);
    if (failed(handsOn ? readOperands() : readRule()))
      return failure();
    return std::move(division);
  }

private:
  LogicalResult readOperands() {
    for (OpOperand &use : op->getOpOperands()) {
      LayoutAttr &layout = division.slots[use.getOperandNumber()].second;
      LayoutAttr needed = getNeededLayout(use, mesh);
      if (!needed || needed.hasOpen())
        return emitMisfit(op) << "gives a value to a place with no layout; run "
                                 "shoal-propagate-placements first";
      for (unsigned axis : llvm::seq(mesh.getNumAxes()))
        if (!canServe(use.get(), layout[axis], needed[axis]))
          return emitMisfit(op) << "needs operand " << use.getOperandNumber() << " in " << needed
                                << ", not " << layout << "; insert a 'spmd.redistribute'";
      layout = needed;
    }
    return success();
  }

  bool matches(unsigned axis, ArrayRef<Placement> placements) const {
    return llvm::all_of(llvm::enumerate(placements), [&](auto slot) {
      return canServe(values[slot.index()], division.slots[slot.index()].second[axis],
                      slot.value());
    });
  }

  /// The rule's placements that the layouts show along an axis, or none.
  SmallVector<Placement> recognize(const ShardingRule &rule, unsigned axis) const {
    SmallVector<SmallVector<Placement>> candidates = {SmallVector<Placement>(values.size())};
    for (auto [index, slot] : llvm::enumerate(division.slots))
      if (slot.second[axis].isShard())
        if (std::optional<Split> split =
                rule.findSplit(index, slot.second[axis].getShard(), /*throughLookups=*/true))
          candidates.push_back(rule.getPlacements(*split));
    for (const ShardingRule::Operands &operands : rule.linearIn)
      candidates.push_back(rule.getPartialPlacements(operands));
    const auto *found = llvm::find_if(candidates, [&](const auto &c) { return matches(axis, c); });
    return found == candidates.end() ? SmallVector<Placement>() : *found;
  }

  LogicalResult readRule() {
    if (llvm::all_of(division.slots, [](auto slot) { return slot.second.isReplicated(); }))
      return success();
    ShardingRule rule = ShardingRule::of(op);
    SmallVector<SmallVector<Placement, 2>> slots(values.size());
    for (unsigned axis : llvm::seq(mesh.getNumAxes())) {
      SmallVector<Placement> placements = recognize(rule, axis);
      if (placements.empty())
        return emitMisfit(op) << "cannot run with these placements along axis "
                              << mesh.getNames()[axis] << "; insert a 'spmd.redistribute'";
      for (auto [slot, placement] : llvm::zip(slots, placements))
        slot.push_back(placement);
    }
    for (auto [slot, placements] : llvm::zip(division.slots, slots))
      slot.second = LayoutAttr::get(op->getContext(), placements);
    if (!rule.masksPadding)
      findMasks(rule);
    return success();
  }

  void findMasks(const ShardingRule &rule) {
    for (unsigned operand : llvm::seq(op->getNumOperands())) {
      ArrayRef<int64_t> shape = getShape(values[operand]);
      SplitTensor tensor{shape, getSplitDims(shape, division.slots[operand].second, mesh)};
      for (const SplitDim &split : tensor.splits) {
        Split factor = *rule.findSplit(operand, split.shard, /*throughLookups=*/true);
        if (split.isPadded() && rule.reduces(factor))
          division.masks.push_back({operand, tensor.getSplits(split.shard.dim),
                                    *rule.getFactors()[factor.factor].reduction});
      }
    }
  }

  Operation *op;
  MeshAttr mesh;
  SmallVector<Value> values;
  Division division;
};

} // namespace

FailureOr<Division> readDivision(Operation *op, MeshAttr mesh) {
  return DivisionReader(op, mesh).run();
}

} // namespace shoal
