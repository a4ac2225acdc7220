// Checked calls to the CUDA runtime, and owners of what it hands out.
#ifndef SHOAL_RUNTIME_GPU_CUDA_H
#define SHOAL_RUNTIME_GPU_CUDA_H

#include "shoal/runtime/Status.h"

#include <cstddef>
#include <cuda_runtime_api.h>
#include <memory>
#include <string_view>

namespace shoal::runtime::cuda {

/// `call` is the text of the call, of which the message keeps the function's name.
Status callFailed(std::string_view call, std::string_view reason);
Status check(cudaError_t result, std::string_view call);

/// Returns from the calling function if a call to CUDA or one of its libraries fails.
#define SHOAL_CUDA(...) SHOAL_TRY(check(__VA_ARGS__, #__VA_ARGS__))

template <auto Release>
struct Releaser {
  template <typename T>
  void operator()(T *handle) const {
    (void)Release(handle);
  }
};

template <typename Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

/// Lets a function that writes a handle fill its owner: `cudaEventCreate(Into(event))`.
template <typename Owner>
class Into {
public:
  explicit Into(Owner &owner) : owner(owner) {}
  Into(const Into &) = delete;
  ~Into() { owner.reset(handle); }
  operator typename Owner::pointer *() { return &handle; }

private:
  Owner &owner;
  typename Owner::pointer handle = nullptr;
};

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
/// Freeing either kind waits for the device, so none is freed while a collective may be under way.
using DeviceMemory = Owned<std::byte *, cudaFree>;
using PinnedMemory = Owned<std::byte *, cudaFreeHost>;

/// All of these are on the calling thread's current device.
Result<Stream> createStream(bool isUrgent = false);
Result<Event> createEvent(bool tellsTime = false);
Result<DeviceMemory> allocateDevice(int64_t sizeBytes);
/// Host memory that any device can also address.
Result<PinnedMemory> allocatePinned(int64_t sizeBytes);

/// Makes a device current, and on leaving puts back the one that was. That makes a context on it,
/// which is costly if nothing else uses it; so threads of our own call cudaSetDevice instead.
class DeviceScope {
public:
  explicit DeviceScope(int64_t device);
  DeviceScope(const DeviceScope &) = delete;
  ~DeviceScope();

  const Status &status() const { return entered; }

private:
  int previous = -1;
  Status entered;
};

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_CUDA_H
