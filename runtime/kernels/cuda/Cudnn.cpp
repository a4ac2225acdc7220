#include "kernels/cuda/ConvolutionForm.h"
#include "kernels/cuda/LibraryProduct.h"

#include <cudnn.h>

namespace shoal::runtime::cuda {

static Status check(cudnnStatus_t result, std::string_view call) {
  return result == CUDNN_STATUS_SUCCESS ? Status() : callFailed(call, cudnnGetErrorString(result));
}

namespace {

using enum ConvolutionPass;

// Plain sums in a fixed order: the other algorithms use atomics, or transforms that lose accuracy.
constexpr auto backwardDataAlgorithm = CUDNN_CONVOLUTION_BWD_DATA_ALGO_1;
constexpr auto backwardFilterAlgorithm = CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1;

std::vector<int> narrow(const Shape &values) { return {values.begin(), values.end()}; }

class CudnnProduct final : public LibraryProduct {
public:
  CudnnProduct(ConvolutionForm form, const BuiltInKernels &kernels, cudnnHandle_t handle,
               cudaStream_t stream)
      : form(std::move(form)), kernels(kernels), handle(handle), stream(stream) {}

  Status prepare(ElementType inputType) {
    isDouble = inputType == ElementType::F64;
    cudnnDataType_t type = isDouble ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT;
    SHOAL_TRY(describeTensor(x, type, form.shapes[form.pass == BackwardData ? Out : Lhs]));
    SHOAL_TRY(describeTensor(y, type,
                             form.shapes[form.pass == Forward        ? Out
                                         : form.pass == BackwardData ? Lhs
                                                                     : Rhs]));
    std::vector<int> filter = narrow(form.shapes[form.pass == BackwardFilter ? Out : Rhs]);
    SHOAL_CUDA(cudnnCreateFilterDescriptor(Into(w)));
    SHOAL_CUDA(cudnnSetFilterNdDescriptor(w.get(), type, CUDNN_TENSOR_NCHW, std::ssize(filter),
                                          filter.data()));

    std::vector<int> padding(form.strides.size());
    SHOAL_CUDA(cudnnCreateConvolutionDescriptor(Into(convolution)));
    SHOAL_CUDA(cudnnSetConvolutionNdDescriptor(
        convolution.get(), std::ssize(padding), padding.data(), narrow(form.strides).data(),
        narrow(form.dilations).data(), CUDNN_CROSS_CORRELATION, type));
    SHOAL_CUDA(cudnnSetConvolutionGroupCount(convolution.get(), static_cast<int>(form.groups)));
    // The default lets tensor cores round to TF32, which is exact only for widened 16-bit floats.
    SHOAL_CUDA(cudnnSetConvolutionMathType(
        convolution.get(), inputType == ElementType::F32 ? CUDNN_FMA_MATH : CUDNN_DEFAULT_MATH));
    for (Operand operand : {Lhs, Rhs, Out})
      offsets[operand + 1] =
          offsets[operand] + roundUp(elementCount(form.shapes[operand]) * (isDouble ? 8 : 4), 256);
    if (form.pass == Forward && !measure().ok())
      forwardAlgorithm = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM;
    return measure();
  }

  int64_t workspaceBytes() const override {
    return offsets.back() + static_cast<int64_t>(scratchBytes);
  }

  Status run(const Operands &operands, std::byte *workspace) const override {
    std::byte *lhs = workspace + offsets[Lhs], *rhs = workspace + offsets[Rhs],
              *out = workspace + offsets[Out];
    SHOAL_TRY(kernels.multiply(form.copies[Lhs], {operands.lhs, nullptr, lhs}, stream));
    SHOAL_TRY(kernels.multiply(form.copies[Rhs], {operands.rhs, nullptr, rhs}, stream));
    SHOAL_TRY(convolve({lhs, rhs, out}, workspace + offsets.back()));
    return kernels.multiply(form.copies[Out], {out, nullptr, operands.out}, stream);
  }

private:
  using Tensor = Owned<cudnnTensorDescriptor_t, cudnnDestroyTensorDescriptor>;

  static Status describeTensor(Tensor &tensor, cudnnDataType_t type, const Shape &shape) {
    SHOAL_CUDA(cudnnCreateTensorDescriptor(Into(tensor)));
    SHOAL_CUDA(cudnnSetTensorNdDescriptor(tensor.get(), type, std::ssize(shape),
                                          narrow(shape).data(),
                                          narrow(packedStrides(shape)).data()));
    return {};
  }

  Status measure() {
    if (form.pass == Forward)
      SHOAL_CUDA(cudnnGetConvolutionForwardWorkspaceSize(
          handle, x.get(), w.get(), convolution.get(), y.get(), forwardAlgorithm, &scratchBytes));
    else if (form.pass == BackwardData)
      SHOAL_CUDA(cudnnGetConvolutionBackwardDataWorkspaceSize(
          handle, w.get(), y.get(), convolution.get(), x.get(), backwardDataAlgorithm,
          &scratchBytes));
    else
      SHOAL_CUDA(cudnnGetConvolutionBackwardFilterWorkspaceSize(
          handle, x.get(), y.get(), convolution.get(), w.get(), backwardFilterAlgorithm,
          &scratchBytes));
    return {};
  }

  Status convolve(const Operands &packed, std::byte *scratch) const {
    const std::array<float, 2> floats{0, 1};
    const std::array<double, 2> doubles{0, 1};
    const void *zero = isDouble ? static_cast<const void *>(doubles.data()) : floats.data();
    const void *one = isDouble ? static_cast<const void *>(&doubles[1]) : &floats[1];
    if (form.pass == Forward)
      SHOAL_CUDA(cudnnConvolutionForward(handle, one, x.get(), packed.lhs, w.get(), packed.rhs,
                                         convolution.get(), forwardAlgorithm, scratch, scratchBytes,
                                         zero, y.get(), packed.out));
    else if (form.pass == BackwardData)
      SHOAL_CUDA(cudnnConvolutionBackwardData(handle, one, w.get(), packed.rhs, y.get(), packed.lhs,
                                              convolution.get(), backwardDataAlgorithm, scratch,
                                              scratchBytes, zero, x.get(), packed.out));
    else
      SHOAL_CUDA(cudnnConvolutionBackwardFilter(
          handle, one, x.get(), packed.lhs, y.get(), packed.rhs, convolution.get(),
          backwardFilterAlgorithm, scratch, scratchBytes, zero, w.get(), packed.out));
    return {};
  }

  ConvolutionForm form;
  const BuiltInKernels &kernels;
  cudnnHandle_t handle;
  cudaStream_t stream;
  bool isDouble = false;
  Tensor x, y;
  Owned<cudnnFilterDescriptor_t, cudnnDestroyFilterDescriptor> w;
  Owned<cudnnConvolutionDescriptor_t, cudnnDestroyConvolutionDescriptor> convolution;
  cudnnConvolutionFwdAlgo_t forwardAlgorithm = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;
  /// Where the packed operands, and then cuDNN's scratch, lie in the workspace.
  std::array<int64_t, 4> offsets{};
  size_t scratchBytes = 0;
};

struct Cudnn final : ProductLibrary<Convolution> {
  Cudnn(const BuiltInKernels &kernels, cudaStream_t stream) : kernels(kernels), stream(stream) {}

  Result<std::unique_ptr<LibraryProduct>> prepare(const Convolution &op) const override {
    SHOAL_LET(form, formOf(op));
    auto product = std::make_unique<CudnnProduct>(std::move(form), kernels, handle.get(), stream);
    SHOAL_TRY(product->prepare(op.inputType));
    return product;
  }

  const BuiltInKernels &kernels;
  cudaStream_t stream;
  Owned<cudnnHandle_t, cudnnDestroy> handle;
};

} // namespace

Result<std::unique_ptr<ProductLibrary<Convolution>>> openCudnn(const BuiltInKernels &kernels,
                                                               cudaStream_t stream) {
  auto library = std::make_unique<Cudnn>(kernels, stream);
  SHOAL_CUDA(cudnnCreate(Into(library->handle)));
  SHOAL_CUDA(cudnnSetStream(library->handle.get(), stream));
  return library;
}

} // namespace shoal::runtime::cuda
