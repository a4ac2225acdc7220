#ifndef SHOAL_IMPORT_SUPPORT_DEADCODE_H
#define SHOAL_IMPORT_SUPPORT_DEADCODE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace shoal::importer {

/// Erases what neither a result nor a side effect needs, down to single carries of loops and single
/// results of branches and barriers.
void eraseDeadCode(mlir::func::FuncOp function);

/// Erases the unused ops in the body of a linalg op.
void eraseUnusedScalars(mlir::Block &body);

/// Replaces each carry that never changes with its initial value, which leaves the carry dead.
void forwardInvariantCarries(mlir::func::FuncOp function);

} // namespace shoal::importer

#endif // SHOAL_IMPORT_SUPPORT_DEADCODE_H
