// A convolution, or a filter's gradient, in the terms of the forward convolution.
#ifndef SHOAL_RUNTIME_KERNELS_CPU_FORWARDFORM_H
#define SHOAL_RUNTIME_KERNELS_CPU_FORWARDFORM_H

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

  bool isGradient;
};

/// The size of as few nearly equal parts as `most` allows.
inline int64_t evenPart(int64_t extent, int64_t most) {
  return ceilDiv(extent, ceilDiv(extent, most));
}

inline Interval blockAt(int64_t index, int64_t size, int64_t extent) {
  return {index * size, std::min(extent, (index + 1) * size)};
}

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_KERNELS_CPU_FORWARDFORM_H
