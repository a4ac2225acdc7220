// A rank's Matmul and Convolution instructions, each on its library or on the general kernel.
#ifndef SHOAL_RUNTIME_GPU_PRODUCTS_H
#define SHOAL_RUNTIME_GPU_PRODUCTS_H

#include "kernels/cuda/LibraryProduct.h"

#include <functional>
#include <unordered_map>

namespace shoal::runtime::cuda {

class Products {
public:
  /// Chooses how each one runs, and tries it once on the operands at `locate(address)`, whose
  /// contents are lost. That also makes the libraries load their kernels before any collective.
  Status prepare(const Block &step, const BuiltInKernels &builtIn, cudaStream_t on,
                 const std::function<std::byte *(const Address &)> &locate);

  /// `op` is a Matmul or Convolution of the step.
  Status run(const void *op, const Operands &operands) const;

  /// A line for each that a library refused.
  std::vector<std::string> refusals() const;

private:
  struct Entry {
    std::string name;
    Operands trial;
    std::unique_ptr<LibraryProduct> library;
    Status refusal;
    std::vector<Product> general;
  };

  template <typename Op>
  void add(const Op &op, const ProductLibrary<Op> &library, std::string name,
           const Operands &trial);

  const BuiltInKernels *kernels = nullptr;
  cudaStream_t stream = nullptr;
  std::unique_ptr<ProductLibrary<Matmul>> cublas;
  std::unique_ptr<ProductLibrary<Convolution>> cudnn;
  DeviceMemory workspace;
  std::vector<Entry> entries;
  std::unordered_map<const void *, size_t> indices;
};

/// "matmul at step.mlir:3:8".
std::string nameAt(std::string_view what, const Instruction &instruction);

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_PRODUCTS_H
