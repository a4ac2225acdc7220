#include "OverBudget.h"

#include "shoal/Analysis/Step.h"
#include "shoal/runtime/Units.h"

using namespace mlir;
using shoal::runtime::formatBytes;

namespace shoal {

/// Whether the file ties the step to one mesh.
static bool hasFixedMesh(ModuleOp module) {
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
                                               const runtime::Machine &machine,
                                               const runtime::Plan &start, int64_t budgetBytes) {
  constexpr double leastGain = 0.02;
  constexpr int maxRefinements = 3;
  options.mesh.clear();
  auto getPeak = [&](int64_t ranks) {
    options.ranks = std::to_string(ranks);
    FailureOr<Trial> trial = tryPlan(module, options, machine);
    return succeeded(trial) ? trial->plan.peakBytes : INT64_MAX;
  };
  int64_t tooFew = start.ranks, peak = start.peakBytes;
  for (;; tooFew *= 2) {
    int64_t next = 2 * tooFew <= spmd::MeshAttr::maxRanks ? getPeak(2 * tooFew) : INT64_MAX;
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
                             const runtime::Machine &machine, const Trial &smallest,
                             int64_t budgetBytes, StringRef source) {
  constexpr size_t tensorsShown = 5;
  const runtime::Plan &plan = smallest.plan;
  bool canChangeRanks = !hasFixedMesh(module);
  std::optional<int64_t> ranks =
      canChangeRanks ? findFittingRanks(module, options, machine, plan, budgetBytes) : std::nullopt;
  InFlightDiagnostic error = emitError(module.getLoc());
  error << "no plan fits " << source << " of " << formatBytes(budgetBytes) << " a rank: on "
        << plan.ranks << (plan.ranks == 1 ? " rank" : " ranks") << " the least is "
        << formatBytes(plan.peakBytes) << " (" << plan.peakBytes << " bytes), under "
        << options.strategy;
  for (auto [index, tenant] : llvm::enumerate(findTenantsAtPeak(smallest.tenants)))
    if (index < tensorsShown)
      error.attachNote() << "alive at the peak: " << formatBytes(tenant->sizeBytes) << " of "
                         << tenant->role << ", " << tenant->description;
  if (ranks)
    error.attachNote() << *ranks << " ranks would fit";
  else if (canChangeRanks)
    error.attachNote() << "more ranks would not fit either; "
                       << (options.strategy == "fsdp"
                               ? "use a smaller batch, or recompute activations"
                               : "try the strategy fsdp or auto");
  return error;
}

} // namespace shoal
