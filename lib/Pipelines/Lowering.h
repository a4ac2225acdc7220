// From an analysed step to a program, for real or as a trial.
#ifndef SHOAL_LIB_PIPELINES_LOWERING_H
#define SHOAL_LIB_PIPELINES_LOWERING_H

#include "shoal/Codegen/Codegen.h"
#include "shoal/Pipelines/Parallelize.h"
#include "shoal/Report/Report.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace shoal {

struct LoweredStep {
  runtime::Program program;
  std::vector<Tenant> tenants;
  std::vector<PlacementNote> placements;
  ProgramNotes notes;
};

struct LoweringOptions {
  bool emitCode = true;
  /// As in `Budget`.
  bool findsLeast = true, wantsCurve = false;
};

/// Distributes and lowers a module that has been through the analysis pipeline, and uses it up.
mlir::FailureOr<LoweredStep> lowerStep(mlir::ModuleOp module, const PlanOptions &options,
                                       LoweringOptions lowering = {});

/// Has each dialect with an ExpansionInterface replace its ops.
llvm::LogicalResult expandForeignOps(mlir::ModuleOp module);

/// What a plan would cost.
struct Trial {
  runtime::Plan plan;
  double seconds = 0;
  std::vector<Tenant> tenants;
  /// Before anything was kept or recomputed for the budget.
  PlanFigures plain;
};

/// Plans a copy of the module, after `edit` has had its step. Gives errors, but no remarks.
mlir::FailureOr<Trial> tryPlan(mlir::ModuleOp module, const PlanOptions &options,
                               const runtime::Machine &machine,
                               llvm::function_ref<void(mlir::func::FuncOp)> edit = nullptr,
                               bool findsLeast = false);

/// Runs passes on a module without verifying it after each, which would take longer than they do.
llvm::LogicalResult runPipeline(mlir::ModuleOp module,
                                llvm::function_ref<void(mlir::OpPassManager &)> build);

} // namespace shoal

#endif // SHOAL_LIB_PIPELINES_LOWERING_H
