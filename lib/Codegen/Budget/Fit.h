#ifndef SHOAL_LIB_CODEGEN_BUDGET_FIT_H
#define SHOAL_LIB_CODEGEN_BUDGET_FIT_H

#include "shoal/Codegen/Codegen.h"

namespace shoal::codegen {

/// A fused module with its program, which lacks only code.
struct Scheduled {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  runtime::Program program;
  ProgramNotes notes;
  PlanFigures figures;
};

/// The fastest program within the budget that a fused module gives, or else the smallest that was
/// found. It has a module of its own.
mlir::FailureOr<Scheduled> fitBudget(mlir::ModuleOp module, const runtime::Signature &signature,
                                     const CodegenOptions &options, bool isForGpu);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_BUDGET_FIT_H
