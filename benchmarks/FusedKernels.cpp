// Times the fused kernels against a plain copy on GPU 0. The one argument is the size in MiB.
#include "shoal/runtime/Gpu.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

using namespace shoal::runtime;

namespace {

constexpr int64_t tensors = 100, ranks = 8;

/// Bytes read and written in a second, at the best of several tries.
Result<double> measure(Device &device, int64_t bytes, const std::function<Status()> &launch) {
  constexpr int tries = 4, launches = 5;
  double best = 0;
  for (int attempt = 0; attempt < tries; ++attempt) {
    auto start = std::chrono::steady_clock::now();
    for (int count = 0; count < launches; ++count)
      SHOAL_TRY(launch());
    SHOAL_TRY(device.synchronize());
    std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    best = std::max(best, static_cast<double>(bytes) * launches / seconds.count());
  }
  return best;
}

struct Trial {
  const char *name;
  Transform how;
  /// Of the first tensor; the others follow it at these distances in elements.
  Segment segment;
  int64_t sourceStep, targetStep;
};

/// `share` is one rank's part of one tensor. The packed side is [ranks, tensors, share].
std::vector<Trial> trialsFor(int64_t share) {
  using enum ElementType;
  int64_t whole = ranks * share, block = tensors * share;
  Segment pack{.blocks = ranks,
               .columns = share,
               .sourceBlockStride = share,
               .targetBlockStride = block,
               .sourceLimit = whole - 3};
  Segment unpack{.blocks = ranks,
                 .columns = share,
                 .sourceBlockStride = block,
                 .targetBlockStride = share,
                 .targetLimit = whole - 3};
  Segment sum{.columns = share, .peerStride = block};
  return {{"pack f32", {F32, F32}, pack, whole, share},
          {"pack f32 to bf16, scaled", {F32, BF16, 1, Reduction::Sum, 0.125}, pack, whole, share},
          {"unpack bf16 to f32", {BF16, F32}, unpack, share, whole},
          {"sum of 8 peers, f32", {F32, F32, ranks}, sum, share, share},
          {"sum of 8 peers, bf16", {BF16, BF16, ranks}, sum, share, share}};
}

Status run(int64_t bytes) {
  SHOAL_LET(module, loadGpuModule());
  SHOAL_LET(device, module->openDevice(0));
  SHOAL_LET(source, device->allocate(bytes));
  SHOAL_LET(target, device->allocate(bytes));
  SHOAL_LET(copyRate, measure(*device, 2 * bytes, [&] {
              return device->copy({source.get(), target.get(), bytes}, *device, nullptr);
            }));
  std::printf("%-26s %8.1f GB/s\n", "copy", copyRate / 1e9);

  for (const Trial &trial : trialsFor(bytes / 4 / tensors / ranks / 16 * 16)) {
    int64_t sourceBytes = elementBytes(trial.how.sourceType),
            targetBytes = elementBytes(trial.how.targetType);
    std::vector<Segment> segments(tensors, trial.segment);
    for (int64_t index = 0; index < tensors; ++index) {
      segments[index].source = source.get() + index * trial.sourceStep * sourceBytes;
      segments[index].target = target.get() + index * trial.targetStep * targetBytes;
    }
    int64_t moved = tensors * trial.segment.blocks * trial.segment.columns *
                    (trial.how.peers * sourceBytes + targetBytes);
    SHOAL_LET(rate,
              measure(*device, moved, [&] { return device->transform(trial.how, segments); }));
    std::printf("%-26s %8.1f GB/s, %3.0f%% of the copy\n", trial.name, rate / 1e9,
                100 * rate / copyRate);
  }
  return {};
}

} // namespace

int main(int argc, char **argv) {
  int64_t mebibytes = argc == 2 ? std::strtol(argv[1], nullptr, 10) : 0;
  Status status = mebibytes < 1 || mebibytes > (1 << 20) ? makeError("expected a size in MiB")
                                                         : run(mebibytes << 20);
  if (!status.ok())
    std::fprintf(stderr, "FusedKernels: error: %s\n", status.message().c_str());
  return status.ok() ? 0 : 1;
}
