// A tensor in a device's memory.
#ifndef SHOAL_RUNTIME_DEVICETENSOR_H
#define SHOAL_RUNTIME_DEVICETENSOR_H

#include "shoal/runtime/Device.h"

namespace shoal::runtime {

struct SparseIndex;

/// Copies and views share the memory, which lives as long as any of them.
struct DeviceTensor {
  std::shared_ptr<Device> device;
  ElementType type = ElementType::F32;
  /// Strides count elements.
  Shape shape, strides;
  std::shared_ptr<std::byte> data;
  /// If set, the tensor is sparse, and the fields above describe its values: [entries, dense...].
  std::shared_ptr<const SparseIndex> sparse;

  /// `order` lists the dimensions from the slowest in memory to the fastest; empty is row-major.
  static Result<DeviceTensor> allocate(std::shared_ptr<Device> device, ElementType type,
                                       Shape shape, const std::vector<int64_t> &order = {});

  int64_t elements() const { return elementCount(shape); }
  int64_t sizeBytes() const { return elements() * elementBytes(type); }
  bool isContiguous() const;
  std::vector<int64_t> order() const;

  /// The caller keeps these two in range.
  DeviceTensor slice(int64_t dim, int64_t start, int64_t length) const;
  /// Row-major, from this many elements into the memory.
  DeviceTensor viewAt(int64_t offset, Shape viewShape) const;
};

/// Coordinates of a sparse tensor's entries. Entries with equal coordinates add up.
struct SparseIndex {
  /// Of the whole tensor: the sparse dimensions, and then the dense ones.
  Shape shape;
  /// I64 [sparse dimensions, entries], on the device of the values.
  DeviceTensor indices;
  /// Whether the coordinates are sorted and distinct.
  bool isCoalesced = false;
};

/// Refuses a tensor whose fields contradict each other.
Status checkTensor(const DeviceTensor &tensor);

/// Starts a copy between dense tensors of one shape and type, on any two devices. It has ended when
/// both devices have been synchronized. `stream` is null or one of the target's.
Status startCopy(const DeviceTensor &source, const DeviceTensor &target, void *stream = nullptr);

/// A finished copy on `device`: with the dimensions in the same order, or row-major.
Result<DeviceTensor> copyTo(const std::shared_ptr<Device> &device, const DeviceTensor &source,
                            bool keepOrder = true);

/// The tensor itself if it is dense.
Result<DeviceTensor> toDense(const DeviceTensor &tensor);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DEVICETENSOR_H
