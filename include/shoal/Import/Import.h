#ifndef SHOAL_IMPORT_IMPORT_H
#define SHOAL_IMPORT_IMPORT_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/SourceMgr.h"

namespace shoal {

/// Parses the main buffer: StableHLO, upstream dialects or Shoal's own IR. On failure, emits a
/// diagnostic and returns null. Dialects beyond the core form must be registered in `context`.
mlir::OwningOpRef<mlir::ModuleOp> readModule(llvm::SourceMgr &sourceMgr,
                                             mlir::MLIRContext *context);

/// Adds the passes that bring a parsed module into the core form. `function` names the step; by
/// default it is `main`, or else the only public function.
void buildImportPipeline(mlir::OpPassManager &passes, llvm::StringRef function = "");

/// Registers the dialects of the core form, and those that let MLIR's parser read StableHLO.
void registerImportDialects(mlir::DialectRegistry &registry);

void registerImportPasses();

#define GEN_PASS_DECL
#include "shoal/Import/Passes.h.inc"

} // namespace shoal

#endif // SHOAL_IMPORT_IMPORT_H
