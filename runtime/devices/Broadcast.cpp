#include "devices/Buckets.h"

namespace shoal::runtime {

Result<DeviceTensors> DeviceGroup::broadcast(const DeviceTensor &source,
                                             const DeviceList &targets) {
  SHOAL_TRY(checkSource(source));
  DeviceTensors results, fresh;
  for (int64_t index : targets) {
    SHOAL_LET(device, target(index));
    if (device == source.device) {
      results.push_back(source);
      continue;
    }
    SHOAL_LET(copy, source.sparse ? copyTo(device, source)
                                  : DeviceTensor::allocate(device, source.type, source.shape,
                                                           source.order()));
    results.push_back(copy);
    if (!source.sparse)
      fresh.push_back(copy);
  }
  if (!fresh.empty())
    SHOAL_TRY(broadcastInto(source, fresh));
  return results;
}

Status DeviceGroup::broadcastInto(const DeviceTensor &source, const DeviceTensors &outputs) {
  SHOAL_TRY(checkSource(source));
  SHOAL_TRY(checkOnDevices(outputs, "output"));
  for (size_t index = 0; index < outputs.size(); ++index) {
    const DeviceTensor &output = outputs[index];
    if (source.sparse || output.sparse)
      return makeError(
          "a sparse tensor cannot be broadcast into given outputs; name devices instead");
    if (output.shape != source.shape || output.type != source.type)
      return makeError("output ", index, " is ", describe(output.type, output.shape),
                       ", but the source is ", describe(source.type, source.shape));
  }
  DeviceTensors all = outputs;
  all.push_back(source);
  if (suitsNccl(all))
    return runOnNccl(CollectiveKind::Broadcast, all, all, std::ssize(outputs));
  for (const DeviceTensor &output : outputs)
    if (Status status = startCopy(source, output); !status.ok())
      return finish(status);
  return finish({});
}

/// Sets `copies` to [device][tensor]. A sparse bucket takes a second transfer, for its indices.
Status DeviceGroup::broadcastBucket(const DeviceTensors &tensors, const DeviceList &targets,
                                    std::vector<DeviceTensors> &copies) {
  SHOAL_LET(flat, flatten(tensors));
  SHOAL_LET(flats, broadcast(flat, targets));
  for (const DeviceTensor &copy : flats)
    copies.push_back(unflatten(copy, tensors));
  if (!tensors.front().sparse)
    return {};

  DeviceTensors indices;
  for (const DeviceTensor &tensor : tensors)
    indices.push_back(tensor.sparse->indices);
  std::vector<DeviceTensors> indexCopies;
  SHOAL_TRY(broadcastBucket(indices, targets, indexCopies));
  for (size_t row = 0; row < targets.size(); ++row) {
    for (size_t index = 0; index < tensors.size(); ++index) {
      const SparseIndex &original = *tensors[index].sparse;
      copies[row][index].sparse = std::make_shared<SparseIndex>(
          SparseIndex{original.shape, indexCopies[row][index], original.isCoalesced});
    }
  }
  return {};
}

Result<std::vector<DeviceTensors>> DeviceGroup::broadcastCoalesced(const DeviceTensors &tensors,
                                                                   const DeviceList &targets,
                                                                   int64_t bucketBytes) {
  if (targets.empty())
    return makeError("at least one device is needed");
  for (int64_t index : targets)
    SHOAL_TRY(target(index));
  const std::shared_ptr<Device> &first = devices[targets.front()];
  for (size_t index = 0; index < tensors.size(); ++index) {
    SHOAL_TRY(checkSource(tensors[index]).within("tensor ", index));
    if (tensors[index].device != first)
      return makeError("tensor ", index, " is on ", tensors[index].device->name(),
                       ", but all must be on the first listed device, ", first->name());
  }
  std::vector<DeviceTensors> results(targets.size(), tensors);
  DeviceList others(targets.begin() + 1, targets.end());
  if (others.empty())
    return results;
  for (const std::vector<size_t> &bucket :
       planBuckets(tensors, bucketBytes, BucketRule::CloseWhenFull)) {
    std::vector<DeviceTensors> copies;
    SHOAL_TRY(broadcastBucket(pick(tensors, bucket), others, copies));
    for (size_t row = 0; row < others.size(); ++row)
      for (size_t index = 0; index < bucket.size(); ++index)
        results[row + 1][bucket[index]] = copies[row][index];
  }
  return results;
}

} // namespace shoal::runtime
