// Many small tensors as few flat ones.
#ifndef SHOAL_RUNTIME_DEVICES_BUCKETS_H
#define SHOAL_RUNTIME_DEVICES_BUCKETS_H

#include "shoal/runtime/DeviceGroup.h"

namespace shoal::runtime {

enum class BucketRule : uint8_t {
  /// A tensor is added first, and the bucket closes once it has reached the limit.
  CloseWhenFull,
  /// A bucket closes before the tensor that would take it over the limit.
  CloseBeforeOverflow
};

/// The positions in each bucket, ordered by their first. A bucket has one type, and is all dense or
/// all sparse.
std::vector<std::vector<size_t>> planBuckets(const DeviceTensors &tensors, int64_t limitBytes,
                                             BucketRule rule);

/// The elements of tensors of one type and device, one after another; of a sparse one, its values.
/// A lone contiguous tensor is not copied.
Result<DeviceTensor> flatten(const DeviceTensors &tensors);
/// Views with the shapes of `like`.
DeviceTensors unflatten(const DeviceTensor &flat, const DeviceTensors &like);

DeviceTensors pick(const DeviceTensors &tensors, std::span<const size_t> positions);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DEVICES_BUCKETS_H
