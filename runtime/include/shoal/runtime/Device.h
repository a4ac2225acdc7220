// A place where tensors live: the host, a GPU, or host memory that plays a device.
#ifndef SHOAL_RUNTIME_DEVICE_H
#define SHOAL_RUNTIME_DEVICE_H

#include "shoal/runtime/Quantization.h"
#include "shoal/runtime/Segment.h"
#include "shoal/runtime/Shapes.h"
#include "shoal/runtime/Status.h"

#include <cstddef>
#include <memory>

namespace shoal::runtime {

/// target = cast(combine(each peer's source) * scale / divisor), with 16-bit floats in f32.
struct Transform {
  /// The two are equal, or one is F32 and the other a 16-bit float.
  ElementType sourceType = ElementType::F32, targetType = ElementType::F32;
  int64_t peers = 1;
  /// Peers are combined in order. `divisor`, and not this, makes an average.
  Reduction reduction = Reduction::Sum;
  /// Must be 1 unless the types are floats.
  double scale = 1;
  int64_t divisor = 1;

  bool operator==(const Transform &) const = default;
};

/// Equally spaced runs of bytes.
struct RowCopy {
  const std::byte *source = nullptr;
  std::byte *target = nullptr;
  int64_t rowBytes = 0, rows = 1, sourceStrideBytes = 0, targetStrideBytes = 0;
};

/// Work runs in the order given, and may go on until `synchronize` returns; what it uses must live
/// that long. One thread at a time may call a device.
class Device {
public:
  static constexpr int64_t hostIndex = -1;

  virtual ~Device() = default;

  virtual int64_t index() const = 0;
  virtual bool isGpu() const = 0;
  /// "gpu:1", "cpu:1" or "host".
  std::string name() const;

  /// Aligned to 64 bytes or more, and holding anything.
  virtual Result<std::shared_ptr<std::byte>> allocate(int64_t sizeBytes) = 0;

  /// One side is this device's memory, and the other is `peer`'s, which is a GPU only if this is.
  /// `stream` is null, or a cudaStream_t of this device that is to carry the copy.
  virtual Status copy(const RowCopy &rows, const Device &peer, void *stream) = 0;
  /// Refuses a stream that is not this device's.
  virtual Status checkStream(void *stream) const = 0;

  /// Works on this device's memory; on a GPU, 128 segments are one launch.
  virtual Status transform(const Transform &how, std::span<const Segment> segments) = 0;
  /// Likewise, with 64 segments to a launch. `type` is that of their values: F32, BF16 or F16.
  virtual Status quantize(const Quantization &how, ElementType type,
                          std::span<const GroupSegment> segments) = 0;

  virtual Status synchronize() = 0;
};

/// Host memory, as the host itself or as the CPU device with this index.
std::shared_ptr<Device> makeHostDevice(int64_t index = Device::hostIndex);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DEVICE_H
