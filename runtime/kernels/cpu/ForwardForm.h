// A convolution, or a filter's gradient, in the terms of the forward convolution.
#ifndef SHOAL_RUNTIME_KERNELS_CPU_FORWARDFORM_H
#define SHOAL_RUNTIME_KERNELS_CPU_FORWARDFORM_H

#include "kernels/cpu/ChannelVectors.h"
#include "kernels/cpu/Method.h"
#include "kernels/cpu/Product.h"

namespace shoal::runtime {

struct ForwardForm : Convolution {
  /// A filter's gradient sums over the batch, with the result's gradient in the filter's place.
  ForwardForm(const Convolution &op, bool isGradient) : Convolution(op), isGradient(isGradient) {
    if (!isGradient)
      return;
    std::swap(filter, result);
    std::swap(windowStrides, filterDilations);
    std::swap(featureGroups, batchGroups);
    for (StridedTensor *tensor : {&input, &filter, &result}) {
      std::swap(tensor->shape[0], tensor->shape[1]);
      std::swap(tensor->strides[0], tensor->strides[1]);
    }
  }

  /// Of f32 operands. Only the instruction's own result is written.
  struct Data {
    float *input, *filter, *result;
  };
  Data dataOf(const Operands &operands) const {
    auto floats = [](const void *data) { return static_cast<float *>(const_cast<void *>(data)); };
    return {floats(operands.lhs), floats(isGradient ? operands.out : operands.rhs),
            floats(isGradient ? operands.rhs : operands.out)};
  }

  /// How far the windows of so many neighbouring results reach, along a spatial dimension.
  int64_t reach(size_t dim, int64_t results) const {
    return (results - 1) * windowStrides[dim] + (filter.shape[dim + 2] - 1) * filterDilations[dim] +
           1;
  }

  /// The inputs that some results read, and how far the first lies past the first window's start.
  std::pair<Interval, int64_t> inputsOf(size_t dim, Interval results) const {
    int64_t start = results.begin * windowStrides[dim] - lowPadding[dim];
    auto firstFrom = [&](int64_t place) {
      return std::min(ceilDiv(std::max<int64_t>(place, 0), inputDilations[dim]),
                      input.shape[dim + 2]);
    };
    Interval inputs{firstFrom(start), firstFrom(start + reach(dim, results.size()))};
    return {inputs, inputs.begin * inputDilations[dim] - start};
  }

  bool isGradient;
};

/// The size of as few nearly equal parts as `most` allows.
inline int64_t evenPart(int64_t extent, int64_t most) {
  return ceilDiv(extent, ceilDiv(extent, most));
}

/// A vector of channels of one image. `first` is the tensor's first element.
inline ChannelBox boxOf(const StridedTensor &tensor, float *first, int64_t image, Interval channels,
                        Interval rows, Interval columns) {
  const Shape &strides = tensor.strides;
  return {first + image * strides[0] + channels.begin * strides[1] + rows.begin * strides[2] +
              columns.begin * strides[3],
          channels.size(),
          strides[1],
          {1, rows.size(), columns.size()},
          {0, strides[2], strides[3]}};
}

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_KERNELS_CPU_FORWARDFORM_H
