#include "Rules.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace shoal::spmd {
namespace {

/// `wholeSlot` is the tensor that the slice is a part of.
template <typename Op>
void describeSlice(Op op, ShardingRule &rule, unsigned wholeSlot, RankedTensorType sliceType) {
  auto wholeType = cast<RankedTensorType>(rule.getValue(wholeSlot).getType());
  if (sliceType.getRank() != wholeType.getRank())
    return;
  for (auto [dim, offset, stride] : llvm::enumerate(op.getStaticOffsets(), op.getStaticStrides())) {
    bool picksOne = sliceType.getDimSize(dim) == 1 && wholeType.getDimSize(dim) > 1;
    if (ShapedType::isDynamic(offset) || picksOne)
      rule.indexed.push_back({wholeSlot, int64_t(dim)});
    else if (stride == 1)
      addRunFactor(rule, dim, offset);
  }
}

template <typename Op>
void localizeSlice(Op op, OpBuilder &, ArrayRef<SplitTensor> tensors) {
  SmallVector<int64_t> offsets(op.getStaticOffsets()), sizes(op.getStaticSizes());
  for (size_t dim : llvm::seq(sizes.size())) {
    offsets[dim] = tensors.front().toLocal(dim, offsets[dim]);
    sizes[dim] = tensors.front().toLocal(dim, sizes[dim]);
  }
  op.setStaticOffsets(offsets);
  op.setStaticSizes(sizes);
}

void describeExtract(tensor::ExtractSliceOp op, ShardingRule &rule) {
  describeSlice(op, rule, /*wholeSlot=*/0, op.getType());
  rule.linearIn = {{0}};
}

void describeInsert(tensor::InsertSliceOp op, ShardingRule &rule) {
  describeSlice(op, rule, /*wholeSlot=*/1, op.getSourceType());
  rule.linearIn = {{0, 1}};
}

void describeConcat(tensor::ConcatOp op, ShardingRule &rule) {
  for (int64_t dim : llvm::seq(op.getType().getRank()))
    addRunFactor(rule, dim, {});
  rule.linearIn = {llvm::to_vector<3>(llvm::seq(op->getNumOperands()))};
}

} // namespace

void registerTensorRules(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, tensor::TensorDialect *) {
    using tensor::ExtractSliceOp, tensor::InsertSliceOp;
    Model<ExtractSliceOp, describeExtract, localizeSlice<ExtractSliceOp>>::attach(context);
    Model<InsertSliceOp, describeInsert, localizeSlice<InsertSliceOp>>::attach(context);
    Model<tensor::ConcatOp, describeConcat>::attach(context);
  });
}

} // namespace shoal::spmd
