// Library calls on cuBLASLt and cuDNN.
#ifndef SHOAL_RUNTIME_GPU_KERNELS_PREPAREDCALL_H
#define SHOAL_RUNTIME_GPU_KERNELS_PREPAREDCALL_H

#include "gpu/Cuda.h"
#include "shoal/runtime/Library.h"

namespace shoal::runtime::cuda {

/// Ready to run on its library's stream. Its algorithm follows from its shape and never from a
/// timing, so a run repeats bit for bit.
class PreparedCall {
public:
  virtual ~PreparedCall() = default;

  /// The operands are in the call's order. `workspace` is aligned to 256 bytes.
  virtual Status run(std::span<std::byte *const> operands, std::byte *workspace) const = 0;
};

/// A library's handle for one device and stream, which must outlive what it prepares.
class CallLibrary {
public:
  virtual ~CallLibrary() = default;

  /// An error says why the library refuses; the general kernel can then do the work.
  virtual Result<std::unique_ptr<PreparedCall>> prepare(const LibraryCall &call) const = 0;
};

/// The largest power of two, up to 256, that divides the address whatever its index is.
inline int64_t alignmentOf(const Address &address) {
  int64_t bits = 256 | address.offsetBytes | address.indexScaleBytes;
  return bits & -bits;
}

Result<std::unique_ptr<CallLibrary>> openCublas(cudaStream_t stream);
Result<std::unique_ptr<CallLibrary>> openCudnn(cudaStream_t stream);
/// Needs no GPU, and runs nothing: it only tells what cuDNN would accept on the GPU that `device`
/// describes, in cuDNN's JSON.
Result<std::unique_ptr<CallLibrary>> openCudnnWithoutDevice(const std::string &device);

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_KERNELS_PREPAREDCALL_H
