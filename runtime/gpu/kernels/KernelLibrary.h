// Device code loaded into this process, and launches of the hand-written kernels.
#ifndef SHOAL_RUNTIME_GPU_KERNELS_KERNELLIBRARY_H
#define SHOAL_RUNTIME_GPU_KERNELS_KERNELLIBRARY_H

#include "gpu/Cuda.h"
#include "gpu/kernels/Parameters.h"
#include "kernels/cpu/Product.h"
#include "shoal/runtime/Device.h"

namespace shoal::runtime::cuda {

/// Serves all devices.
class KernelLibrary {
public:
  /// `code` is a fat binary or PTX text, and must outlive the library.
  static Result<KernelLibrary> load(const void *code, std::span<const std::string> symbols);

  /// Loads the kernels on the current device. CUDA would otherwise do so at their first launch,
  /// which may wait for a collective that in turn waits for this thread.
  Status preload() const;

  Status launch(size_t kernel, int64_t blocks, int64_t threads, int64_t sharedBytes,
                void **parameters, cudaStream_t stream) const;

private:
  Owned<cudaLibrary_t, cudaLibraryUnload> library;
  std::vector<cudaKernel_t> kernels;
};

struct Operands {
  const std::byte *lhs = nullptr, *rhs = nullptr;
  std::byte *out = nullptr;
  /// Along the one loop over n.
  const std::byte *bias = nullptr;
  bool roundsResult = false;
};

/// The kernels of Kernels.cu.
class BuiltInKernels {
public:
  /// Loads them on the current device, if they are not yet there.
  static Result<const BuiltInKernels *> get();

  Status transform(const Transform &how, std::span<const Segment> segments,
                   cudaStream_t stream) const;
  /// Any product, at a fraction of a library's speed.
  Status multiply(const Product &product, const Operands &operands, cudaStream_t stream) const;
  Status softmax(ElementType type, SoftmaxParameters how, cudaStream_t stream) const;
  /// `target` is on the device, or pinned.
  Status store(void *target, int64_t value, cudaStream_t stream) const;

private:
  explicit BuiltInKernels(KernelLibrary library) : library(std::move(library)) {}

  KernelLibrary library;
};

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_KERNELS_KERNELLIBRARY_H
