// Times the CPU's quantizing kernels against memcpy, on one thread, in bytes of input a second.
#include "shoal/runtime/Device.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <functional>
#include <random>

using namespace shoal::runtime;

namespace {

/// Enough to leave the caches.
constexpr int64_t elements = 1 << 26, groupSize = CodeFormat().groupSize;
constexpr int64_t groups = elements / groupSize, peers = 4;

Result<double> bestSeconds(const std::function<Status()> &work) {
  double best = 1e9;
  for (int repeat = 0; repeat < 5; ++repeat) {
    auto start = std::chrono::steady_clock::now();
    SHOAL_TRY(work());
    std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
  }
  return best;
}

struct Codes {
  std::vector<uint8_t> codes = std::vector<uint8_t>(elements);
  std::vector<float> peaks = std::vector<float>(groups);

  CodedGroups address() { return {codes.data(), peaks.data()}; }
};

class Benchmark {
public:
  Status run() {
    // Numbers of either sign and a moderate size, whichever type they are read as.
    std::minstd_rand random(std::random_device{}());
    for (uint16_t &half : input)
      half = static_cast<uint16_t>(0x3800 | ((random() >> 8) & 0x87ff));
    SHOAL_LET(seconds, bestSeconds([&] {
                std::memcpy(output.data(), input.data(), elements * sizeof(float));
                return Status();
              }));
    memcpyRate = elements * sizeof(float) / seconds;
    std::printf("memcpy: %.1f GB/s\n%-22s %-5s %-5s %11s %10s %12s\n", memcpyRate / 1e9, "kernel",
                "type", "codes", "input GB/s", "of memcpy", "Gelements/s");
    for (int32_t bits : {4, 8})
      SHOAL_TRY(runFormat({bits}));
    return {};
  }

private:
  Status runFormat(const CodeFormat &format) {
    constexpr std::array types{ElementType::F32, ElementType::BF16, ElementType::F16};
    GroupSegment whole{input.data(), elements, 1, elements};
    Quantization encode{.format = format, .target = sent.address()}, loco = encode;
    loco.errors = errors.address();
    loco.decay = 0.8F;
    for (ElementType type : types)
      SHOAL_TRY(report("encode", encode, type, whole));
    for (ElementType type : types)
      SHOAL_TRY(report("encode with feedback", loco, type, whole));

    GroupSegment share{output.data(), elements / peers, 1, elements / peers};
    Quantization sum{
        .format = format, .source = sent.address(), .peers = peers, .peerStride = groups / peers};
    Quantization requantize = sum;
    requantize.target = summed.address();
    SHOAL_TRY(report("sum 4 and encode", requantize, ElementType::F32, {.width = share.width}));
    SHOAL_TRY(report("sum 4", sum, ElementType::F32, share));
    whole.values = output.data();
    return report("decode", {.format = format, .source = sent.address()}, ElementType::F32, whole);
  }

  Status report(const char *name, const Quantization &how, ElementType type,
                const GroupSegment &segment) {
    SHOAL_LET(seconds, bestSeconds([&] { return device->quantize(how, type, {&segment, 1}); }));
    auto codedBytes = [](int64_t bits) { return elements * bits / 8 + groups * 4; };
    int64_t bytes = how.source.codes ? codedBytes(how.format.bits) : elements * elementBytes(type);
    double rate = static_cast<double>(bytes) / seconds;
    std::printf("%-22s %-5s int%-2d %11.1f %10.2f %12.1f\n", name,
                std::string(nameOf(type)).c_str(), how.format.bits, rate / 1e9, rate / memcpyRate,
                elements / seconds / 1e9);
    return {};
  }

  std::shared_ptr<Device> device = makeHostDevice();
  std::vector<uint16_t> input = std::vector<uint16_t>(2 * elements), output = input;
  Codes sent, summed, errors;
  double memcpyRate = 0;
};

} // namespace

int main() {
  Status status = Benchmark().run();
  if (!status.ok())
    std::fprintf(stderr, "error: %s\n", status.message().c_str());
  return status.ok() ? 0 : 1;
}
