// The CUDA runtime's devices, memory and errors.
#include "Machine.h"

#include <cstdlib>
#include <cstring>

using namespace cuda_double;

namespace {

int64_t freeBytes() {
  int64_t left = settings().deviceBytes;
  for (const auto &[start, allocation] : machine().allocations)
    left -= allocation.device == currentDevice() ? allocation.bytes : 0;
  return left;
}

cudaError_t allocate(void **memory, size_t bytes, int device) {
  Entry entry;
  if (static_cast<int64_t>(bytes) > freeBytes() || posix_memalign(memory, 256, bytes) != 0)
    return cudaErrorMemoryAllocation;
  std::memset(*memory, 0xff, bytes);
  machine().allocations[static_cast<std::byte *>(*memory)] = {static_cast<int64_t>(bytes), device};
  return cudaSuccess;
}

/// Like the real call, this waits for the device.
cudaError_t release(void *memory, bool isPinned) {
  Entry entry;
  auto found = machine().allocations.find(static_cast<std::byte *>(memory));
  if (found == machine().allocations.end() || (found->second.device < 0) != isPinned)
    return require(false, "memory is freed that was not allocated so"), outcome();
  for (cudaStream_t stream : machine().streams) {
    if (stream->device != found->second.device)
      continue;
    require(!isWell() || settle(stream, stream->end()),
            "cudaFree waits for a collective that never ends");
    learn(stream->clock);
  }
  machine().allocations.erase(found);
  std::free(memory);
  return outcome();
}

/// A range lies in one allocation, or is pageable host memory.
void checkSide(const Access &side, bool mustBeDevice, bool mustBeHost) {
  const Allocation *first = allocationOf(side.start, 1);
  bool isDevice = first && first->device >= 0;
  require(!first || allocationOf(side.start, side.bytes),
          "a copy runs past the end of an allocation");
  require(isDevice ? !mustBeHost : !mustBeDevice, "a copy's direction does not fit its pointers");
}

} // namespace

const char *cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorUnknown)
    return machine().fault.c_str();
  return error == cudaErrorMemoryAllocation ? "out of memory"
         : error == cudaErrorNoDevice       ? "no CUDA-capable device is detected"
         : error == cudaErrorSymbolNotFound ? "named symbol not found"
                                            : "invalid argument";
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaGetDeviceCount(int *count) {
  *count = settings().devices;
  return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDevice(int *device) {
  *device = currentDevice();
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= settings().devices)
    return cudaErrorInvalidDevice;
  currentDevice() = device;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
  *properties = {};
  std::memcpy(properties->uuid.bytes, &device, sizeof(device));
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
  if (attribute != cudaDevAttrComputeCapabilityMajor &&
      attribute != cudaDevAttrComputeCapabilityMinor)
    return cudaErrorInvalidValue;
  *value = attribute == cudaDevAttrComputeCapabilityMajor ? settings().architecture / 10
                                                          : settings().architecture % 10;
  return cudaSuccess;
}

cudaError_t cudaDeviceCanAccessPeer(int *canAccess, int device, int peer) {
  *canAccess = device / 2 == peer / 2;
  return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int, unsigned) { return cudaSuccess; }

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
  Entry entry;
  *free = freeBytes(), *total = settings().deviceBytes;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t bytes) {
  return allocate(memory, bytes, currentDevice());
}
cudaError_t cudaHostAlloc(void **memory, size_t bytes, unsigned) {
  return allocate(memory, bytes, -1);
}
cudaError_t cudaFree(void *memory) { return release(memory, false); }
cudaError_t cudaFreeHost(void *memory) { return release(memory, true); }

cudaError_t cudaMemcpy2DAsync(void *target, size_t targetPitch, const void *source,
                              size_t sourcePitch, size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  Entry entry;
  stream = resolve(stream);
  if (width == 0 || height == 0 || !checkLaunch("a copy", stream, {}))
    return outcome();
  auto span = [&](size_t pitch) { return static_cast<int64_t>((height - 1) * pitch + width); };
  Access from{source, span(sourcePitch), false}, to{target, span(targetPitch), true};
  bool isOnDevice = kind == cudaMemcpyDeviceToDevice;
  checkSide(from, isOnDevice || kind == cudaMemcpyDeviceToHost, kind == cudaMemcpyHostToDevice);
  checkSide(to, isOnDevice || kind == cudaMemcpyHostToDevice, kind == cudaMemcpyDeviceToHost);
  if (!require(width <= std::min(sourcePitch, targetPitch),
               "a copy's rows are wider than its pitch"))
    return outcome();
  // As the real call does, this takes a pageable source at once.
  std::shared_ptr<std::string> staged;
  if (!allocationOf(source, 1)) {
    staged = std::make_shared<std::string>(static_cast<const char *>(source), from.bytes);
    source = staged->data();
  }
  std::vector<Access> rows;
  for (size_t row = 0; row < height; ++row) {
    rows.push_back({static_cast<const std::byte *>(source) + row * sourcePitch,
                    staged ? 0 : static_cast<int64_t>(width), false});
    rows.push_back(
        {static_cast<std::byte *>(target) + row * targetPitch, static_cast<int64_t>(width), true});
  }
  submitWork(stream, "cudaMemcpyAsync", rows, [rows, height, width, staged] {
    for (size_t row = 0; row < height; ++row)
      std::memcpy(const_cast<void *>(rows[2 * row + 1].start), rows[2 * row].start, width);
  });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *target, const void *source, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudaMemcpy2DAsync(target, bytes, source, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemsetAsync(void *target, int value, size_t bytes, cudaStream_t stream) {
  Entry entry;
  std::vector<Access> accesses{{target, static_cast<int64_t>(bytes), true}};
  if (checkLaunch("cudaMemsetAsync", stream, accesses))
    submitWork(stream, "cudaMemsetAsync", accesses, [=] { std::memset(target, value, bytes); });
  return outcome();
}
