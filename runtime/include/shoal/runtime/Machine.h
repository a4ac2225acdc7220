// What a cluster's ranks and links can do, as the cost model sees it.
#ifndef SHOAL_RUNTIME_MACHINE_H
#define SHOAL_RUNTIME_MACHINE_H

#include "shoal/runtime/Status.h"

#include <cstdint>
#include <string_view>

namespace shoal::runtime {

struct Link {
  double latencySeconds = 0;
  /// What each rank can send while all others do too.
  double bytesPerSecond = 1;
};

/// Rates are those of one rank.
struct Machine {
  std::string name;
  /// Of contractions in f32, and in bf16 or f16.
  double flopsPerSecond = 1, halfFlopsPerSecond = 1;
  double memoryBytesPerSecond = 1;
  double launchSeconds = 0;
  /// Each rank's memory, or 0 if the ranks share that of the host that this runs on.
  int64_t memoryBytes = 0;
  /// 0 if all ranks are on one host.
  int64_t ranksPerHost = 0;
  Link withinHost, betweenHosts;
  /// Whether a collective goes on while its rank computes.
  bool overlaps = false;
};

/// `name` is that of a built-in profile, or the path of one that shoal-bench wrote. If it is empty,
/// the target decides.
Result<Machine> findMachine(const std::string &name, std::string_view target);

/// The text of a profile's file.
std::string toJson(const Machine &machine);

/// The memory that each of `ranks` may take.
int64_t memoryPerRank(const Machine &machine, int64_t ranks);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_MACHINE_H
