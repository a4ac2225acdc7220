#include "devices/Buckets.h"

#include <map>

namespace shoal::runtime {

std::vector<std::vector<size_t>> planBuckets(const DeviceTensors &tensors, int64_t limitBytes,
                                             BucketRule rule) {
  struct Open {
    size_t bucket;
    int64_t bytes;
  };
  std::vector<std::vector<size_t>> buckets;
  std::map<std::pair<ElementType, bool>, Open> open;
  for (size_t position = 0; position < tensors.size(); ++position) {
    const DeviceTensor &tensor = tensors[position];
    int64_t bytes = tensor.sizeBytes() + (tensor.sparse ? tensor.sparse->indices.sizeBytes() : 0);
    auto [entry, isNew] = open.try_emplace({tensor.type, tensor.sparse != nullptr});
    Open &current = entry->second;
    if (isNew || (rule == BucketRule::CloseWhenFull ? current.bytes >= limitBytes
                                                    : current.bytes + bytes > limitBytes)) {
      current = {buckets.size(), 0};
      buckets.emplace_back();
    }
    buckets[current.bucket].push_back(position);
    current.bytes += bytes;
  }
  return buckets;
}

Result<DeviceTensor> flatten(const DeviceTensors &tensors) {
  const DeviceTensor &first = tensors.front();
  int64_t elements = 0;
  for (const DeviceTensor &tensor : tensors)
    elements += tensor.elements();
  if (tensors.size() == 1 && first.isContiguous())
    return first.viewAt(0, {elements});
  SHOAL_LET(flat, DeviceTensor::allocate(first.device, first.type, {elements}));
  DeviceTensors views = unflatten(flat, tensors);
  std::vector<Segment> segments;
  for (size_t index = 0; index < tensors.size(); ++index) {
    if (tensors[index].isContiguous())
      segments.push_back({.source = tensors[index].data.get(),
                          .target = views[index].data.get(),
                          .columns = views[index].elements()});
    else
      SHOAL_TRY(startCopy(tensors[index], views[index]));
  }
  SHOAL_TRY(flat.device->transform({flat.type, flat.type}, segments));
  SHOAL_TRY(flat.device->synchronize());
  return std::move(flat);
}

DeviceTensors unflatten(const DeviceTensor &flat, const DeviceTensors &like) {
  DeviceTensors views;
  int64_t offset = 0;
  for (const DeviceTensor &tensor : like) {
    views.push_back(flat.viewAt(offset, tensor.shape));
    offset += tensor.elements();
  }
  return views;
}

DeviceTensors pick(const DeviceTensors &tensors, std::span<const size_t> positions) {
  DeviceTensors picked;
  for (size_t position : positions)
    picked.push_back(tensors[position]);
  return picked;
}

} // namespace shoal::runtime
