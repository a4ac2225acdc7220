// Tensors from and to lists of numbers, and tests that run on CPU devices and on GPUs.
#ifndef SHOAL_RUNTIME_TEST_DEVICES_TESTTENSORS_H
#define SHOAL_RUNTIME_TEST_DEVICES_TESTTENSORS_H

#include "shoal/runtime/Coalesced.h"
#include "support/Elements.h"
#include "test/gpu/TestGpus.h"

#include <numeric>
#include <thread>

namespace shoal::runtime {

using Values = std::vector<double>;

inline Values countFrom(double first, int64_t count) {
  Values values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// A vector, unless a shape is given.
inline DeviceTensor tensorOn(const std::shared_ptr<Device> &device, const Values &values,
                             ElementType type = ElementType::F32,
                             const std::optional<Shape> &shape = {}) {
  DeviceTensor tensor = take(
      DeviceTensor::allocate(makeHostDevice(), type, shape.value_or(Shape{std::ssize(values)})));
  withType(type, [&]<typename T>(T) {
    for (size_t i = 0; i < values.size(); ++i)
      reinterpret_cast<T *>(tensor.data.get())[i] = static_cast<T>(static_cast<Wide<T>>(values[i]));
  });
  return take(copyTo(device, tensor));
}

/// Dense and row-major.
inline Values valuesOf(const DeviceTensor &tensor) {
  DeviceTensor copy = take(copyTo(makeHostDevice(), take(toDense(tensor)), /*keepOrder=*/false));
  Values values(copy.elements());
  withType(copy.type, [&]<typename T>(T) {
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<double>(
          static_cast<Wide<T>>(reinterpret_cast<const T *>(copy.data.get())[i]));
  });
  return values;
}

inline DeviceTensor transposed(DeviceTensor matrix) {
  std::swap(matrix.shape[0], matrix.shape[1]);
  std::swap(matrix.strides[0], matrix.strides[1]);
  return matrix;
}

class OnDevices : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override {
    if (std::string reason = isOnGpus() ? whyNoGpus(gpusNeeded()) : ""; !reason.empty())
      GTEST_SKIP() << reason;
  }

  virtual int64_t gpusNeeded() const { return 1; }
  static bool isOnGpus() { return GetParam() == "Gpu"; }

  using Body = std::function<void(const GroupMember &, const std::shared_ptr<Device> &)>;

  static void onMesh(const Topology &topology, const Body &body) {
    std::unique_ptr<Job> job = startLocalJob();
    std::unique_ptr<Collectives> collectives =
        isOnGpus() ? take(gpus().connect(topology, *job, {})) : connectLocal(topology);
    std::vector<std::jthread> threads;
    for (int64_t rank = 0; rank < rankCount(topology.mesh); ++rank)
      threads.emplace_back(
          body, GroupMember{*collectives, topology, rank},
          isOnGpus()
              ? take(gpus().openDevice(static_cast<GpuCollectives &>(*collectives).deviceOf(rank)))
              : makeHostDevice());
  }
};

#define SHOAL_ON_CPU_AND_GPU(Suite)                                                                \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("Cpu", "Gpu"),                                 \
                           [](const auto &test) { return test.param; })

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_TEST_DEVICES_TESTTENSORS_H
