// From the step of one rank to what the runtime loads.
#ifndef SHOAL_PIPELINES_COMPILE_H
#define SHOAL_PIPELINES_COMPILE_H

#include "mlir/IR/BuiltinOps.h"

#include <string>

namespace shoal {

/// The bytes of a compiled program, as `shoal-run --emit` writes them, for a module that has been
/// through the parallelize pipeline. The module is left as it is, and failures are diagnostics.
llvm::FailureOr<std::string> compileProgram(mlir::ModuleOp module, llvm::StringRef target = "cpu");

} // namespace shoal

#endif // SHOAL_PIPELINES_COMPILE_H
