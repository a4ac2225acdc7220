#include "shoal/runtime/Bench.h"

#include "driver/CommandLine.h"
#include "driver/Probe.h"
#include "shoal/runtime/File.h"
#include "support/Text.h"

namespace shoal::runtime {
namespace {

constexpr std::string_view usage =
    "Usage: shoal-bench profile F.json [flags]   measure this machine, for shoal-run --machine\n"
    "       shoal-bench collectives [flags]      time collectives of growing sizes\n";

struct BenchOptions {
  int64_t ranks = 2, mostBytes = 256 << 20;
  ExecutorOptions executor;
  bool wantsHelp = false;
};

Status writeProfile(Probe &probe, Job &job, const std::string &path) {
  SHOAL_TRY(job.agree(job.isLeader() ? checkWritable(path) : Status()));
  SHOAL_LET(machine, probe.measureMachine());
  if (!job.isLeader())
    return {};
  auto rate = [](double bytes) { return formatBytes(static_cast<int64_t>(bytes)) + "/s"; };
  say(concat("each rank: ", formatNumber(machine.flopsPerSecond / 1e9, 3), " GFLOP/s, ",
             rate(machine.memoryBytesPerSecond), " of memory traffic, and ",
             rate(machine.betweenHosts.bytesPerSecond), " sent after ",
             formatSeconds(machine.betweenHosts.latencySeconds)));
  return writeFile(path, toJson(machine));
}

Status printCollectives(Probe &probe, const Job &job, int64_t mostBytes) {
  using enum CollectiveKind;
  constexpr size_t columnWidth = 16;
  auto show = [&](const std::vector<std::string> &cells) {
    std::string line;
    for (const std::string &cell : cells)
      line += std::string(columnWidth - std::min(cell.size(), columnWidth - 1), ' ') + cell;
    if (job.isLeader())
      say(line);
  };
  show({"whole buffer", "all_reduce", "all_gather", "reduce_scatter"});
  for (int64_t bytes = std::min<int64_t>(4 << 10, mostBytes); bytes <= mostBytes; bytes *= 4) {
    std::vector<std::string> cells{formatBytes(bytes)};
    for (CollectiveKind kind : {AllReduce, AllGather, ReduceScatter}) {
      SHOAL_LET(seconds, probe.timeCollective(kind, bytes));
      cells.push_back(formatSeconds(seconds));
    }
    show(cells);
  }
  return {};
}

Status bench(std::span<const char *const> arguments) {
  constexpr int64_t most = 4096;
  BenchOptions options;
  CommandLine flags;
  flags.add("--ranks", "N", "How many ranks run at once (default 2)", options.ranks,
            [](const std::string &text) { return parseInteger(text, 2, most); });
  flags.add("--threads", "T", "Threads for each rank (default 1)", options.executor.threads,
            [](const std::string &text) { return parseInteger(text, 1, most); });
  flags.add("--up-to", "SIZE", "The largest collective (default 256MiB)", options.mostBytes,
            parseSize);
  flags.addSwitch("--help", "Print this text", options.wantsHelp);
  SHOAL_LET(words, flags.parse(arguments));
  if (options.wantsHelp) {
    say(concat(usage, "\n", flags.help()));
    return {};
  }
  bool wantsProfile = words.size() == 2 && words[0] == "profile";
  if (!wantsProfile && words != std::vector<std::string>{"collectives"})
    return makeError("expected `profile F.json` or `collectives`; see --help");

  std::unique_ptr<Job> job = startLocalJob();
  Probe probe(*job, options.ranks, options.executor);
  return wantsProfile ? writeProfile(probe, *job, words[1])
                      : printCollectives(probe, *job, options.mostBytes);
}

} // namespace

int benchMain(int argc, const char *const *argv) {
  return finishTool("shoal-bench", bench(std::span(argv, argc).subspan(argc > 0 ? 1 : 0)));
}

} // namespace shoal::runtime
