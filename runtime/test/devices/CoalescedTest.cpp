#include "shoal/runtime/Coalesced.h"
#include "test/devices/TestTensors.h"

#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

namespace shoal::runtime {
namespace {

using enum ElementType;
using Tensors = std::vector<DeviceTensor>;

Values flatten(const nlohmann::json &nested) {
  if (nested.is_number())
    return {nested.get<double>()};
  Values values;
  for (const nlohmann::json &part : nested)
    std::ranges::copy(flatten(part), std::back_inserter(values));
  return values;
}

class Coalesced : public OnDevices {
protected:
  static void onRanks(int64_t ranks, const Body &body) { onMesh({{{"data", ranks}}, {{0}}}, body); }
};

TEST_P(Coalesced, ReduceScatterGivesTheRecordedShares) {
  nlohmann::json cases = nlohmann::json::parse(std::ifstream(SHOAL_COALESCED_CASES));
  ASSERT_FALSE(cases.empty());
  for (const nlohmann::json &recorded : cases) {
    onRanks(std::ssize(recorded["inputs"]), [&](const GroupMember &member, const auto &device) {
      Tensors inputs;
      for (const nlohmann::json &input : recorded["inputs"][member.rank])
        inputs.push_back(
            tensorOn(device, flatten(input), recorded["dtype"] == "float16" ? F16 : F32));
      Tensors shares = take(reduceScatterCoalesced(member, inputs));
      ASSERT_EQ(shares.size(), inputs.size());
      for (size_t index = 0; index < shares.size(); ++index) {
        EXPECT_EQ(valuesOf(shares[index]), flatten(recorded["outputs"][member.rank][index]))
            << recorded["name"];
        EXPECT_EQ(valuesOf(inputs[index]), flatten(recorded["inputs"][member.rank][index]));
      }
    });
  }
}

TEST_P(Coalesced, GatheringTheSharesIsAnAllReduce) {
  std::vector<Shape> shapes{{7}, {}, {0, 3}, {5, 4}, {2}, {9000}};
  std::vector<ElementType> types{F32, BF16, F32, I64, F32, I32};
  for (int64_t ranks : {1, 3, 4}) {
    onRanks(ranks, [&](const GroupMember &member, const auto &device) {
      Tensors inputs;
      for (size_t index = 0; index < shapes.size(); ++index)
        inputs.push_back(tensorOn(device, countFrom(2. * member.rank, elementCount(shapes[index])),
                                  types[index], shapes[index]));
      Tensors gathered =
          take(allGatherCoalesced(member, take(reduceScatterCoalesced(member, inputs)), shapes));
      for (const Tensors &wholes : {gathered, take(allReduceCoalesced(member, inputs))}) {
        for (size_t index = 0; index < shapes.size(); ++index) {
          EXPECT_EQ(describe(wholes[index].type, wholes[index].shape),
                    describe(types[index], shapes[index]));
          EXPECT_EQ(valuesOf(wholes[index]), countFrom(ranks - 1., elementCount(shapes[index])));
        }
      }
    });
  }
}

TEST_P(Coalesced, TakesViewsAndEmptyLists) {
  onRanks(2, [](const GroupMember &member, const auto &device) {
    EXPECT_TRUE(take(reduceScatterCoalesced(member, {})).empty());
    Tensors inputs{transposed(tensorOn(device, countFrom(0, 6), F32, Shape{2, 3}))};
    Tensors shares = take(reduceScatterCoalesced(member, inputs));
    EXPECT_EQ(valuesOf(shares[0]), member.rank == 0 ? (Values{0, 3, 1}) : (Values{4, 2, 5}));
  });
}

TEST_P(Coalesced, ScalesAndNarrowsOnTheWire) {
  onRanks(2, [](const GroupMember &member, const auto &device) {
    Tensors inputs{tensorOn(device, {2 * 257, 6, 10})};
    CoalescedOptions options{Reduction::Sum, 0.5, BF16};
    Tensors sums = take(allReduceCoalesced(member, inputs, options));
    EXPECT_EQ(sums[0].type, F32);
    EXPECT_EQ(valuesOf(sums[0]), (Values{512, 6, 10}));
    EXPECT_EQ(valuesOf(take(reduceScatterCoalesced(member, inputs, options))[0]),
              member.rank == 0 ? (Values{512, 6}) : Values{10});
  });
}

TEST_P(Coalesced, StaysWithinItsGroup) {
  onMesh({{{"outer", 2}, {"inner", 2}}, {{0}}}, [](const GroupMember &member, const auto &device) {
    Tensors inputs{tensorOn(device, countFrom(10. * member.rank, 2))};
    EXPECT_EQ(valuesOf(take(reduceScatterCoalesced(member, inputs))[0]),
              Values{(Values{10, 20, 11, 21}[member.rank])});
  });
}

TEST_P(Coalesced, AWrongShareFailsEveryRank) {
  onRanks(2, [](const GroupMember &member, const auto &device) {
    Tensors shares{tensorOn(device, {1, 2})};
    std::vector<Shape> shapes{{3}};
    EXPECT_TRUE(
        failsWith(allGatherCoalesced(member, shares, shapes), "tensor 0", "has 1 element, not 2"));
  });
}

SHOAL_ON_CPU_AND_GPU(Coalesced);

} // namespace
} // namespace shoal::runtime
