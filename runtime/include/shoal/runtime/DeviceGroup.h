// Moving tensors among the devices of one process, with no ranks.
#ifndef SHOAL_RUNTIME_DEVICEGROUP_H
#define SHOAL_RUNTIME_DEVICEGROUP_H

#include "shoal/runtime/DeviceTensor.h"

namespace shoal::runtime {

using DeviceTensors = std::vector<DeviceTensor>;
/// Indices of a group's devices. Results follow their order.
using DeviceList = std::vector<int64_t>;

/// A call's inputs must be ready, and its results are when it returns; its copies overlap. One
/// thread at a time may call a group.
class DeviceGroup {
public:
  static constexpr int64_t defaultBucketBytes = 10 << 20;

  /// Every GPU of the machine.
  static Result<DeviceGroup> openGpus();
  /// Devices that are host memory.
  static Result<DeviceGroup> openCpus(int64_t count);

  int64_t size() const { return std::ssize(devices); }
  /// Device::hostIndex names the host.
  Result<std::shared_ptr<Device>> device(int64_t index) const;
  /// From "gpu:1" (or "cuda:1"), "cpu:1" or "host".
  Result<int64_t> indexOf(std::string_view name) const;

  /// The entry for the source's own device is the source itself.
  Result<DeviceTensors> broadcast(const DeviceTensor &source, const DeviceList &targets);
  Status broadcastInto(const DeviceTensor &source, const DeviceTensors &outputs);

  /// The tensors lie on the first listed device. Returns [device][tensor], where row 0 is the
  /// inputs; the copies of one bucket are views of one buffer.
  Result<std::vector<DeviceTensors>> broadcastCoalesced(const DeviceTensors &tensors,
                                                        const DeviceList &targets,
                                                        int64_t bucketBytes = defaultBucketBytes);

  /// The sum, on a device that holds one of the inputs: by default the current GPU, or cpu:0. A
  /// lone input is returned as it is. 16-bit floats add up in f32. The sum is sparse if all inputs
  /// are.
  Result<DeviceTensor> reduceAdd(const DeviceTensors &inputs,
                                 std::optional<int64_t> destination = {});
  /// From [device][tensor] to one sum for each tensor.
  Result<DeviceTensors> reduceAddCoalesced(const std::vector<DeviceTensors> &inputs,
                                           std::optional<int64_t> destination = {},
                                           int64_t bucketBytes = defaultBucketBytes);

  struct ScatterOptions {
    /// Negative counts from the end.
    int64_t dim = 0;
    /// One for each device. If empty, pieces of ceil(length / devices) are dealt until none is
    /// left, so the last devices may get none.
    std::vector<int64_t> chunkSizes;
    /// Entry i is null, or the cudaStream_t of target i that carries its copy.
    std::vector<void *> streams;
  };

  /// The piece for the source's own device is a view of the source.
  Result<DeviceTensors> scatter(const DeviceTensor &source, const DeviceList &targets,
                                const ScatterOptions &options);
  Status scatterInto(const DeviceTensor &source, const DeviceTensors &outputs, int64_t dim = 0,
                     const std::vector<void *> &streams = {});

  /// Concatenates, on a device or the host. The result keeps an order of dimensions in memory that
  /// all inputs share.
  Result<DeviceTensor> gather(const DeviceTensors &inputs, int64_t dim = 0,
                              std::optional<int64_t> destination = {});
  Status gatherInto(const DeviceTensors &inputs, const DeviceTensor &output, int64_t dim = 0);

private:
  class Nccl;

  DeviceGroup() = default;
  Result<std::shared_ptr<Device>> target(int64_t index) const;
  Result<int64_t> orCurrent(std::optional<int64_t> destination) const;
  bool holds(const DeviceTensor &tensor) const;
  Status checkOnDevices(const DeviceTensors &tensors, std::string_view role) const;
  Status checkSource(const DeviceTensor &source) const;
  Status finish(Status started) const;
  bool suitsNccl(const DeviceTensors &tensors) const;
  Status runOnNccl(CollectiveKind kind, const DeviceTensors &sources, const DeviceTensors &targets,
                   int64_t root);
  Status broadcastBucket(const DeviceTensors &tensors, const DeviceList &targets,
                         std::vector<DeviceTensors> &copies);
  Result<DeviceTensor> addDense(const DeviceTensors &inputs, size_t root);
  Result<DeviceTensor> addSparse(const DeviceTensors &inputs, size_t root);

  std::shared_ptr<Device> host;
  std::vector<std::shared_ptr<Device>> devices;
  /// Null for CPU devices.
  std::shared_ptr<Nccl> nccl;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DEVICEGROUP_H
