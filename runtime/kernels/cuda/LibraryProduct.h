// Matmul on cuBLASLt, and Convolution on cuDNN.
#ifndef SHOAL_RUNTIME_KERNELS_CUDA_LIBRARYPRODUCT_H
#define SHOAL_RUNTIME_KERNELS_CUDA_LIBRARYPRODUCT_H

#include "kernels/cuda/KernelLibrary.h"

namespace shoal::runtime::cuda {

/// One instruction, ready to run on its library's stream. Its algorithm follows from its shape and
/// never from a timing, so a run repeats bit for bit.
class LibraryProduct {
public:
  virtual ~LibraryProduct() = default;

  virtual int64_t workspaceBytes() const = 0;
  /// `workspace` is aligned to 256 bytes.
  virtual Status run(const Operands &operands, std::byte *workspace) const = 0;
};

/// A library's handle for one device and stream, which must outlive what it prepares.
template <typename Op>
class ProductLibrary {
public:
  virtual ~ProductLibrary() = default;

  /// An error says why the library refuses; the general kernel can then do the work.
  virtual Result<std::unique_ptr<LibraryProduct>> prepare(const Op &op) const = 0;
};

Result<std::unique_ptr<ProductLibrary<Matmul>>> openCublas(cudaStream_t stream);
Result<std::unique_ptr<ProductLibrary<Convolution>>> openCudnn(const BuiltInKernels &kernels,
                                                               cudaStream_t stream);

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_KERNELS_CUDA_LIBRARYPRODUCT_H
