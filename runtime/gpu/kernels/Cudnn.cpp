// The passes of a convolution, as graphs of cuDNN.
#include "gpu/kernels/FusedAttention.h"

namespace shoal::runtime::cuda {
namespace {

/// What cuDNN calls the attributes of one pass.
struct PassNames {
  cudnnBackendDescriptorType_t type;
  /// By ConvolutionPass::Tensor.
  std::array<CudnnDescriptor::Name, 3> tensors;
  CudnnDescriptor::Name window, alpha, beta;
};

#define SHOAL_PASS_NAMES(Type, Pass, Image, Filter, Features)                                      \
  PassNames {                                                                                      \
    CUDNN_BACKEND_OPERATION_CONVOLUTION_##Type##_DESCRIPTOR,                                       \
        {CUDNN_ATTR_OPERATION_CONVOLUTION_##Pass##_##Image,                                        \
         CUDNN_ATTR_OPERATION_CONVOLUTION_##Pass##_##Filter,                                       \
         CUDNN_ATTR_OPERATION_CONVOLUTION_##Pass##_##Features},                                    \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##Pass##_CONV_DESC,                                       \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##Pass##_ALPHA,                                           \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##Pass##_BETA                                             \
  }

/// By the tensor that is sought.
constexpr std::array passNames{SHOAL_PASS_NAMES(BACKWARD_DATA, BWD_DATA, DX, W, DY),
                               SHOAL_PASS_NAMES(BACKWARD_FILTER, BWD_FILTER, X, DW, DY),
                               SHOAL_PASS_NAMES(FORWARD, FORWARD, X, W, Y)};

CudnnDescriptor describeTensor(const LibraryCall &call, int64_t position) {
  const CallOperand &operand = call.operands[position];
  return CudnnDescriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, cudnnTypeOf(operand.type))
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, operand.shape)
      .set(CUDNN_ATTR_TENSOR_STRIDES, operand.strides)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, position)
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, std::min<int64_t>(alignmentOf(operand.address), 32))
      .finalize();
}

CudnnDescriptor describeWindow(const ConvolutionPass &op) {
  cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
  return CudnnDescriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, cudnnTypeOf(sumTypeOf(op.type)))
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, 1, &mode)
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, std::ssize(op.strides))
      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, op.lowPadding)
      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, op.highPadding)
      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, op.dilations)
      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, op.strides)
      .finalize();
}

struct Cudnn final : CallLibrary {
  Result<std::unique_ptr<PreparedCall>> prepare(const LibraryCall &call) const override {
    if (Result<Attention> op = Attention::of(call); op.ok())
      return prepareFusedAttention(*op, {handle.get(), description, json}, stream);
    if (call.name == "convolution")
      return makeError("it has more than three spatial dimensions, or an earlier release "
                       "compiled it");
    SHOAL_LET(op, ConvolutionPass::of(call));
    const PassNames &names = passNames[op.sought];
    CudnnDescriptor operation(names.type);
    for (int64_t position = 0; position < std::ssize(names.tensors); ++position)
      operation.set(names.tensors[position], describeTensor(call, position));
    operation.set(names.window, describeWindow(op));
    for (auto [name, wide] : {std::pair(names.alpha, 1.0), std::pair(names.beta, 0.0)}) {
      auto narrow = static_cast<float>(wide);
      if (op.type == ElementType::F64)
        operation.set(name, CUDNN_TYPE_DOUBLE, 1, &wide);
      else
        operation.set(name, CUDNN_TYPE_FLOAT, 1, &narrow);
    }
    return planGraph(operation.finalize(), call, {handle.get(), description});
  }

  Owned<cudnnHandle_t, cudnnDestroy> handle;
  cudaStream_t stream = nullptr;
  std::optional<CudnnDescriptor> description;
  std::string json;
};

} // namespace

Result<std::unique_ptr<CallLibrary>> openCudnn(cudaStream_t stream) {
  auto library = std::make_unique<Cudnn>();
  library->stream = stream;
  SHOAL_CUDA(cudnnCreate(Into(library->handle)));
  SHOAL_CUDA(cudnnSetStream(library->handle.get(), stream));
  return library;
}

Result<std::unique_ptr<CallLibrary>> openCudnnWithoutDevice(const std::string &device) {
  auto library = std::make_unique<Cudnn>();
  library->json = device;
  SHOAL_TRY(library->description.emplace(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR)
                .set(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, std::ssize(device),
                     device.data())
                .finalize()
                .status());
  return library;
}

} // namespace shoal::runtime::cuda
