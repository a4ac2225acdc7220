#include "driver/Profile.h"

#include "shoal/runtime/Library.h"
#include "support/Text.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace shoal::runtime {
namespace {

/// Work below this share of the step is left out of the table, though not out of the totals.
constexpr double leastShare = 0.001;

/// All the runs of one kernel, one shape of contraction, or one kind of collective.
struct Entry {
  std::string group, name;
  double flops = 0, bytes = 0, seconds = 0;
  int64_t runs = 0;
  /// Of the first run.
  std::string location;
};

/// Nothing for control flow, whose time is that of the instructions in it.
std::optional<Entry> identify(const Program &program, const Instruction &instruction) {
  auto real = [](int64_t count) { return static_cast<double>(count); };
  if (const auto *launch = std::get_if<Launch>(&instruction.op)) {
    const Kernel &kernel = program.kernels[launch->kernel];
    return Entry{"kernels", kernel.symbol, 0, real(kernel.trafficBytes)};
  }
  if (const auto *copy = std::get_if<Copy>(&instruction.op))
    return Entry{"kernels", "copy", 0, 2 * real(copy->sizeBytes)};
  if (const auto *call = std::get_if<LibraryCall>(&instruction.op))
    return Entry{"contractions", describe(*call), real(call->flops)};
  if (const auto *collective = std::get_if<Collective>(&instruction.op))
    return Entry{"collectives", std::string(nameOf(collective->kind))};
  if (std::holds_alternative<Wait>(instruction.op))
    return Entry{"collectives", "wait"};
  return std::nullopt;
}

std::vector<Entry> tally(const Executor &executor) {
  std::map<std::string, Entry> byName;
  for (const Timing &timing : executor.timings(executor.localRanks().first)) {
    std::optional<Entry> run = identify(executor.program(), *timing.instruction);
    if (!run)
      continue;
    Entry first{run->group, run->name, 0, 0, 0, 0, timing.instruction->location};
    Entry &entry = byName.try_emplace(run->name, first).first->second;
    entry.flops += run->flops;
    entry.bytes += run->bytes;
    entry.seconds += timing.endSeconds - timing.startSeconds;
    ++entry.runs;
  }
  std::vector<Entry> entries;
  entries.reserve(byName.size());
  for (auto &[name, entry] : byName)
    entries.push_back(std::move(entry));
  std::ranges::stable_sort(entries, std::greater<>(), &Entry::seconds);
  return entries;
}

std::string cell(const std::string &text, size_t width) {
  return std::string(width - std::min(width - 1, text.size()), ' ') + text;
}

std::string describeRate(const Entry &entry) {
  double amount = std::max(entry.flops, entry.bytes);
  if (amount == 0 || entry.seconds <= 0)
    return "";
  return formatNumber(amount / entry.seconds / 1e9, 3) + (entry.flops > 0 ? " GFLOP/s" : " GB/s");
}

} // namespace

std::string describeProfile(const Executor &executor) {
  std::vector<Entry> entries = tally(executor);
  std::map<std::string, double> groups;
  double total = 0;
  for (const Entry &entry : entries) {
    groups[entry.group] += entry.seconds;
    total += entry.seconds;
  }
  std::string text = concat("profile of the last step on rank ", executor.localRanks().first, ": ",
                            formatSeconds(total));
  for (const auto &[group, seconds] : groups)
    text += concat(", ", group, " ", formatSeconds(seconds));
  text += concat("\n", cell("time", 10), cell("share", 7), cell("runs", 7), cell("rate", 14),
                 "  work, and where it first comes from");
  for (const Entry &entry : entries)
    if (entry.seconds > leastShare * total)
      text += concat("\n", cell(formatSeconds(entry.seconds), 10),
                     cell(formatNumber(std::round(1000 * entry.seconds / total) / 10) + "%", 7),
                     cell(concat(entry.runs), 7), cell(describeRate(entry), 14), "  ",
                     printable(entry.name), "  ", printable(entry.location));
  return text;
}

} // namespace shoal::runtime
