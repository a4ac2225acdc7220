// The page that shows a plan.
#ifndef SHOAL_REPORT_REPORT_H
#define SHOAL_REPORT_REPORT_H

#include "shoal/runtime/Machine.h"
#include "shoal/runtime/Plan.h"

#include <span>

namespace shoal {

/// A buffer of the arena, and the stretch of the step for which it is taken.
struct Tenant {
  /// "parameters", "gradients", ...
  std::string role;
  /// Its type, and its name or the place in the source that makes it.
  std::string description;
  int64_t sizeBytes = 0;
  /// Both count the step's ops, and belong to the stretch.
  int64_t first = 0, last = 0;
};

/// Those alive when most memory is, largest first.
std::vector<const Tenant *> findTenantsAtPeak(std::span<const Tenant> tenants);

struct StrategyFigures {
  std::string name;
  runtime::Plan plan;
  double predictedSeconds = 0;
};

struct PlacementNote {
  std::string placement, reason;
  /// For a weight: what the budget has done to it, and to the ops up to the next weight's use.
  bool isKeptGathered = false;
  int64_t recomputedBytes = 0, recomputedProducts = 0;
};

/// All that the page needs besides the program.
struct Report {
  std::string source;
  runtime::Machine machine;
  std::optional<int64_t> budgetBytes;
  /// The other strategies, for comparison.
  std::vector<StrategyFigures> alternatives;
  /// What the planner has chosen, in words, and the other plans that it has tried.
  std::string choice;
  std::vector<StrategyFigures> tried;
  /// The peak and time of the chosen layout, as more and more is recomputed.
  std::vector<std::pair<int64_t, double>> curve;
  /// If the plan is quantized: what it would send without that.
  std::vector<int64_t> exactSentBytesByAxis;
  std::vector<Tenant> tenants;
  /// One for each argument.
  std::vector<PlacementNote> placements;
  /// Each gather of the batch, with its place and cost.
  std::vector<std::string> remarks;
};

/// One page that needs no other file and no network. `stepSeconds` is empty if nothing has run.
std::string renderHtml(const Report &report, const runtime::Program &program,
                       std::span<const double> stepSeconds);

} // namespace shoal

#endif // SHOAL_REPORT_REPORT_H
