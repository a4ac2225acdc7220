#include "gpu/Crew.h"
#include "gpu/Module.h"
#include "gpu/kernels/KernelLibrary.h"
#include "gpu/kernels/QuantizeKernels.h"

#include <set>

namespace shoal::runtime::cuda {
namespace {

/// Touches its GPU only when first given work, since a context costs much memory.
class GpuDevice final : public Device {
public:
  explicit GpuDevice(int64_t ordinal) : ordinal(static_cast<int>(ordinal)) {}

  int64_t index() const override { return ordinal; }
  bool isGpu() const override { return true; }

  Result<std::shared_ptr<std::byte>> allocate(int64_t sizeBytes) override {
    DeviceScope scope(ordinal);
    SHOAL_TRY(scope.status());
    SHOAL_LET(memory, allocateDevice(sizeBytes));
    return std::shared_ptr<std::byte>(std::move(memory));
  }

  Status copy(const RowCopy &rows, const Device &peer, void *carrier) override {
    if (rows.rows == 0 || rows.rowBytes == 0)
      return {};
    DeviceScope scope(ordinal);
    SHOAL_TRY(scope.status());
    SHOAL_TRY(checkStream(carrier));
    SHOAL_TRY(reach(peer));
    SHOAL_LET(stream, use(static_cast<cudaStream_t>(carrier)));
    auto isPitch = [&](int64_t stride) { return stride >= rows.rowBytes && stride <= INT32_MAX; };
    if (rows.rows > 1 && isPitch(rows.sourceStrideBytes) && isPitch(rows.targetStrideBytes)) {
      SHOAL_CUDA(cudaMemcpy2DAsync(rows.target, rows.targetStrideBytes, rows.source,
                                   rows.sourceStrideBytes, rows.rowBytes, rows.rows,
                                   cudaMemcpyDefault, stream));
      return {};
    }
    for (int64_t row = 0; row < rows.rows; ++row)
      SHOAL_CUDA(cudaMemcpyAsync(rows.target + row * rows.targetStrideBytes,
                                 rows.source + row * rows.sourceStrideBytes, rows.rowBytes,
                                 cudaMemcpyDefault, stream));
    return {};
  }

  Status checkStream(void *stream) const override {
    int owner = ordinal;
    if (stream)
      SHOAL_CUDA(cudaStreamGetDevice(static_cast<cudaStream_t>(stream), &owner));
    return owner == ordinal ? Status()
                            : makeError("the stream belongs to gpu:", owner, ", not to ", name());
  }

  Status transform(const Transform &how, std::span<const Segment> segments) override {
    DeviceScope scope(ordinal);
    SHOAL_TRY(scope.status());
    if (!kernels) {
      SHOAL_LET(loaded, BuiltInKernels::get());
      kernels = loaded;
    }
    SHOAL_LET(stream, use(nullptr));
    return kernels->transform(how, segments, stream);
  }

  Status quantize(const Quantization &how, ElementType type,
                  std::span<const GroupSegment> segments) override {
    DeviceScope scope(ordinal);
    SHOAL_TRY(scope.status());
    SHOAL_LET(stream, use(nullptr));
    return launchQuantize(how, type, segments, stream);
  }

  Status synchronize() override {
    for (cudaStream_t stream : std::exchange(busy, {}))
      SHOAL_CUDA(cudaStreamSynchronize(stream));
    return {};
  }

private:
  Result<cudaStream_t> use(cudaStream_t stream) {
    if (!stream && !own) {
      SHOAL_LET(created, createStream());
      own = std::move(created);
    }
    return *busy.insert(stream ? stream : own.get()).first;
  }

  /// Without peer access, CUDA takes a copy between two GPUs through the host.
  Status reach(const Device &peer) {
    auto other = static_cast<int>(peer.index());
    if (!peer.isGpu() || other == ordinal || !reached.insert(other).second)
      return {};
    int canAccess = 0;
    SHOAL_CUDA(cudaDeviceCanAccessPeer(&canAccess, ordinal, other));
    // It fails if someone has already enabled it, or there are too many peers; the copy works
    // anyway.
    if (canAccess && cudaDeviceEnablePeerAccess(other, 0) != cudaSuccess)
      (void)cudaGetLastError();
    return {};
  }

  int ordinal;
  const BuiltInKernels *kernels = nullptr;
  Stream own;
  std::set<cudaStream_t> busy;
  std::set<int> reached;
};

} // namespace

Result<std::shared_ptr<Device>> openGpu(int64_t index) {
  SHOAL_LET(count, countDevices());
  if (index < 0 || index >= count)
    return makeError("there is no GPU ", index, "; this machine has ", count);
  return std::make_shared<GpuDevice>(index);
}

} // namespace shoal::runtime::cuda
