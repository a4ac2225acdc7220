#include "Schedule/LibraryCalls.h"

#include "shoal/Codegen/KernelOps.h"
#include "shoal/Dialect/Prim/PrimOps.h"
#include "shoal/runtime/AttentionPlan.h"

#include "llvm/ADT/TypeSwitch.h"

namespace shoal::codegen {

using runtime::ElementType;

ElementType toElementType(Type type, bool isUnsigned) {
  if (type.isBF16())
    return ElementType::BF16;
  if (isa<FloatType>(type))
    return type.isF16() ? ElementType::F16 : type.isF32() ? ElementType::F32 : ElementType::F64;
  if (type.isInteger(1))
    return ElementType::Bool;
  auto narrowest = static_cast<unsigned>(isUnsigned ? ElementType::U8 : ElementType::I8);
  return static_cast<ElementType>(narrowest + llvm::Log2_64(elementBytes(type)));
}

namespace {

struct CallBuilder {
  runtime::Matrix getMatrix(Value tensor, int64_t offset, ArrayRef<int64_t> strides) const {
    runtime::Address address = locate(tensor);
    address.offsetBytes += offset * elementBytes(elementTypeOf(tensor));
    return {address, strides.take_back(2).front(), strides.back(), strides.drop_back(2)};
  }

  runtime::Matmul convert(kernel::MatmulOp op) const {
    ArrayRef<int64_t> sizes = op.getSizes().take_back(3);
    return {toElementType(elementTypeOf(op.getLhs())),
            op.getSizes().drop_back(3),
            sizes[0],
            sizes[1],
            sizes[2],
            getMatrix(op.getLhs(), op.getLhsOffset(), op.getLhsStrides()),
            getMatrix(op.getRhs(), op.getRhsOffset(), op.getRhsStrides()),
            getMatrix(op.getResult(), 0, op.getResultStrides()),
            op.getAddend() != nullptr,
            op.getBias() ? std::optional(locate(op.getBias())) : std::nullopt,
            elementBytes(elementTypeOf(op)) == 2,
            op.getTf32()};
  }

  runtime::StridedTensor getStrided(Value tensor, ArrayRef<int64_t> dims) const {
    runtime::StridedTensor strided{locate(tensor), {}, {}};
    Shape strides = rowMajorStrides(shapeOf(tensor));
    for (int64_t dim : dims) {
      strided.shape.push_back(shapeOf(tensor)[dim]);
      strided.strides.push_back(strides[dim]);
    }
    return strided;
  }

  runtime::Convolution convert(prim::ConvolutionOp op) const {
    return {toElementType(elementTypeOf(op.getInput())),
            getStrided(op.getInput(), op.getInputDims()),
            getStrided(op.getFilter(), op.getFilterDims()),
            getStrided(op.getResult(), op.getResultDims()),
            op.getStrides(),
            op.getLow(),
            op.getInputDilations(),
            op.getFilterDilations(),
            static_cast<int64_t>(op.getFeatureGroups()),
            static_cast<int64_t>(op.getBatchGroups())};
  }

  runtime::ConvolutionPass convert(kernel::ConvolutionPassOp op) const {
    SmallVector<Value> tensors(op.getOperands());
    tensors.insert(tensors.begin() + op.getSought(), op.getResult());
    auto count = static_cast<int64_t>(shapeOf(op).size());
    Shape dims{0, count - 1};
    llvm::append_range(dims, llvm::seq<int64_t>(1, count - 1));
    return {
        static_cast<runtime::ConvolutionPass::Tensor>(op.getSought()),
        toElementType(elementTypeOf(op)),
        {getStrided(tensors[0], dims), getStrided(tensors[1], dims), getStrided(tensors[2], dims)},
        op.getStrides(),
        op.getLow(),
        op.getHigh(),
        op.getDilations(),
        static_cast<int64_t>(op.getGroups()),
        op.getTf32()};
  }

  runtime::Attention convert(kernel::AttentionOp op) const {
    ArrayRef<int64_t> sizes = op.getSizes();
    auto shapes = runtime::Attention::shapesFor({sizes[0], sizes[1], sizes[3], sizes[5]}, sizes[2],
                                                sizes[4], sizes[6]);
    runtime::Attention call{toElementType(elementTypeOf(op.getOperand(0))),
                            {},
                            op.getScale().convertToDouble(),
                            op.getDropout().convertToDouble(),
                            static_cast<int64_t>(op.getWindow()),
                            op.getCausal(),
                            op.getTf32()};
    SmallVector<Value> tensors(op.getOperands());
    llvm::append_range(tensors, op.getResults());
    for (auto [tensor, shape, place] :
         llvm::zip(call.tensors, shapes, op.getPlaces().getAsRange<DenseI64ArrayAttr>())) {
      if (place.empty())
        continue;
      runtime::Address address = locate(tensors[place[0]]);
      address.offsetBytes += place[1] * elementBytes(elementTypeOf(tensors[place[0]]));
      tensor = {address, shape, place.asArrayRef().drop_front(2)};
    }
    return call;
  }

  function_ref<runtime::Address(Value)> locate;
};

} // namespace

runtime::LibraryCall buildLibraryCall(Operation *op, function_ref<runtime::Address(Value)> locate) {
  return TypeSwitch<Operation *, runtime::LibraryCall>(op)
      .Case<kernel::MatmulOp, kernel::AttentionOp, prim::ConvolutionOp, kernel::ConvolutionPassOp>(
          [&](auto typed) { return CallBuilder{locate}.convert(typed).toCall(); });
}

int64_t getGpuWorkspaceBytes(Operation *op) {
  if (auto attention = dyn_cast<kernel::AttentionOp>(op))
    return runtime::gpuWorkspaceBytes(
        CallBuilder{[](Value) { return runtime::Address(); }}.convert(attention));
  // What NVIDIA advises for Hopper. A small result needs only room for the parts of a split sum.
  constexpr int64_t least = 1 << 20, most = 32 << 20, partBytes = 16 * sizeof(float);
  int64_t bytes = std::clamp(partBytes * countOf(op->getResult(0)), least, most);
  auto pass = dyn_cast<kernel::ConvolutionPassOp>(op);
  if (!pass)
    return bytes;
  int64_t operandBytes = bytesOf(pass.getFirst()) + bytesOf(pass.getSecond()) + bytesOf(pass);
  // Engines for tensor cores may pad narrow groups in copies.
  bool isDepthwise =
      shapeOf(pass.getSought() == 1 ? pass.getResult() : op->getOperand(pass.getSought() / 2))
          .back() == 1;
  return std::max(bytes, pass.getGroups() > 1 && !isDepthwise ? operandBytes
                                                              : std::min(operandBytes, most));
}

} // namespace shoal::codegen
