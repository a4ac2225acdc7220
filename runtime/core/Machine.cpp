#include "shoal/runtime/Machine.h"

#include "shoal/runtime/File.h"
#include "shoal/runtime/Spelling.h"
#include "support/Memory.h"
#include "support/Text.h"

#include <nlohmann/json.hpp>

#include <filesystem>

namespace shoal::runtime {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view formatName = "shoal-machine";
constexpr int formatVersion = 1;
constexpr int64_t gib = int64_t{1} << 30;

/// An H100's copy and bf16 rates are measured on large tensors. The other GPU figures are what such
/// hardware is sold as reaching, less a margin.
std::vector<Machine> builtInMachines() {
  Link cores{2e-6, 6e9}, nvlink{3e-6, 350e9}, pcie{8e-6, 25e9};
  Link infiniband{8e-6, 45e9}, ethernet{50e-6, 1.5e9};
  return {{"cpu", 80e9, 80e9, 15e9, 1e-7, 0, 0, cores, cores, false},
          {"h100", 50e12, 798e12, 3.0e12, 3e-6, 78 * gib, 8, nvlink, infiniband, true},
          {"pcie", 40e12, 450e12, 1.7e12, 3e-6, 78 * gib, 8, pcie, {8e-6, 12e9}, true},
          {"ethernet", 50e12, 798e12, 3.0e12, 3e-6, 78 * gib, 8, nvlink, ethernet, true}};
}

/// Calls `visit(key, field, least)` on each number of a profile.
template <typename Profile, typename Visitor>
void visitNumbers(Profile &machine, const Visitor &visit) {
  visit("flops_per_second", machine.flopsPerSecond, 1);
  visit("half_flops_per_second", machine.halfFlopsPerSecond, 1);
  visit("memory_bytes_per_second", machine.memoryBytesPerSecond, 1);
  visit("launch_seconds", machine.launchSeconds, 0);
  visit("memory_bytes", machine.memoryBytes, 0);
  visit("ranks_per_host", machine.ranksPerHost, 0);
  visit("host_latency_seconds", machine.withinHost.latencySeconds, 0);
  visit("host_bytes_per_second", machine.withinHost.bytesPerSecond, 1);
  visit("network_latency_seconds", machine.betweenHosts.latencySeconds, 0);
  visit("network_bytes_per_second", machine.betweenHosts.bytesPerSecond, 1);
}

Result<Machine> parseMachine(const std::string &text) {
  Json json;
  try {
    // What lies deeper is no setting, and printing it would recurse.
    auto isShallow = [](int depth, Json::parse_event_t, Json &) { return depth <= 16; };
    json = Json::parse(text, isShallow, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::parse_error &error) {
    return makeError("not a machine profile: the JSON is not valid at byte ", error.byte);
  } catch (const Json::exception &) {
    return makeError("not a machine profile: the JSON holds a number that is too large");
  }
  if (!json.is_object() || json["format"] != formatName)
    return makeError("not a machine profile; write one with `shoal-bench profile FILE`");
  if (json["version"] != formatVersion)
    return makeError("the profile has version ", json["version"].dump(), ", but this Shoal reads ",
                     formatVersion);
  Machine machine;
  Status status;
  visitNumbers(machine, [&](const char *key, auto &field, int least) {
    constexpr double most = 1e18;
    const Json &value = json[key];
    if (value.is_number() && value.get<double>() >= least && value.get<double>() <= most)
      field = value.get<double>();
    else if (status.ok())
      status = makeError("\"", key, "\" must be a number from ", least, " to 1e18");
  });
  SHOAL_TRY(status);
  if (!json["overlaps"].is_boolean())
    return makeError("\"overlaps\" must be true or false");
  machine.overlaps = json["overlaps"].get<bool>();
  return machine;
}

} // namespace

Result<Machine> findMachine(const std::string &name, std::string_view target) {
  std::string wanted = !name.empty() ? name : target.starts_with("sm_") ? "h100" : "cpu";
  std::vector<std::string> known;
  for (const Machine &machine : builtInMachines()) {
    if (machine.name == lowered(wanted))
      return machine;
    known.push_back(machine.name);
  }
  if (std::error_code ignored; !std::filesystem::exists(name, ignored))
    return makeError("unknown machine '", name, "'", suggestion(name, known), "; name one of ",
                     join(known, ", "), ", or a file from `shoal-bench profile`");
  SHOAL_LET(text, readFile(name));
  Result<Machine> machine = parseMachine(text);
  SHOAL_TRY(machine.status().within(name));
  machine->name = name;
  return machine;
}

std::string toJson(const Machine &machine) {
  Json json = {{"format", formatName}, {"version", formatVersion}};
  visitNumbers(machine, [&](const char *key, auto field, int) { json[key] = field; });
  json["overlaps"] = machine.overlaps;
  return json.dump(2) + "\n";
}

int64_t memoryPerRank(const Machine &machine, int64_t ranks) {
  if (machine.memoryBytes > 0)
    return machine.memoryBytes;
  int64_t sharers = machine.ranksPerHost > 0 ? std::min(ranks, machine.ranksPerHost) : ranks;
  return machineMemoryBytes() / sharers;
}

} // namespace shoal::runtime
