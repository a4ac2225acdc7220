#include "Support.h"

#include "shoal/Codegen/KernelOps.h"
#include "shoal/Dialect/Prim/PrimOps.h"
#include "shoal/Dialect/Spmd/SpmdOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace shoal::codegen {

ArrayRef<int64_t> shapeOf(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

int64_t product(ArrayRef<int64_t> sizes) {
  int64_t result = 1;
  for (int64_t size : sizes)
    result *= size;
  return result;
}

int64_t elementBytes(Type elementType) {
  return elementType.isIndex() ? 8 : (elementType.getIntOrFloatBitWidth() + 7) / 8;
}

Shape rowMajorStrides(ArrayRef<int64_t> shape) {
  Shape strides(shape.size(), 1);
  for (size_t dim = shape.size(); dim > 1; --dim)
    strides[dim - 2] = strides[dim - 1] * shape[dim - 1];
  return strides;
}

TypedAttr getSplatValue(Value value) {
  auto constant = value.getDefiningOp<arith::ConstantOp>();
  if (!constant)
    return {};
  if (auto splat = dyn_cast<SplatElementsAttr>(constant.getValue()))
    return cast<TypedAttr>(splat.getSplatValue<Attribute>());
  return isa<IntegerAttr, FloatAttr>(constant.getValue()) ? constant.getValue() : TypedAttr();
}

bool isElementwise(linalg::GenericOp op) {
  return llvm::all_of(op.getIndexingMaps().getValue().take_back(op.getNumResults()),
                      [](Attribute map) {
                        AffineMap value = cast<AffineMapAttr>(map).getValue();
                        return value.isPermutation();
                      });
}

OpOperand *getCopiedOperand(linalg::GenericOp op) {
  if (op.getNumResults() != 1)
    return nullptr;
  auto yielded = dyn_cast<BlockArgument>(op.getBody()->getTerminator()->getOperand(0));
  if (!yielded || yielded.getOwner() != op.getBody() || !isElementwise(op))
    return nullptr;
  return &op->getOpOperand(yielded.getArgNumber());
}

func::FuncOp findStep(ModuleOp module) {
  func::FuncOp step;
  for (auto function : module.getOps<func::FuncOp>())
    if (!function.isExternal() && (!step || (step.isPrivate() && !function.isPrivate())))
      step = function;
  return step;
}

bool isLibraryCall(Operation *op) {
  return isa<kernel::MatmulOp, kernel::AttentionOp, kernel::ConvolutionPassOp, prim::ConvolutionOp>(
      op);
}

bool keepsOrder(Operation *op) { return spmd::getVirtualShards(op) > 0; }

bool isControlFlow(Operation *op) {
  return isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp>(op);
}

void walkStep(Block &block, function_ref<void(Operation *)> visit) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    bool holdsSteps = isControlFlow(&op);
    visit(&op);
    if (holdsSteps)
      for (Region &region : op.getRegions())
        for (Block &nested : region)
          walkStep(nested, visit);
  }
}

void walkStep(ModuleOp module, function_ref<void(Operation *)> visit) {
  if (func::FuncOp step = findStep(module))
    walkStep(step.front(), visit);
}

} // namespace shoal::codegen
