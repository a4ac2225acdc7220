#include "devices/Buckets.h"
#include "test/devices/TestTensors.h"

namespace shoal::runtime {
namespace {

using enum ElementType;
constexpr int64_t host = Device::hostIndex;

class Group : public OnDevices {
protected:
  int64_t gpusNeeded() const override { return 4; }

  DeviceGroup &group() {
    if (!opened)
      opened = take(isOnGpus() ? DeviceGroup::openGpus() : DeviceGroup::openCpus(4));
    return *opened;
  }

  DeviceTensor on(int64_t device, const Values &values, const std::optional<Shape> &shape = {},
                  ElementType type = F32) {
    return tensorOn(take(group().device(device)), values, type, shape);
  }

  /// A [4, 2] matrix that has these rows, all of whose values are `value`.
  DeviceTensor sparseOn(int64_t device, const Values &rows, double value,
                        bool isCoalesced = false) {
    DeviceTensor tensor = on(device, Values(2 * rows.size(), value), Shape{std::ssize(rows), 2});
    tensor.sparse = std::make_shared<SparseIndex>(
        SparseIndex{{4, 2}, on(device, rows, Shape{1, std::ssize(rows)}, I64), isCoalesced});
    return tensor;
  }

  Shape lengthsOf(int64_t rows, Shape chunkSizes = {}) {
    Shape lengths;
    for (const DeviceTensor &piece : take(group().scatter(
             on(host, countFrom(0, rows)), {0, 1, 2, 3}, {.chunkSizes = std::move(chunkSizes)})))
      lengths.push_back(piece.shape[0]);
    return lengths;
  }

private:
  std::optional<DeviceGroup> opened;
};

testing::AssertionResult holds(const DeviceTensor &tensor, int64_t device, const Values &values) {
  if (tensor.device->index() == device && valuesOf(tensor) == values)
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << tensor.device->name() << " has " << testing::PrintToString(valuesOf(tensor));
}

TEST_P(Group, FindsDevicesByName) {
  EXPECT_EQ(take(group().indexOf(isOnGpus() ? "cuda:2" : "cpu:2")), 2);
  EXPECT_EQ(take(group().indexOf("host")), host);
  EXPECT_TRUE(failsWith(group().indexOf("tpu:0"), "tpu:0"));
}

TEST_P(Group, BroadcastCopiesToAllButTheSourcesDevice) {
  for (int64_t home : {host, int64_t{1}, int64_t{2}}) {
    for (const DeviceList &targets : {DeviceList{3, 1, 0}, DeviceList{0, 0, 1}}) {
      DeviceTensor source = on(home, {1, 2, 3});
      DeviceTensors copies = take(group().broadcast(source, targets));
      for (size_t index = 0; index < targets.size(); ++index) {
        EXPECT_TRUE(holds(copies.at(index), targets[index], {1, 2, 3}));
        EXPECT_EQ(copies[index].data == source.data, targets[index] == home);
      }
    }
  }
  EXPECT_TRUE(failsWith(group().broadcast(on(0, {1}), {-1}), "no device -1"));
}

TEST_P(Group, BroadcastFillsOutputs) {
  DeviceTensor source = transposed(on(0, {1, 2, 3, 4}, Shape{2, 2}));
  DeviceTensors outputs{on(1, Values(4), Shape{2, 2}), on(0, Values(4), Shape{2, 2})};
  ASSERT_TRUE(succeeds(group().broadcastInto(source, outputs)));
  EXPECT_TRUE(holds(outputs[0], 1, {1, 3, 2, 4}));
  EXPECT_TRUE(holds(outputs[1], 0, {1, 3, 2, 4}));
  EXPECT_TRUE(
      failsWith(group().broadcastInto(source, {on(1, Values(4))}), "output 0 is 4xf32", "2x2xf32"));
  EXPECT_TRUE(
      failsWith(group().broadcastInto(on(0, {1}), {on(host, {0})}), "output 0 is on the host"));
}

TEST_P(Group, TheTwoBucketRules) {
  DeviceTensors tensors;
  for (int64_t elements : {4, 4, 4, 12, 1})
    tensors.push_back(on(host, Values(elements)));
  tensors.insert(tensors.end(), {on(host, {1}, {}, I32), sparseOn(host, {0}, 1)});
  using Buckets = std::vector<std::vector<size_t>>;
  EXPECT_EQ(planBuckets(tensors, 40, BucketRule::CloseWhenFull),
            (Buckets{{0, 1, 2}, {3}, {4}, {5}, {6}}));
  EXPECT_EQ(planBuckets(tensors, 40, BucketRule::CloseBeforeOverflow),
            (Buckets{{0, 1}, {2}, {3}, {4}, {5}, {6}}));
}

TEST_P(Group, BroadcastCoalescedKeepsOrderAndSparseness) {
  DeviceTensors tensors{on(2, {1, 2, 3}),
                        sparseOn(2, {1, 3}, 5, true),
                        on(2, {7}, {}, I16),
                        on(2, {}),
                        transposed(on(2, {1, 2, 3, 4}, Shape{2, 2})),
                        sparseOn(2, {2, 2, 0}, 1)};
  DeviceList targets{2, 0, 3};
  for (int64_t limit : {int64_t{0}, int64_t{16}, DeviceGroup::defaultBucketBytes}) {
    std::vector<DeviceTensors> rows = take(group().broadcastCoalesced(tensors, targets, limit));
    for (size_t index = 0; index < tensors.size(); ++index) {
      EXPECT_EQ(rows[0][index].data, tensors[index].data);
      for (size_t row = 0; row < targets.size(); ++row) {
        EXPECT_TRUE(holds(rows[row][index], targets[row], valuesOf(tensors[index])));
        EXPECT_EQ(rows[row][index].shape, tensors[index].shape);
      }
    }
    EXPECT_TRUE(rows[2][1].sparse->isCoalesced);
    EXPECT_FALSE(rows[2][5].sparse->isCoalesced);
  }
  EXPECT_TRUE(
      failsWith(group().broadcastCoalesced(tensors, {0, 2}), "tensor 0", "first listed device"));
}

TEST_P(Group, ReduceAddSumsOnTheDestination) {
  DeviceTensors inputs{on(2, {100, 200}), on(0, {1, 2}), on(1, {10, 20})};
  EXPECT_TRUE(holds(take(group().reduceAdd(inputs, 1)), 1, {111, 222}));
  EXPECT_TRUE(holds(take(group().reduceAdd(inputs)), 0, {111, 222}));
  EXPECT_TRUE(holds(inputs[2], 1, {10, 20}));
  EXPECT_EQ(take(group().reduceAdd({inputs[0]}, 2)).data, inputs[0].data);
  EXPECT_TRUE(holds(
      take(group().reduceAdd({on(0, {256}, {}, BF16), on(1, {1}, {}, BF16), on(2, {1}, {}, BF16)})),
      0, {258}));

  EXPECT_TRUE(failsWith(group().reduceAdd(inputs, 3), "no input is on the destination"));
  EXPECT_TRUE(
      failsWith(group().reduceAdd({inputs[1], on(host, {1, 2})}), "input 1 is on the host"));
  EXPECT_TRUE(failsWith(group().reduceAdd({inputs[1], on(1, {1})}), "input 1 is 1xf32", "2xf32"));
  EXPECT_TRUE(
      failsWith(group().reduceAdd({inputs[1], on(1, {1, 2}, {}, I32)}), "input 1 is 2xi32"));
  EXPECT_TRUE(failsWith(group().reduceAdd({}), "at least one"));
}

TEST_P(Group, WithoutNcclASumStartsFromTheDestinationsLastInput) {
  // In list order, or from the destination's first input, the 1 would be lost.
  EXPECT_TRUE(
      holds(take(group().reduceAdd({on(0, {1e30}), on(1, {1}), on(1, {-1e30})}, 1)), 1, {1}));
}

TEST_P(Group, ReduceAddCoalescedTakesSparseAndDense) {
  std::vector<DeviceTensors> inputs{
      {on(1, {1, 2}), sparseOn(1, {0, 3}, 1), sparseOn(1, {1}, 1), on(1, {5}, {}, I64), on(1, {3})},
      {on(0, {10, 20}), sparseOn(0, {3}, 2), on(0, Values(8, 2), Shape{4, 2}), on(0, {6}, {}, I64),
       on(0, {4})}};
  for (int64_t limit : {int64_t{0}, DeviceGroup::defaultBucketBytes}) {
    DeviceTensors sums = take(group().reduceAddCoalesced(inputs, 1, limit));
    EXPECT_TRUE(holds(sums.at(0), 1, {11, 22}));
    EXPECT_TRUE(holds(sums.at(1), 1, {1, 1, 0, 0, 0, 0, 3, 3}));
    EXPECT_TRUE(holds(sums.at(2), 1, {2, 2, 3, 3, 2, 2, 2, 2}));
    EXPECT_TRUE(holds(sums.at(3), 1, {11}));
    EXPECT_TRUE(holds(sums.at(4), 1, {7}));
    EXPECT_TRUE(sums[1].sparse && !sums[2].sparse);
  }
  EXPECT_TRUE(
      failsWith(group().reduceAddCoalesced({{sparseOn(0, {4}, 1)}, {inputs[1][2]}}), "index 4"));
  inputs[1].pop_back();
  EXPECT_TRUE(failsWith(group().reduceAddCoalesced(inputs), "list 1 has 4 tensors"));
}

TEST_P(Group, ScatterDealsPiecesUntilNoneIsLeft) {
  EXPECT_EQ(lengthsOf(10), (Shape{3, 3, 3, 1}));
  EXPECT_EQ(lengthsOf(9), (Shape{3, 3, 3}));
  EXPECT_EQ(lengthsOf(5), (Shape{2, 2, 1}));
  EXPECT_EQ(lengthsOf(2), (Shape{1, 1}));
  EXPECT_EQ(lengthsOf(0), (Shape{0, 0, 0, 0}));
  EXPECT_EQ(lengthsOf(5, {4, 0, 1, 0}), (Shape{4, 0, 1, 0}));
  DeviceTensor source = on(0, {1, 2, 3});
  EXPECT_TRUE(failsWith(group().scatter(source, {0, 1}, {.chunkSizes = {3}}),
                        "1 chunk size for 2 devices"));
  EXPECT_TRUE(failsWith(group().scatter(source, {0, 1}, {.chunkSizes = {4, -1}}), "add up to 3"));
  EXPECT_TRUE(failsWith(group().scatter(source, {}, {}), "at least one"));
  EXPECT_TRUE(failsWith(group().scatter(source, {0}, {.dim = -2}), "no dimension -2"));
}

TEST_P(Group, ScatterAndGatherKeepTheOrderInMemory) {
  DeviceTensor source = transposed(on(1, countFrom(0, 24), Shape{2, 3, 4}));
  DeviceTensors pieces = take(group().scatter(source, {2, 1}, {.dim = -1}));
  EXPECT_TRUE(holds(pieces[0], 2, {0, 1, 12, 13, 4, 5, 16, 17, 8, 9, 20, 21}));
  EXPECT_EQ(pieces[0].order(), (Shape{1, 0, 2}));
  EXPECT_EQ(pieces[1].data.get(), source.data.get() + 2 * sizeof(float));
  for (int64_t destination : {host, int64_t{3}}) {
    DeviceTensor whole = take(group().gather(pieces, -1, destination));
    EXPECT_TRUE(holds(whole, destination, valuesOf(source)));
    EXPECT_EQ(whole.order(), (Shape{1, 0, 2}));
  }
  pieces[0] = take(copyTo(pieces[0].device, pieces[0], /*keepOrder=*/false));
  DeviceTensor mixed = take(group().gather(pieces, 2));
  EXPECT_TRUE(holds(mixed, 0, valuesOf(source)));
  EXPECT_TRUE(mixed.isContiguous());
}

TEST_P(Group, ScatterAndGatherFillOutputs) {
  DeviceTensors pieces{on(0, Values(2), Shape{2, 1}), on(3, Values(4), Shape{2, 2})};
  ASSERT_TRUE(succeeds(group().scatterInto(on(0, countFrom(0, 6), Shape{2, 3}), pieces, 1)));
  EXPECT_TRUE(holds(pieces[1], 3, {1, 2, 4, 5}));
  DeviceTensor whole = on(host, Values(6), Shape{2, 3});
  ASSERT_TRUE(succeeds(group().gatherInto(pieces, whole, 1)));
  EXPECT_TRUE(holds(whole, host, countFrom(0, 6)));

  EXPECT_TRUE(failsWith(group().scatterInto(whole, {pieces[1]}, 1), "add up to 2"));
  EXPECT_TRUE(failsWith(group().scatterInto(whole, pieces, 0), "output 0 is 2x1xf32"));
  EXPECT_TRUE(failsWith(group().gather(pieces, 0), "input 1 is 2x2xf32"));
  EXPECT_TRUE(failsWith(group().gather({pieces[0], on(1, {1, 2})}, 1), "input 1 is 2xf32"));
  EXPECT_TRUE(failsWith(group().gather({whole}), "input 0 is on the host"));
  EXPECT_TRUE(
      failsWith(group().gatherInto(pieces, on(0, Values(6)), 1), "the inputs make 2x3xf32"));
}

SHOAL_ON_CPU_AND_GPU(Group);

} // namespace
} // namespace shoal::runtime
