#include "gpu/Cuda.h"

#include "support/Text.h"

#include <algorithm>

namespace shoal::runtime::cuda {

Status callFailed(std::string_view call, std::string_view reason) {
  return makeError(call.substr(0, call.find('(')), ": ", printable(reason));
}

Status check(cudaError_t result, std::string_view call) {
  if (result == cudaSuccess)
    return {};
  // Else a library that asks for the last error would take this one for its own.
  (void)cudaGetLastError();
  return callFailed(call, cudaGetErrorString(result));
}

Result<Stream> createStream(bool isUrgent) {
  int least = 0, greatest = 0;
  SHOAL_CUDA(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  Stream stream;
  SHOAL_CUDA(cudaStreamCreateWithPriority(Into(stream), cudaStreamNonBlocking,
                                          isUrgent ? greatest : least));
  return stream;
}

Result<Event> createEvent(bool tellsTime) {
  Event event;
  SHOAL_CUDA(
      cudaEventCreateWithFlags(Into(event), tellsTime ? cudaEventDefault : cudaEventDisableTiming));
  return event;
}

Result<DeviceMemory> allocateDevice(int64_t sizeBytes) {
  void *memory = nullptr;
  cudaError_t result = cudaMalloc(&memory, std::max<int64_t>(sizeBytes, 1));
  Status status = check(result, "cudaMalloc");
  size_t freeBytes = 0, totalBytes = 0;
  if (result == cudaErrorMemoryAllocation && cudaMemGetInfo(&freeBytes, &totalBytes) == cudaSuccess)
    return makeError("the GPU cannot spare ", formatBytes(sizeBytes), ", with ",
                     formatBytes(static_cast<int64_t>(freeBytes)), " of its ",
                     formatBytes(static_cast<int64_t>(totalBytes)),
                     " free; shard more with --strategy fsdp, or use more GPUs");
  SHOAL_TRY(status);
  return DeviceMemory(static_cast<std::byte *>(memory));
}

Result<PinnedMemory> allocatePinned(int64_t sizeBytes) {
  void *memory = nullptr;
  SHOAL_CUDA(cudaHostAlloc(&memory, std::max<int64_t>(sizeBytes, 1),
                           cudaHostAllocPortable | cudaHostAllocMapped));
  return PinnedMemory(static_cast<std::byte *>(memory));
}

DeviceScope::DeviceScope(int64_t device) {
  int current = 0;
  entered = check(cudaGetDevice(&current), "cudaGetDevice");
  if (!entered.ok())
    return;
  entered = check(cudaSetDevice(static_cast<int>(device)), "cudaSetDevice");
  if (current != device)
    previous = current;
}

DeviceScope::~DeviceScope() {
  if (previous >= 0)
    (void)cudaSetDevice(previous);
}

} // namespace shoal::runtime::cuda
