// CUDA tensors for a PyTorch that was built without CUDA. Their memory is the test double's, and
// each eager op waits for the device's default stream, and then runs on the CPU.
#include <ATen/EmptyTensor.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/native/Resize.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/view_native.h>
#include <c10/core/DeviceGuard.h>
#include <cuda_runtime_api.h>
#include <map>
#include <mutex>
#include <thread>
#include <torch/library.h>

namespace {

void check(cudaError_t error) { TORCH_CHECK(error == cudaSuccess, cudaGetErrorString(error)); }

c10::Device currentDevice() {
  int index = 0;
  check(cudaGetDevice(&index));
  return {c10::kCUDA, static_cast<c10::DeviceIndex>(index)};
}

struct Devices final : c10::impl::DeviceGuardImplInterface {
  c10::DeviceType type() const override { return c10::kCUDA; }
  c10::Device getDevice() const override { return currentDevice(); }
  void setDevice(c10::Device device) const override { check(cudaSetDevice(device.index())); }
  void uncheckedSetDevice(c10::Device device) const noexcept override {
    cudaSetDevice(device.index());
  }
  c10::Device exchangeDevice(c10::Device device) const override {
    c10::Device previous = getDevice();
    setDevice(device);
    return previous;
  }
  c10::DeviceIndex deviceCount() const noexcept override {
    int count = 0;
    cudaGetDeviceCount(&count);
    return static_cast<c10::DeviceIndex>(count);
  }
  c10::Stream getStream(c10::Device device) const override {
    return c10::Stream(c10::Stream::DEFAULT, device);
  }
  c10::Stream getDefaultStream(c10::Device device) const override { return getStream(device); }
  c10::Stream exchangeStream(c10::Stream stream) const override { return stream; }
  void record(void **, const c10::Stream &, c10::DeviceIndex, c10::EventFlag) const override {}
  void block(void *, const c10::Stream &) const override {}
};

/// As PyTorch's own does, it hands a freed block out again without waiting for any stream.
struct CachingAllocator final : c10::Allocator {
  using Kind = std::pair<int, size_t>;
  struct Block {
    Kind kind;
    void *data = nullptr;
  };

  c10::DataPtr allocate(size_t sizeBytes) override {
    std::scoped_lock lock(mutex);
    auto block = std::make_unique<Block>(Kind(currentDevice().index(), sizeBytes));
    if (auto cached = unused.extract(block->kind))
      block->data = cached.mapped();
    else if (sizeBytes > 0)
      check(cudaMalloc(&block->data, sizeBytes));
    usedBytes += sizeBytes;
    peakBytes = std::max(peakBytes, usedBytes);
    void *data = block->data;
    return {data, block.release(), release, currentDevice()};
  }
  void copy_data(void *target, const void *source, size_t sizeBytes) const override {
    default_copy_data(target, source, sizeBytes);
  }
  static void release(void *held);

  std::mutex mutex;
  std::multimap<Kind, void *> unused;
  size_t usedBytes = 0, peakBytes = 0;
};

/// Tensors may outlive static objects.
CachingAllocator &allocator() {
  static auto *only = new CachingAllocator;
  return *only;
}

void CachingAllocator::release(void *held) {
  std::unique_ptr<Block> block(static_cast<Block *>(held));
  std::scoped_lock lock(allocator().mutex);
  allocator().usedBytes -= block->kind.second;
  allocator().unused.emplace(block->kind, block->data);
}

/// PyTorch looks it up by this name.
struct CUDAHooks final : at::CUDAHooksInterface {
  explicit CUDAHooks(at::CUDAHooksArgs) {}
  void init() const override {}
  bool isBuilt() const override { return true; }
  bool hasCUDA() const override { return true; }
  bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
};

at::Tensor emptyStrided(at::IntArrayRef sizes, at::IntArrayRef strides,
                        std::optional<at::ScalarType> type, std::optional<at::Layout>,
                        std::optional<at::Device> device, std::optional<bool>) {
  c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_strided_generic(sizes, strides, &allocator(),
                                           c10::DispatchKeySet(c10::DispatchKey::CUDA),
                                           c10::dtype_or_default(type));
}

at::Tensor empty(at::IntArrayRef sizes, std::optional<at::ScalarType> type,
                 std::optional<at::Layout>, std::optional<at::Device> device, std::optional<bool>,
                 std::optional<at::MemoryFormat> format) {
  c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_generic(sizes, &allocator(), c10::DispatchKeySet(c10::DispatchKey::CUDA),
                                   c10::dtype_or_default(type), format);
}

const at::Tensor &resizeTo(const at::Tensor &tensor, at::IntArrayRef sizes,
                           std::optional<at::MemoryFormat>) {
  if (tensor.sizes() != sizes) {
    at::Tensor fresh = empty(sizes, tensor.scalar_type(), {}, tensor.device(), {}, {});
    tensor.unsafeGetTensorImpl()->set_storage_keep_dtype(fresh.storage());
    tensor.unsafeGetTensorImpl()->set_sizes_and_strides(sizes, fresh.strides(), 0);
  }
  return tensor; // NOLINT(bugprone-return-const-ref-from-parameter): the op's signature.
}

at::Tensor &setStorage(at::Tensor &tensor, at::Storage storage, int64_t offset,
                       at::IntArrayRef sizes, at::IntArrayRef strides) {
  size_t sizeBytes = at::detail::computeStorageNbytes(sizes, strides, tensor.itemsize(), offset);
  if (storage.nbytes() < sizeBytes) {
    TORCH_CHECK(storage.nbytes() == 0, "only an empty storage can grow");
    c10::DeviceGuard guard(storage.device());
    storage.set_data_ptr_noswap(allocator().allocate(sizeBytes));
    storage.set_nbytes(sizeBytes);
  }
  tensor.unsafeGetTensorImpl()->set_storage_keep_dtype(std::move(storage));
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(sizes, strides, offset);
  return tensor;
}

at::Tensor onHost(const at::Tensor &tensor) {
  if (!tensor.is_cuda())
    return tensor;
  c10::DeviceGuard guard(tensor.device());
  // The double takes a blocking wait for a stalled rank as a fault.
  cudaError_t state = cudaErrorNotReady;
  while ((state = cudaStreamQuery(nullptr)) == cudaErrorNotReady)
    std::this_thread::yield();
  check(state);
  return at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.scalar_type());
}

at::Tensor &copy(at::Tensor &target, const at::Tensor &source, bool) {
  onHost(target).copy_(onHost(source));
  return target;
}

at::Tensor copyAndResize(const at::Tensor &source, const at::Tensor &target) {
  onHost(resizeTo(target, source.sizes(), {})).copy_(onHost(source));
  return target;
}

void runOnCpu(const c10::OperatorHandle &op, torch::jit::Stack *stack) {
  at::native::cpu_fallback(op, stack, /*error_on_views=*/true);
}

} // namespace

namespace at {
REGISTER_CUDA_HOOKS(CUDAHooks);
} // namespace at
C10_REGISTER_GUARD_IMPL(CUDA, Devices)

TORCH_LIBRARY_IMPL(aten, CUDA, library) {
  library.impl("empty.memory_format", empty);
  library.impl("empty_strided", emptyStrided);
  library.impl("resize_", resizeTo);
  library.impl("set_.source_Storage_storage_offset", setStorage);
  library.impl("copy_", copy);
  library.impl("_copy_from_and_resize", copyAndResize);
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("view", at::native::view);
  library.impl("_reshape_alias", at::native::_reshape_alias);
}

TORCH_LIBRARY_IMPL(_, CUDA, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<runOnCpu>());
}

/// The most bytes that tensors have held at once since the last call.
extern "C" [[gnu::visibility("default")]] size_t takePeakBytes() {
  return std::exchange(allocator().peakBytes, allocator().usedBytes);
}
