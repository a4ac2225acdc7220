// StableHLO's convolution as one of the three that cuDNN knows.
#ifndef SHOAL_RUNTIME_KERNELS_CUDA_CONVOLUTIONFORM_H
#define SHOAL_RUNTIME_KERNELS_CUDA_CONVOLUTIONFORM_H

#include "kernels/cpu/Product.h"
#include "shoal/runtime/Status.h"

namespace shoal::runtime::cuda {

/// cuDNN relates an image x, a filter w and their correlation y, and computes any one of them.
enum class ConvolutionPass : uint8_t { Forward, BackwardData, BackwardFilter };

/// cuDNN takes no arbitrary strides in a filter, no uneven or negative padding, and no 16-bit
/// inputs with an f32 result. So it works on packed row-major copies in the result's type, with the
/// padding written out; making those is cheap beside the convolution.
struct ConvolutionForm {
  ConvolutionPass pass = ConvolutionPass::Forward;
  /// The packed tensors' shapes, by operand of the instruction, with two or three spatial sizes.
  std::array<Shape, 3> shapes;
  /// Products without a right operand: Lhs and Rhs into their packed forms, and Out out of its own.
  std::array<Product, 3> copies;
  Shape strides, dilations;
  int64_t groups = 1;
};

Result<ConvolutionForm> formOf(const Convolution &op);

Shape packedStrides(const Shape &shape);

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_KERNELS_CUDA_CONVOLUTIONFORM_H
