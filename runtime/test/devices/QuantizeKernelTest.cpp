#include "kernels/cpu/Quantize.h"
#include "test/devices/QuantizedModel.h"

#include <fstream>
#include <nlohmann/json.hpp>

namespace shoal::runtime {
namespace {

using enum ElementType;
using namespace model;

nlohmann::json recorded(const char *section) {
  return nlohmann::json::parse(std::ifstream(SHOAL_QUANTIZATION_CASES)).at(section);
}

struct Coded {
  DeviceTensor codes, peaks;

  Coded(const std::shared_ptr<Device> &device, const CodeFormat &format, int64_t groups)
      : codes(tensorOn(device, Values(groups * format.groupSize * format.bits / 8, 0xff), U8)),
        peaks(tensorOn(device, Values(groups, 1))) {}

  CodedGroups address() const {
    return {reinterpret_cast<uint8_t *>(codes.data.get()),
            reinterpret_cast<float *>(peaks.data.get())};
  }

  std::string hex() const {
    std::string text;
    for (double byte : valuesOf(codes))
      for (int shift : {4, 0})
        text += "0123456789abcdef"[(static_cast<int>(byte) >> shift) & 0xf];
    return text;
  }

  bool operator==(const Coded &other) const {
    return hex() == other.hex() && areSame(valuesOf(peaks), valuesOf(other.peaks));
  }
};

/// A device, or one of the CPU's vector units.
struct Runner {
  std::shared_ptr<Device> device;
  std::optional<VectorUnit> unit;

  void operator()(const Quantization &how, ElementType type,
                  const std::vector<GroupSegment> &segments) const {
    EXPECT_TRUE(succeeds(unit ? quantizeOnCpu(how, type, segments, *unit)
                              : device->quantize(how, type, segments)));
    EXPECT_TRUE(succeeds(device->synchronize()));
  }
};

GroupSegment wholeOf(const DeviceTensor &tensor) {
  return {tensor.data.get(), tensor.elements(), 1, tensor.elements()};
}

class QuantizeKernels : public OnDevices {
protected:
  static std::vector<Runner> runners() {
    if (isOnGpus())
      return {{take(gpus().openDevice(0))}};
    std::vector<Runner> all;
    for (VectorUnit unit : {VectorUnit::Baseline, VectorUnit::Avx2, VectorUnit::Avx512})
      if (unit <= bestVectorUnit())
        all.push_back({makeHostDevice(), unit});
    return all;
  }
};

TEST_P(QuantizeKernels, MatchTheRecordedCodesWithTheRecordedGain) {
  nlohmann::json cases = recorded("group_quantization");
  ASSERT_FALSE(cases.empty());
  for (const Runner &run : runners()) {
    for (const nlohmann::json &one : cases) {
      int32_t bits = one["bits"];
      CodeFormat format{bits, 8, 1 << (bits - 1)};
      DeviceTensor values = tensorOn(run.device, one["input"].get<Values>(), F16);
      Coded coded(run.device, format, values.elements() / 8);
      run({.format = format, .target = coded.address()}, F16, {wholeOf(values)});
      EXPECT_EQ(coded.hex(), one["wire_hex"].get<std::string>()) << one["name"];
      run({.format = format, .source = coded.address()}, F16, {wholeOf(values)});
      EXPECT_EQ(valuesOf(values), one["dequantized"].get<Values>()) << one["name"];
    }
  }
}

TEST_P(QuantizeKernels, SwizzleAsRecorded) {
  CodeFormat format{4, 8, 8};
  for (const Runner &run : runners()) {
    for (int rank = 0; rank < 4; ++rank) {
      DeviceTensor values =
          tensorOn(run.device, recorded("two_hop_inputs")[rank].get<Values>(), F16);
      Coded coded(run.device, format, 8);
      run({.format = format, .target = coded.address(), .pieceStride = 2, .hostRanks = 2}, F16,
          {{values.data.get(), 64, 4, 16}});
      EXPECT_EQ(coded.hex(), recorded("two_hop_first_wire_hex")[rank].get<std::string>());
    }
  }
}

/// Groups of noise, ties, zeros, tiny and huge numbers, infinity and NaN, and a short last one.
Values hardValues(int64_t size, ElementType type) {
  Values values = noise(size, 8 * size - 3);
  for (int64_t at = 0; at < size; ++at) {
    values[size + at] = static_cast<double>(at % 29 - 14) / 2;
    values[2 * size + at] = 0;
    values[3 * size + at] *= type == F16 ? 0x1p-20 : 0x1p-135;
    values[4 * size + at] *= type == F16 ? 0x1p12 : 0x1p124;
  }
  values[6 * size - 1] = -std::numeric_limits<double>::infinity();
  values[6 * size + 2] = std::nan("");
  return roundedTo(type, values);
}

/// Encodes twice with feedback, adds the two, encodes the sum and decodes it. Returns all codes.
std::vector<Coded> checkChain(const Runner &run, const CodeFormat &format, ElementType type) {
  Values values = hardValues(format.groupSize, type);
  int64_t count = std::ssize(values);
  // One element in, so that no vector is aligned.
  Values padded(count + 2, 99);
  std::ranges::copy(values, padded.begin() + 1);
  DeviceTensor memory = tensorOn(run.device, padded, type);
  GroupSegment segment = wholeOf(memory.viewAt(1, {count}));
  Coded twice(run.device, format, 16), sum(run.device, format, 8),
      errors(run.device, {8, format.groupSize}, 16);
  Floats wanted, wantedErrors;
  for (int64_t call = 0; call < 2; ++call) {
    CodedGroups target = twice.address();
    target.codes += call * format.groupSize * format.bits;
    target.peaks += call * 8;
    run({.format = format,
         .target = target,
         .errors = errors.address(),
         .decay = 0.75F,
         .errorsAreNew = call == 0},
        type, {segment});
    addTo(wanted, roundTrip(floatsOf(values), format, 0.75F, wantedErrors));
  }
  run({format, twice.address(), sum.address(), 2, 8}, F32, {{.width = 8 * format.groupSize}});
  run({.format = format, .source = sum.address(), .divisor = 3}, type, {segment});
  std::ranges::transform(roundTrip(wanted, format), padded.begin() + 1,
                         [](float value) { return value / 3; });
  EXPECT_TRUE(areSame(valuesOf(memory), roundedTo(type, padded)));
  EXPECT_TRUE(
      std::ranges::all_of(valuesOf(errors.peaks), [](double x) { return std::isfinite(x); }));
  return {twice, sum, errors};
}

TEST_P(QuantizeKernels, FollowTheDefinitionAndAgreeCodeForCode) {
  for (int32_t groupSize : {8, 40, 256, 600}) {
    for (int32_t bits : {4, 8}) {
      for (ElementType type : {F32, BF16, F16}) {
        SCOPED_TRACE(concat(nameOf(type), " in ", bits, " bits and groups of ", groupSize));
        auto wanted = checkChain({makeHostDevice(), VectorUnit::Baseline}, {bits, groupSize}, type);
        for (const Runner &run : runners())
          EXPECT_TRUE(checkChain(run, {bits, groupSize}, type) == wanted);
      }
    }
  }
}

TEST_P(QuantizeKernels, TakeMoreSegmentsThanOneLaunchDoes) {
  constexpr int64_t count = 150;
  CodeFormat format{4, 16};
  for (const Runner &run : runners()) {
    DeviceTensor values = tensorOn(run.device, noise(0, count * 16));
    Coded coded(run.device, format, count);
    std::vector<GroupSegment> segments;
    for (int64_t at = 0; at < count; ++at)
      segments.push_back({values.viewAt(at * 16, {}).data.get(), 16, 1, 16, at});
    run({.format = format, .target = coded.address()}, F32, segments);
    run({.format = format, .source = coded.address()}, F32, {wholeOf(values)});
    EXPECT_TRUE(areSame(valuesOf(values),
                        valuesIn(F32, roundTrip(floatsOf(noise(0, count * 16)), format))));
  }
}

TEST_P(QuantizeKernels, RefuseWhatTheyCannotDo) {
  std::shared_ptr<Device> device = runners().front().device;
  Coded coded(device, {}, 1);
  CodedGroups codes = coded.address();
  GroupSegment three{.pieces = 3};
  EXPECT_TRUE(failsWith(device->quantize({.target = codes}, F64, {}), "not f64"));
  EXPECT_TRUE(failsWith(device->quantize({}, F32, {}), "needs codes"));
  EXPECT_TRUE(failsWith(device->quantize({.source = codes, .divisor = 0}, F32, {}), "positive"));
  EXPECT_TRUE(failsWith(device->quantize({.target = codes, .peers = 2}, F32, {}), "coded source"));
  EXPECT_TRUE(failsWith(device->quantize({.target = codes, .hostRanks = 2}, F32, {&three, 1}),
                        "cannot deal 3 pieces"));
}

SHOAL_ON_CPU_AND_GPU(QuantizeKernels);

} // namespace
} // namespace shoal::runtime
