#ifndef SHOAL_IMPORT_SUPPORT_ENTRY_H
#define SHOAL_IMPORT_SUPPORT_ENTRY_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace shoal::importer {

/// Whether the module holds per-rank IR, which import leaves alone.
bool isPartitioned(mlir::ModuleOp module);

/// Finds the step's function, inlines its calls, names it `main` and erases the other functions.
/// An empty `name` means `main`, or else the only public function.
mlir::FailureOr<mlir::func::FuncOp> isolateEntry(mlir::ModuleOp module, llvm::StringRef name);

} // namespace shoal::importer

#endif // SHOAL_IMPORT_SUPPORT_ENTRY_H
