#include "driver/Probe.h"

#include "shoal/runtime/Library.h"
#include "support/Threads.h"

#include <algorithm>
#include <cmath>

namespace shoal::runtime {
namespace {

constexpr int64_t mib = 1 << 20;
/// Larger than any cache.
constexpr int64_t longBytes = 128 * mib;

Address at(int64_t offsetBytes) { return {Address::Space::Arena, offsetBytes}; }

/// Enough runs of something short that the clock and the end of the step do not show.
int64_t tripsFor(int64_t bytes) { return std::clamp<int64_t>(16 * mib / bytes, 1, 1000); }

} // namespace

Result<double> Probe::time(const Instruction &instruction, int64_t arenaBytes, int64_t trips,
                           int64_t groupRanks) {
  constexpr int64_t steps = 5;
  int64_t counter = roundUp(arenaBytes, 64);
  Program program;
  program.signature.mesh = {{"outer", ranks / groupRanks}, {"inner", groupRanks}};
  program.target = "cpu";
  program.arenaBytes = counter + 64;
  program.step = {{For{0, trips, 1, at(counter), {instruction}}, ""}};
  SHOAL_LET(executor, createCpuExecutor(program, job, options));
  std::vector<double> seconds;
  for (int64_t step = 1; step <= steps; ++step) {
    double start = nowSeconds();
    SHOAL_TRY(executor->step(step));
    seconds.push_back((nowSeconds() - start) / static_cast<double>(trips));
  }
  std::ranges::sort(seconds);
  return seconds[steps / 2];
}

Result<double> Probe::timeCopy(int64_t bytes) {
  return time({Copy{at(0), at(bytes), bytes}, ""}, 2 * bytes, tripsFor(bytes));
}

Result<double> Probe::timeCollective(CollectiveKind kind, int64_t bytes) {
  return timeCollective(kind, bytes, ranks);
}

Result<double> Probe::timeCollective(CollectiveKind kind, int64_t bytes, int64_t groupRanks) {
  bool isInPlace = kind == CollectiveKind::AllReduce;
  int64_t pieces = isInPlace ? 1 : groupRanks, columns = ceilDiv(bytes, 4 * pieces);
  int64_t wholeBytes = roundUp(4 * columns * pieces, 64);
  Collective op;
  op.kind = kind;
  op.axes = {1};
  op.transfers = {{at(0), at(isInPlace ? 0 : wholeBytes), ElementType::F32, 1, columns}};
  return time({op, ""}, (isInPlace ? 1 : 2) * wholeBytes, tripsFor(bytes), groupRanks);
}

Result<double> Probe::measureFlops(ElementType type) {
  constexpr int64_t m = 256, n = 1024, k = 1024, matrixBytes = 4 * n * k, trips = 8;
  Matmul op{type,
            {},
            m,
            n,
            k,
            {at(0), k, 1, {}},
            {at(matrixBytes), n, 1, {}},
            {at(2 * matrixBytes), n, 1, {}}};
  SHOAL_LET(seconds, time({op.toCall(), ""}, 3 * matrixBytes, trips));
  return 2.0 * m * n * k / seconds;
}

Result<Link> Probe::measureLink(int64_t groupRanks) {
  auto size = static_cast<double>(groupRanks);
  SHOAL_LET(brief, timeCollective(CollectiveKind::AllGather, 4 * groupRanks, groupRanks));
  SHOAL_LET(gather, timeCollective(CollectiveKind::AllGather, longBytes, groupRanks));
  SHOAL_LET(scatter, timeCollective(CollectiveKind::ReduceScatter, longBytes, groupRanks));
  return Link{brief / std::ceil(std::log2(size)),
              2.0 * longBytes * (size - 1) / size / (gather + scatter)};
}

Result<Machine> Probe::measureMachine() {
  Machine machine;
  SHOAL_LET(flops, measureFlops(ElementType::F32));
  SHOAL_LET(halfFlops, measureFlops(ElementType::BF16));
  SHOAL_LET(longCopy, timeCopy(longBytes));
  SHOAL_LET(shortCopy, timeCopy(64));
  SHOAL_LET(link, measureLink(ranks));
  machine.flopsPerSecond = flops;
  machine.halfFlopsPerSecond = halfFlops;
  machine.memoryBytesPerSecond = 2.0 * longBytes / longCopy;
  machine.launchSeconds = shortCopy;
  machine.withinHost = machine.betweenHosts = link;
  if (job.processCount() == 1)
    return machine;
  // Each process stands for a host.
  machine.overlaps = true;
  machine.ranksPerHost = ranks / job.processCount();
  if (machine.ranksPerHost > 1 && ranks % job.processCount() == 0) {
    SHOAL_LET(inner, measureLink(machine.ranksPerHost));
    machine.withinHost = inner;
  }
  return machine;
}

} // namespace shoal::runtime
