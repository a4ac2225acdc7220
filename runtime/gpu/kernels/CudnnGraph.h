// cuDNN's graph API: descriptors, and the choice of an engine for a graph of them.
#ifndef SHOAL_RUNTIME_GPU_KERNELS_CUDNNGRAPH_H
#define SHOAL_RUNTIME_GPU_KERNELS_CUDNNGRAPH_H

#include "gpu/kernels/PreparedCall.h"

#include <cudnn.h>

namespace shoal::runtime::cuda {

Status check(cudnnStatus_t result, std::string_view call);
cudnnDataType_t cudnnTypeOf(ElementType type);

/// Setters chain, and `finalize` reports the first failure. Copies are the same descriptor.
class CudnnDescriptor {
public:
  using Name = cudnnBackendAttributeName_t;

  explicit CudnnDescriptor(cudnnBackendDescriptorType_t type);

  CudnnDescriptor &set(Name name, cudnnBackendAttributeType_t type, int64_t count,
                       const void *values);
  CudnnDescriptor &set(Name name, int64_t value) { return set(name, CUDNN_TYPE_INT64, 1, &value); }
  CudnnDescriptor &set(Name name, std::span<const int64_t> values) {
    return set(name, CUDNN_TYPE_INT64, std::ssize(values), values.data());
  }
  CudnnDescriptor &set(Name name, cudnnDataType_t value) {
    return set(name, CUDNN_TYPE_DATA_TYPE, 1, &value);
  }
  /// Keeps the other alive, and takes over its failure.
  CudnnDescriptor &set(Name name, const CudnnDescriptor &other);
  CudnnDescriptor &finalize();

  cudnnBackendDescriptor_t get() const { return state->handle.get(); }
  const Status &status() const { return state->problem; }
  /// The descriptors that an attribute lists.
  Result<std::vector<CudnnDescriptor>> list(Name name, cudnnBackendDescriptorType_t type) const;

private:
  struct State {
    /// Before the handle, so that they outlive it.
    std::vector<CudnnDescriptor> parts;
    Owned<cudnnBackendDescriptor_t, cudnnBackendDestroyDescriptor> handle;
    Status problem;
  };

  std::shared_ptr<State> state = std::make_shared<State>();
};

/// Where graphs are planned: on a handle's GPU, or on one that is only described.
struct CudnnDevice {
  cudnnHandle_t handle = nullptr;
  std::optional<CudnnDescriptor> description;
  std::string json;
};

/// For a graph whose tensors have the positions of the call's operands as their ids. It takes the
/// first engine in cuDNN's ranking that repeats bit for bit, rounds no more than the call allows,
/// and fits its workspace.
Result<std::unique_ptr<PreparedCall>> planGraph(const CudnnDescriptor &operation,
                                                const LibraryCall &call, const CudnnDevice &device);

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_KERNELS_CUDNNGRAPH_H
