#ifndef SHOAL_PIPELINES_SIGNATURE_H
#define SHOAL_PIPELINES_SIGNATURE_H

#include "shoal/runtime/Program.h"

#include "mlir/IR/BuiltinOps.h"

namespace shoal {

/// Describes the arguments and results of a module's partitioned step to the runtime, but for their
/// offsets.
mlir::FailureOr<runtime::Signature> buildSignature(mlir::ModuleOp module);

} // namespace shoal

#endif // SHOAL_PIPELINES_SIGNATURE_H
