#include "../PassSupport.h"
#include "Division.h"
#include "Redistribution.h"

using namespace mlir;
using namespace shoal::spmd;

namespace shoal {
#define GEN_PASS_DEF_PARTITIONPASS
#include "shoal/Transforms/Passes.h.inc"

namespace {

void maskOperand(TensorBuilder &builder, MeshAttr mesh, Operation *op, const Division::Mask &mask) {
  Value operand = op->getOperand(mask.operand);
  Type type = getElementTypeOrSelf(operand);
  TypedAttr identity = suitsElementType(mask.reduction, type) ? getIdentity(mask.reduction, type)
                                                              : builder.getZeroAttr(type);
  op->setOperand(mask.operand, maskPadding(builder, mesh, operand, mask.splits, identity));
}

/// Gives an op its local types. Its operands have theirs already, but for shapeless ones.
void localize(const Division &division, MeshAttr mesh) {
  Operation *op = division.op;
  TensorBuilder builder(op->getLoc(), op);
  auto getLocal = [&](unsigned slot) {
    return getLocalType(division.slots[slot].first, division.slots[slot].second, mesh);
  };
  for (OpOperand &operand : op->getOpOperands())
    if (isShapeless(operand.get()))
      operand.set(builder.remake(operand.get(), getLocal(operand.getOperandNumber())));
  if (isa<RedistributeOp, PinOp>(op)) {
    auto redistribute = dyn_cast<RedistributeOp>(op);
    op->getResult(0).replaceAllUsesWith(
        redistribute ? buildRedistribution(builder, mesh, redistribute) : op->getOperand(0));
    return op->erase();
  }

  for (StringRef name : {placementsAttrName, batchAttrName, batchReductionAttrName, roleAttrName})
    op->removeDiscardableAttr(name);
  if (llvm::all_of(division.slots, [](auto slot) { return slot.second.isReplicated(); }))
    return;
  for (const Division::Mask &mask : division.masks)
    maskOperand(builder, mesh, op, mask);
  for (auto [index, described] : llvm::enumerate(getDescribedValues(op))) {
    std::optional<Carry> carry = Carry::of(described);
    for (Value value : carry ? carry->getValues() : SmallVector<Value, 2>{described})
      if (isTensor(value))
        value.setType(getLocal(op->getNumOperands() + index));
  }
  if (auto sharded = dyn_cast<ShardingOpInterface>(op))
    sharded.localize(builder, llvm::map_to_vector(division.slots, [&](auto slot) {
                       auto type = dyn_cast<RankedTensorType>(slot.first);
                       if (!type)
                         return SplitTensor();
                       return SplitTensor{type.getShape(),
                                          getSplitDims(type.getShape(), slot.second, mesh)};
                     }));
}

/// Records each whole type, and returns the local ones.
SmallVector<Type> localizeBoundary(BoundaryAttributes attributes, TypeRange types, MeshAttr mesh) {
  SmallVector<Type> localTypes;
  for (auto [index, type] : llvm::enumerate(types)) {
    attributes[index].set(globalTypeAttrName, TypeAttr::get(type));
    attributes[index].erase(updateAttrName);
    localTypes.push_back(
        getLocalType(type, cast<LayoutAttr>(attributes[index].get(placementAttrName)), mesh));
  }
  attributes.apply();
  return localTypes;
}

LogicalResult verifyReady(func::FuncOp step) {
  if (!getMesh(step))
    return emitError(step.getLoc()) << "the module has no mesh; run shoal-select-strategy first";
  for (Type type : llvm::concat<const Type>(step.getArgumentTypes(), step.getResultTypes()))
    if (!isa<RankedTensorType>(type))
      return emitError(step.getLoc()) << "a step takes and returns only tensors, not " << type
                                      << "; run shoal-normalize first";
  for (BlockArgument argument : step.getArguments())
    if (LayoutAttr layout = getStatedLayout(argument); !layout || layout.hasOpen())
      return emitError(argument.getLoc()) << describeArgument(step, argument.getArgNumber())
                                          << " has no layout; run shoal-select-strategy first";
  return success();
}

LogicalResult partition(func::FuncOp step) {
  if (failed(verifyReady(step)))
    return failure();
  MeshAttr mesh = getMesh(step);
  std::vector<Division> divisions;
  for (Operation *op : listOps(step.front())) {
    FailureOr<Division> division = readDivision(op, mesh);
    if (failed(division))
      return failure();
    divisions.push_back(std::move(*division));
  }

  step.setFunctionType(FunctionType::get(
      step.getContext(),
      localizeBoundary(BoundaryAttributes::ofArguments(step), step.getArgumentTypes(), mesh),
      localizeBoundary(BoundaryAttributes::ofResults(step), step.getResultTypes(), mesh)));
  for (auto [argument, type] : llvm::zip(step.getArguments(), step.getArgumentTypes()))
    argument.setType(type);
  for (const Division &division : divisions)
    localize(division, mesh);
  for (Operation *op : listOps(step.front()))
    if (op->use_empty() && op->getNumResults() == 1 && isShapeless(op->getResult(0)))
      op->erase();
  step->removeAttr(dataAxesAttrName);
  step->setAttr(partitionedAttrName, UnitAttr::get(step.getContext()));
  return success();
}

struct PartitionPass : impl::PartitionPassBase<PartitionPass> {
  void runOnOperation() override {
    if (failed(transformStep(getOperation(), [&] { return partition(getOperation()); })))
      signalPassFailure();
  }
};

} // namespace
} // namespace shoal
