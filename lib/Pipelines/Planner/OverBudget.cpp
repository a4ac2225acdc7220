#include "OverBudget.h"

#include "shoal/Analysis/Step.h"
#include "shoal/runtime/Units.h"

using namespace mlir;
using shoal::runtime::formatBytes;

namespace shoal {

bool hasFixedMesh(ModuleOp module) {
  bool isFixed = spmd::getMesh(module) != nullptr;
  module.walk([&](Operation *op) { isFixed |= isa<spmd::PinOp, spmd::RedistributeOp>(op); });
  for (auto step : module.getOps<func::FuncOp>()) {
    for (unsigned index : llvm::seq(step.getNumArguments()))
      isFixed |= step.getArgAttr(index, spmd::placementAttrName) != nullptr;
    for (unsigned index : llvm::seq(step.getNumResults()))
      isFixed |= step.getResultAttr(index, spmd::placementAttrName) != nullptr;
  }
  return isFixed;
}

/// Doubles the ranks while that helps, and then narrows the count down a little.
static std::optional<int64_t> findFittingRanks(ModuleOp module, PlanOptions options,
                                               const runtime::Machine &machine, int64_t start,
                                               int64_t budgetBytes,
                                               function_ref<void(func::FuncOp)> edit) {
  constexpr double leastGain = 0.02;
  constexpr int maxRefinements = 3;
  options.mesh.clear();
  int64_t most = 0;
  if (StringRef(options.reproducible).getAsInteger(10, most) || most == 0)
    most = spmd::MeshAttr::maxRanks / std::max<int64_t>(options.microBatches, 1);
  auto getPeak = [&](int64_t ranks) {
    options.ranks = std::to_string(ranks);
    FailureOr<Trial> trial = tryPlan(module, options, machine, edit);
    return succeeded(trial) ? trial->plan.peakBytes : INT64_MAX;
  };
  int64_t tooFew = start, peak = INT64_MAX;
  for (;; tooFew *= 2) {
    int64_t next = 2 * tooFew <= most ? getPeak(2 * tooFew) : INT64_MAX;
    if (next <= budgetBytes)
      break;
    if (next > (1 - leastGain) * peak)
      return std::nullopt;
    peak = next;
  }
  int64_t enough = 2 * tooFew;
  for (int refinement = 0; refinement < maxRefinements && enough - tooFew > 1; ++refinement) {
    int64_t middle = (tooFew + enough) / 2;
    (getPeak(middle) <= budgetBytes ? enough : tooFew) = middle;
  }
  return enough;
}

LogicalResult emitOverBudget(ModuleOp module, const PlanOptions &options,
                             const runtime::Machine &machine, const Shortfall &shortfall,
                             function_ref<void(func::FuncOp)> edit) {
  constexpr size_t tensorsShown = 5;
  const runtime::Plan &plan = shortfall.smallest.plan;
  bool canChangeRanks = !hasFixedMesh(module);
  std::optional<int64_t> ranks =
      canChangeRanks
          ? findFittingRanks(module, options, machine, plan.ranks, shortfall.budgetBytes, edit)
          : std::nullopt;
  InFlightDiagnostic error = emitError(module.getLoc());
  error << "no plan fits " << (shortfall.isBudgetGiven ? "the budget" : "the machine's memory")
        << " of " << formatBytes(shortfall.budgetBytes) << " a rank: on " << plan.ranks
        << (plan.ranks == 1 ? " rank" : " ranks") << " the least is " << formatBytes(plan.peakBytes)
        << " (" << plan.peakBytes << " bytes), under " << shortfall.description;
  std::vector<const Tenant *> tenants = findTenantsAtPeak(shortfall.smallest.tenants);
  llvm::MapVector<StringRef, int64_t> byRole;
  for (const Tenant *tenant : tenants)
    byRole[tenant->role] += tenant->sizeBytes;
  error.attachNote() << "the peak holds "
                     << llvm::join(llvm::map_range(byRole,
                                                   [](auto role) {
                                                     return formatBytes(role.second) + " of " +
                                                            role.first.str();
                                                   }),
                                   ", ");
  for (const Tenant *tenant : ArrayRef(tenants).take_front(tensorsShown))
    error.attachNote() << "alive at the peak: " << formatBytes(tenant->sizeBytes) << " of "
                       << tenant->role << ", " << tenant->description;
  if (ranks)
    error.attachNote() << *ranks << " ranks would fit";
  else if (canChangeRanks && shortfall.isAuto)
    error.attachNote() << "more ranks would not fit either; use shorter rows or a smaller model";
  if (!shortfall.isAuto)
    error.attachNote() << "the strategy auto may also recompute, and run micro-batches";
  return error;
}

} // namespace shoal
