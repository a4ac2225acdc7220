#ifndef SHOAL_DIALECT_PRIM_CONSTRAINTS_H
#define SHOAL_DIALECT_PRIM_CONSTRAINTS_H

#include "mlir/IR/Operation.h"

#include <optional>
#include <string>

namespace shoal::prim {

/// A broken constraint, worded to follow an op's name; nothing if all hold.
using Violation = std::optional<std::string>;

/// Checks a prim op's shapes, attributes and regions. Importers call this, and not the verifier, so
/// that the error names the op that the user wrote.
Violation findViolation(mlir::Operation *op);

/// Checks that `dims` are distinct dimensions of a tensor. `what` names them in the message.
Violation checkDims(llvm::ArrayRef<int64_t> dims, int64_t tensorRank, llvm::StringRef what);

/// Checks that a tensor has the shape that the rest of its op implies.
Violation checkShape(llvm::ArrayRef<int64_t> actual, llvm::ArrayRef<int64_t> expected,
                     llvm::StringRef what);

} // namespace shoal::prim

#endif // SHOAL_DIALECT_PRIM_CONSTRAINTS_H
