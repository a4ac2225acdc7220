#include "test/devices/QuantizedModel.h"

#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

namespace shoal::runtime {
namespace {

using enum ElementType;
using namespace model;
using DevicePointer = std::shared_ptr<Device>;

const QuantizedOptions int4{{4}};
const Shape square{32, 32};

std::vector<Values> recorded(const char *section) {
  return nlohmann::json::parse(std::ifstream(SHOAL_QUANTIZATION_CASES)).at(section);
}

double peakOf(std::span<const double> values) {
  return std::abs(std::ranges::max(values, {}, [](double value) { return std::abs(value); }));
}

double largestError(Values got, const Values &wanted) {
  std::ranges::transform(got, wanted, got.begin(), std::minus<>());
  return std::ranges::all_of(got, [](double x) { return std::isfinite(x); }) ? peakOf(got)
                                                                             : DBL_MAX;
}

/// Notes one rank's calls.
struct Recorder final : Collectives {
  explicit Recorder(Collectives &inner) : inner(inner) {}
  RankRange localRanks() const override { return inner.localRanks(); }
  Status wait(int64_t rank, const Call &call) override { return inner.wait(rank, call); }
  void abort(const Status &reason) override { inner.abort(reason); }
  Status start(int64_t rank, const Call &call) override {
    int64_t bytes = 0;
    for (const Buffer &buffer : call.buffers)
      bytes += buffer.columns * elementBytes(buffer.type);
    calls.push_back(concat(nameOf(call.kind), " in ", call.group, " of ", bytes));
    return inner.start(rank, call);
  }

  Collectives &inner;
  std::vector<std::string> calls;
};

class Quantized : public OnDevices {
protected:
  static void onTwoByTwo(const Body &body) { onMesh(hostsOf(2, 2), body); }

  static Values reduce(const GroupMember &member, const DeviceTensor &tensor,
                       const QuantizedOptions &options = int4, ErrorFeedback *feedback = nullptr) {
    return valuesOf(take(feedback
                             ? allToAllLocoQuantReduce(member, {&tensor, 1}, options, *feedback)
                             : allToAllQuantReduce(member, {&tensor, 1}, options))[0]);
  }
};

TEST_P(Quantized, FollowsTheDefinitionOnEveryMesh) {
  for (const Topology &topology : {hostsOf(1, 2), hostsOf(3, 1), hostsOf(3, 2), hostsOf(2, 4)}) {
    onMesh(topology, [](const GroupMember &member, const DevicePointer &device) {
      checkReduce(member, device, {{4, 64}, Reduction::Sum});
      checkReduce(member, device, {{8}}, FeedbackOptions{0.5F, 2});
      checkGather(member, device, {8});
      checkGather(member, device, {4, 24});
    });
  }
}

TEST_P(Quantized, TakesAGroupOfAnyAxes) {
  Mesh mesh{{"rack", 2}, {"host", 2}, {"local", 2}};
  onMesh({mesh, {{0, 1, 2}, {0, 1}, {2}, {0, 2}, {0}}}, [](GroupMember member, const auto &device) {
    for (int64_t group : {0, 3, 4}) {
      member.group = group;
      checkReduce(member, device, int4);
    }
  });
}

TEST_P(Quantized, ConstantsAndZerosComeBackUnchanged) {
  onTwoByTwo([](const GroupMember &member, const DevicePointer &device) {
    for (ElementType type : {F32, BF16, F16}) {
      // Two of the last overflow in f16.
      for (double constant : roundedTo(type, {0, 1, -1, 0.1, 60000})) {
        DeviceTensor tensor = tensorOn(device, Values(1100, constant), type, Shape{11, 100});
        ErrorFeedback feedback;
        EXPECT_EQ(reduce(member, tensor, {{8}}), Values(275, constant));
        for (int call = 0; call < 2; ++call)
          EXPECT_EQ(reduce(member, tensor, int4, &feedback), Values(275, constant));
      }
    }
  });
}

const QuantizedOptions recordedOptions{.format = {4, 8}, .minElements = 0};

// Each hop is off by at most half a level of each group that it sends.
TEST_P(Quantized, TheRecordedTwoHopsStayWithinTheirBound) {
  std::vector<Values> inputs = recorded("two_hop_inputs"), means = recorded("two_hop_exact_mean");
  onTwoByTwo([&](const GroupMember &member, const DevicePointer &device) {
    Values got =
        reduce(member, tensorOn(device, inputs[member.rank], F16, Shape{8, 8}), recordedOptions);
    ASSERT_EQ(got.size(), 16U);
    for (int64_t at = 0; at < 16; ++at) {
      double meanPeak = 0;
      for (const Values &input : inputs)
        meanPeak += peakOf({&input[member.rank * 16 + at / 8 * 8], 8}) / 4;
      EXPECT_NEAR(got[at], means[member.rank][at], meanPeak * (2. / 14 + 0x1p-11));
    }
  });
}

// Over many calls, what a hop sends adds up to what it was given, but for the last error and the
// rounding of errors to 8 bits, both over 1 - decay.
TEST_P(Quantized, FeedbackAveragesTheRecordedErrorAway) {
  constexpr int calls = 100;
  std::vector<Values> inputs = recorded("loco_inputs");
  Values mean(64);
  double peak = 0;
  for (const Values &input : inputs) {
    peak = std::max(peak, peakOf(input));
    std::ranges::transform(mean, input, mean.begin(), [](double a, double b) { return a + b / 4; });
  }
  // An error is at most half a level of a peak that includes it; the second hop gets the first's.
  double errors = peak / 13 * (1 + 14. / 13), bound = errors * (1. / calls + 1. / 254) / (1 - 0.8);
  onTwoByTwo([&](const GroupMember &member, const DevicePointer &device) {
    DeviceTensor tensor = tensorOn(device, inputs[member.rank], F32, Shape{8, 8});
    Values wanted = shareOf(mean, member.rank, 4), average(16);
    ErrorFeedback feedback;
    for (int call = 0; call < calls; ++call) {
      Values got = reduce(member, tensor, recordedOptions, &feedback);
      EXPECT_LE(largestError(got, wanted), 2 * errors);
      for (size_t at = 0; at < got.size(); ++at)
        average[at] += got[at] / calls;
    }
    EXPECT_LE(largestError(average, wanted), bound);
    EXPECT_GT(largestError(reduce(member, tensor, recordedOptions), wanted), bound);
  });
}

TEST_P(Quantized, NonFiniteValuesArriveAndPoisonNoError) {
  onTwoByTwo([](const GroupMember &member, const DevicePointer &device) {
    for (ElementType type : {F32, BF16, F16}) {
      ErrorFeedback feedback;
      Route route{2, 2, int4, FeedbackOptions().decay};
      for (double odd : {1., std::numeric_limits<double>::infinity(), std::nan(""), 1.}) {
        auto valuesOn = [&](int64_t rank) {
          Values values = noise(rank, 1024, type);
          values[300] = rank == 2 ? odd : 0;
          return values;
        };
        Values got =
            reduce(member, tensorOn(device, valuesOn(member.rank), type, square), int4, &feedback);
        EXPECT_EQ(std::ranges::count_if(got, [](double x) { return !std::isfinite(x); }),
                  member.rank == 1 && odd != 1 ? 256 : 0);
        Floats wanted =
            route.reduce([&](int64_t rank) { return shareOf(valuesOn(rank), member.rank, 4); });
        EXPECT_TRUE(areSame(got, valuesIn(type, wanted)));
      }
    }
  });
}

TEST_P(Quantized, ErrorsFollowTheLossScale) {
  onTwoByTwo([](const GroupMember &member, const DevicePointer &device) {
    auto times = [](double factor, Values values) {
      for (double &value : values)
        value *= factor;
      return values;
    };
    DeviceTensor tensor = tensorOn(device, noise(member.rank, 1024), F32, square);
    DeviceTensor scaled = tensorOn(device, times(8, valuesOf(tensor)), F32, square);
    ErrorFeedback steady, changing;
    Values first = reduce(member, tensor, int4, &steady);
    Values second = reduce(member, tensor, int4, &steady);
    EXPECT_NE(first, second);
    EXPECT_EQ(steady.sizeBytes(), (4 + 2) * (256 + 4));

    reduce(member, tensor, int4, &changing);
    EXPECT_TRUE(succeeds(changing.rescale(8)));
    EXPECT_EQ(reduce(member, scaled, int4, &changing), times(8, second));
    EXPECT_TRUE(failsWith(changing.rescale(0), "positive, finite"));
    // Errors that overflow count as zero.
    for (int repeat = 0; repeat < 2; ++repeat)
      EXPECT_TRUE(succeeds(changing.rescale(1e30)));
    EXPECT_EQ(reduce(member, tensor, int4, &changing), first);

    steady.drop();
    EXPECT_EQ(steady.sizeBytes(), 0);
    EXPECT_EQ(reduce(member, tensor, int4, &steady), first);
  });
}

TEST_P(Quantized, AListSharesItsCollectivesAndSomeTensorsStayExact) {
  onTwoByTwo([](const GroupMember &member, const DevicePointer &device) {
    Tensors inputs;
    for (const Tensor &tensor : std::vector<Tensor>{
             {F32, square}, {F32, {31, 33}}, {BF16, square}, {F32, {1024}}, {I32, square}})
      inputs.push_back(tensorOn(device, tensor.valuesOn(member.rank), tensor.type, tensor.shape));
    Recorder recorder(member.collectives);
    Tensors shares =
        take(allToAllQuantReduce({recorder, member.topology, member.rank}, inputs, int4));
    // A peer gets 128 bytes of codes and 4 of scale for each group.
    EXPECT_EQ(recorder.calls,
              (std::vector<std::string>{"all_to_all in 2 of 528", "all_to_all in 1 of 264",
                                        "reduce_scatter in 0 of 3072"}));
    Tensors exact = take(reduceScatterCoalesced(member, inputs));
    Tensors all = take(allToAllQuantReduce(member, inputs, {{4}, Reduction::Avg, 0, 0}));
    for (size_t at = 0; at < inputs.size(); ++at) {
      EXPECT_EQ(valuesOf(shares[at]) == valuesOf(exact[at]), at != 0 && at != 2) << at;
      EXPECT_EQ(valuesOf(all[at]) == valuesOf(exact[at]), inputs[at].type == I32) << at;
    }
  });
}

TEST_P(Quantized, TakesViewsEmptyListsAndOneRank) {
  onTwoByTwo([](const GroupMember &member, const DevicePointer &device) {
    EXPECT_TRUE(take(allToAllQuantReduce(member, {}, int4)).empty());
    EXPECT_TRUE(reduce(member, tensorOn(device, {}, F32, Shape{0, 3}), recordedOptions).empty());
    DeviceTensor view = transposed(tensorOn(device, noise(member.rank, 1024), F32, square));
    EXPECT_EQ(reduce(member, view), reduce(member, tensorOn(device, valuesOf(view), F32, square)));
  });
  onMesh(hostsOf(1, 1), [](const GroupMember &member, const DevicePointer &device) {
    EXPECT_EQ(reduce(member, tensorOn(device, noise(0, 1024), F32, square)), noise(0, 1024));
  });
}

TEST_P(Quantized, OneRanksBadOptionsFailEveryRank) {
  struct Mistake {
    QuantizedOptions options;
    FeedbackOptions feedback;
    std::string words;
  };
  for (const Mistake &mistake : std::vector<Mistake>{{{{3}}, {}, "4 or 8 bits, not 3"},
                                                     {{{4, 12}}, {}, "multiple of 8"},
                                                     {{{4, 8, 9}}, {}, "1 to 8 levels, not 9"},
                                                     {{{}, Reduction::Max}, {}, "not max"},
                                                     {{}, {1.5F}, "decay must be"},
                                                     {{}, {0.8F, 0}, "reset period must be"}}) {
    onMesh(hostsOf(1, 2), [&](const GroupMember &member, const DevicePointer &device) {
      Mistake own = member.rank == 0 ? mistake : Mistake();
      Tensors inputs{tensorOn(device, Values(1024), F32, square)};
      ErrorFeedback feedback(own.feedback);
      EXPECT_TRUE(
          failsWith(allToAllLocoQuantReduce(member, inputs, own.options, feedback), mistake.words));
    });
  }
}

TEST_P(Quantized, RefusesAMissingHopAnotherListAndAWrongShare) {
  onMesh({hostsOf(2, 2).mesh, {{0, 1}, {0}}}, [](const GroupMember &member, const auto &device) {
    Tensors inputs{tensorOn(device, Values(1024), F32, square)};
    EXPECT_TRUE(failsWith(allToAllQuantReduce(member, inputs, int4), "local", "topology's groups"));
  });
  onMesh(hostsOf(1, 2), [](const GroupMember &member, const DevicePointer &device) {
    ErrorFeedback feedback;
    Tensors inputs(2, tensorOn(device, Values(1024), F32, square));
    // The other rank may already have failed the next call.
    (void)allToAllLocoQuantReduce(member, {inputs.data(), 1}, int4, feedback);
    EXPECT_TRUE(
        failsWith(allToAllLocoQuantReduce(member, inputs, int4, feedback), "other tensors"));
  });
  onMesh(hostsOf(1, 2), [](const GroupMember &member, const DevicePointer &device) {
    Tensors shares{tensorOn(device, Values(512 + member.rank))};
    EXPECT_TRUE(failsWith(allGatherQuantized(member, shares, {&square, 1}, {}), "tensor 0",
                          "has 512 elements, not 513"));
  });
}

SHOAL_ON_CPU_AND_GPU(Quantized);

} // namespace
} // namespace shoal::runtime
