// How one rank runs library calls: each on its library, or on the general kernel.
#ifndef SHOAL_RUNTIME_GPU_LIBRARIES_H
#define SHOAL_RUNTIME_GPU_LIBRARIES_H

#include "gpu/kernels/KernelLibrary.h"
#include "gpu/kernels/PreparedCall.h"

namespace shoal::runtime::cuda {

/// The rank's device must be current in every call.
class Libraries {
public:
  /// Serves all calls that differ only in their addresses.
  struct Choice {
    std::unique_ptr<PreparedCall> prepared;
    /// Why it takes a slow way.
    Status refusal;
    bool hasRun = false;
  };

  Libraries(const BuiltInKernels &kernels, cudaStream_t stream)
      : kernels(kernels), stream(stream) {}

  Result<Choice *> choose(const LibraryCall &call);
  /// For a call that its library has refused only when it was run.
  Status fallBack(Choice &choice, const LibraryCall &call, const Status &refusal);

private:
  Result<const CallLibrary *> libraryFor(const LibraryCall &call);

  const BuiltInKernels &kernels;
  cudaStream_t stream;
  std::unique_ptr<CallLibrary> cublas, cudnn;
  std::map<std::string, Choice> choices;
};

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_LIBRARIES_H
