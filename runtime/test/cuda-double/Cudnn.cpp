// cuDNN's convolution and its two gradients, on packed NCHW tensors of f32 or f64.
#include "Machine.h"

#include <algorithm>
#include <array>
#include <cudnn.h>
#include <numeric>

using namespace cuda_double;

// NOLINTBEGIN(readability-identifier-naming): cuDNN's headers name these.
struct cudnnContext {
  cudaStream_t stream = nullptr;
};

struct cudnnTensorStruct {
  cudnnDataType_t type = CUDNN_DATA_FLOAT;
  std::vector<int> shape;

  int64_t elementsFrom(size_t dim) const {
    return std::accumulate(shape.begin() + dim, shape.end(), int64_t{1}, std::multiplies<>());
  }
};

struct cudnnFilterStruct : cudnnTensorStruct {};

struct cudnnConvolutionStruct {
  std::vector<int> padding, strides, dilations;
  int groups = 1;
  cudnnDataType_t computeType = CUDNN_DATA_FLOAT;
};
// NOLINTEND(readability-identifier-naming)

namespace {

constexpr size_t scratchBytes = 512;
enum Role : uint8_t { X, W, Y };

/// y[n, k, p] = the sum of x[n, c, p * stride + r * dilation - padding] * w[k, c within its group,
/// r].
struct Problem {
  std::array<cudnnTensorStruct, 3> tensors;
  cudnnConvolutionStruct convolution;

  bool isValid() const {
    const std::vector<int> &x = tensors[X].shape, &w = tensors[W].shape, &y = tensors[Y].shape;
    bool holds = x.size() == convolution.strides.size() + 2 && w.size() == x.size() &&
                 y.size() == x.size() && x[0] == y[0] && w[0] == y[1] &&
                 x[1] == w[1] * convolution.groups && w[0] % convolution.groups == 0;
    for (size_t dim = 2; holds && dim < x.size(); ++dim) {
      int room = x[dim] + 2 * convolution.padding[dim - 2] -
                 ((w[dim] - 1) * convolution.dilations[dim - 2] + 1);
      holds = room >= 0 && y[dim] == 1 + room / convolution.strides[dim - 2];
    }
    for (const cudnnTensorStruct &tensor : tensors)
      holds &= tensor.type == convolution.computeType;
    return require(holds, "the shapes or types of a convolution disagree");
  }

  /// Where output position p and tap r read a plane of x, or -1 in the padding.
  int64_t imagePosition(int64_t p, int64_t r) const {
    int64_t position = 0;
    for (size_t dim = tensors[X].shape.size(); dim-- > 2;
         p /= tensors[Y].shape[dim], r /= tensors[W].shape[dim]) {
      int64_t at = p % tensors[Y].shape[dim] * convolution.strides[dim - 2] +
                   r % tensors[W].shape[dim] * convolution.dilations[dim - 2] -
                   convolution.padding[dim - 2];
      if (at < 0 || at >= tensors[X].shape[dim])
        return -1;
      position += at * tensors[X].elementsFrom(dim + 1);
    }
    return position;
  }

  /// Each term ties one element of x, w and y together; the one that is sought gets the product of
  /// the others.
  template <typename T>
  void solve(Role sought, const std::array<const void *, 3> &data) const {
    int64_t outputs = tensors[Y].shape[1], channels = tensors[W].shape[1],
            allChannels = tensors[X].shape[1];
    int64_t image = tensors[X].elementsFrom(2), taps = tensors[W].elementsFrom(2),
            plane = tensors[Y].elementsFrom(2);
    std::vector<double> sums(tensors[sought].elementsFrom(0));
    auto value = [&](int role, const std::array<int64_t, 3> &at) {
      return double{static_cast<const T *>(data[role % 3])[at[role % 3]]};
    };
    for (int64_t pair = 0; pair < plane * taps; ++pair) {
      int64_t p = pair / taps, r = pair % taps, position = imagePosition(p, r);
      for (int64_t map = 0; position >= 0 && map < tensors[Y].shape[0] * outputs; ++map) {
        int64_t n = map / outputs, k = map % outputs,
                first = k / (outputs / convolution.groups) * channels;
        for (int64_t c = 0; c < channels; ++c) {
          std::array at{(n * allChannels + first + c) * image + position,
                        (k * channels + c) * taps + r, map * plane + p};
          sums[at[sought]] += value(sought + 1, at) * value(sought + 2, at);
        }
      }
    }
    std::ranges::copy(sums, static_cast<T *>(const_cast<void *>(data[sought])));
  }
};

cudnnStatus_t measure(const Problem &problem, size_t *bytes) {
  Entry entry;
  *bytes = scratchBytes;
  return !problem.isValid()               ? CUDNN_STATUS_BAD_PARAM
         : settings().trouble == "refuse" ? CUDNN_STATUS_NOT_SUPPORTED
                                          : CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t launch(const std::string &name, cudnnHandle_t handle, const Problem &problem,
                     Role sought, std::array<const void *, 3> data, const void *alpha,
                     const void *beta, Access scratch) {
  Entry entry;
  bool isDouble = problem.convolution.computeType == CUDNN_DATA_DOUBLE;
  auto scalar = [&](const void *value) {
    return isDouble ? *static_cast<const double *>(value) : *static_cast<const float *>(value);
  };
  require(scalar(alpha) == 1 && scalar(beta) == 0, "the double does not scale convolutions");
  require(scratch.bytes >= int64_t{scratchBytes}, name + " lacks its workspace");
  std::vector<Access> accesses{scratch};
  for (Role role : {X, W, Y})
    accesses.push_back(
        {data[role], problem.tensors[role].elementsFrom(0) * (isDouble ? 8 : 4), role == sought});
  if (!problem.isValid() || !checkLaunch(name, handle->stream, accesses))
    return CUDNN_STATUS_BAD_PARAM;
  submitWork(handle->stream, name, accesses, [=] {
    std::fill_n(static_cast<uint8_t *>(const_cast<void *>(scratch.start)), scratch.bytes, 0xff);
    isDouble ? problem.solve<double>(sought, data) : problem.solve<float>(sought, data);
  });
  return CUDNN_STATUS_SUCCESS;
}

template <typename T>
cudnnStatus_t create(T **handle) {
  *handle = new T;
  return CUDNN_STATUS_SUCCESS;
}

template <typename T>
cudnnStatus_t destroy(T *handle) {
  delete handle;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t accept(bool holds, const char *otherwise) {
  Entry entry;
  return require(holds, otherwise) ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

cudnnStatus_t describe(cudnnTensorStruct &tensor, cudnnDataType_t type, int dims,
                       const int shape[]) {
  tensor = {type, {shape, shape + dims}};
  return accept((dims == 4 || dims == 5) && std::ranges::min(tensor.shape) > 0,
                "a convolution's tensors have 4 or 5 positive sizes");
}

} // namespace

const char *cudnnGetErrorString(cudnnStatus_t status) {
  return status == CUDNN_STATUS_NOT_SUPPORTED ? "CUDNN_STATUS_NOT_SUPPORTED"
                                              : machine().fault.c_str();
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) { return create(handle); }
cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) { return destroy(handle); }
cudnnStatus_t cudnnCreateTensorDescriptor(cudnnTensorDescriptor_t *tensor) {
  return create(tensor);
}
cudnnStatus_t cudnnDestroyTensorDescriptor(cudnnTensorDescriptor_t tensor) {
  return destroy(tensor);
}
cudnnStatus_t cudnnCreateFilterDescriptor(cudnnFilterDescriptor_t *filter) {
  return create(filter);
}
cudnnStatus_t cudnnDestroyFilterDescriptor(cudnnFilterDescriptor_t filter) {
  return destroy(filter);
}
cudnnStatus_t cudnnCreateConvolutionDescriptor(cudnnConvolutionDescriptor_t *convolution) {
  return create(convolution);
}
cudnnStatus_t cudnnDestroyConvolutionDescriptor(cudnnConvolutionDescriptor_t convolution) {
  return destroy(convolution);
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, cudnnDataType_t type,
                                         int dims, const int shape[], const int strides[]) {
  bool isPacked = describe(*tensor, type, dims, shape) == CUDNN_STATUS_SUCCESS;
  for (int dim = 0; dim < dims; ++dim)
    isPacked &= strides[dim] == tensor->elementsFrom(dim + 1);
  return accept(isPacked, "the double takes only packed tensors");
}

cudnnStatus_t cudnnSetFilterNdDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type,
                                         cudnnTensorFormat_t format, int dims, const int shape[]) {
  return accept(describe(*filter, type, dims, shape) == CUDNN_STATUS_SUCCESS &&
                    format == CUDNN_TENSOR_NCHW,
                "the double takes only NCHW filters");
}

cudnnStatus_t cudnnSetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t convolution, int dims,
                                              const int padding[], const int strides[],
                                              const int dilations[], cudnnConvolutionMode_t mode,
                                              cudnnDataType_t computeType) {
  *convolution = {{padding, padding + dims},
                  {strides, strides + dims},
                  {dilations, dilations + dims},
                  convolution->groups,
                  computeType};
  return accept(mode == CUDNN_CROSS_CORRELATION && std::ranges::min(convolution->padding) >= 0,
                "a convolution is flipped, or has negative padding");
}

cudnnStatus_t cudnnSetConvolutionGroupCount(cudnnConvolutionDescriptor_t convolution, int groups) {
  convolution->groups = groups;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t, cudnnMathType_t) {
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t, cudnnTensorDescriptor_t x,
                                                      cudnnFilterDescriptor_t w,
                                                      cudnnConvolutionDescriptor_t convolution,
                                                      cudnnTensorDescriptor_t y,
                                                      cudnnConvolutionFwdAlgo_t, size_t *bytes) {
  return measure({{*x, *w, *y}, *convolution}, bytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(cudnnHandle_t, cudnnFilterDescriptor_t w,
                                                           cudnnTensorDescriptor_t y,
                                                           cudnnConvolutionDescriptor_t convolution,
                                                           cudnnTensorDescriptor_t x,
                                                           cudnnConvolutionBwdDataAlgo_t,
                                                           size_t *bytes) {
  return measure({{*x, *w, *y}, *convolution}, bytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(
    cudnnHandle_t, cudnnTensorDescriptor_t x, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t convolution, cudnnFilterDescriptor_t w,
    cudnnConvolutionBwdFilterAlgo_t, size_t *bytes) {
  return measure({{*x, *w, *y}, *convolution}, bytes);
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void *alpha,
                                      cudnnTensorDescriptor_t x, const void *xData,
                                      cudnnFilterDescriptor_t w, const void *wData,
                                      cudnnConvolutionDescriptor_t convolution,
                                      cudnnConvolutionFwdAlgo_t, void *scratch, size_t bytes,
                                      const void *beta, cudnnTensorDescriptor_t y, void *yData) {
  return launch("cudnnConvolutionForward", handle, {{*x, *w, *y}, *convolution}, Y,
                {xData, wData, yData}, alpha, beta, {scratch, static_cast<int64_t>(bytes), true});
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t handle, const void *alpha,
                                           cudnnFilterDescriptor_t w, const void *wData,
                                           cudnnTensorDescriptor_t y, const void *yData,
                                           cudnnConvolutionDescriptor_t convolution,
                                           cudnnConvolutionBwdDataAlgo_t, void *scratch,
                                           size_t bytes, const void *beta,
                                           cudnnTensorDescriptor_t x, void *xData) {
  return launch("cudnnConvolutionBackwardData", handle, {{*x, *w, *y}, *convolution}, X,
                {xData, wData, yData}, alpha, beta, {scratch, static_cast<int64_t>(bytes), true});
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void *alpha,
                                             cudnnTensorDescriptor_t x, const void *xData,
                                             cudnnTensorDescriptor_t y, const void *yData,
                                             cudnnConvolutionDescriptor_t convolution,
                                             cudnnConvolutionBwdFilterAlgo_t, void *scratch,
                                             size_t bytes, const void *beta,
                                             cudnnFilterDescriptor_t w, void *wData) {
  return launch("cudnnConvolutionBackwardFilter", handle, {{*x, *w, *y}, *convolution}, W,
                {xData, wData, yData}, alpha, beta, {scratch, static_cast<int64_t>(bytes), true});
}
