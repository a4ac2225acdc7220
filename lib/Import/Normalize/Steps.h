// The steps of shoal-normalize. Each rule rewrites one op, for `rewriteInOrder`.
#ifndef SHOAL_IMPORT_NORMALIZE_STEPS_H
#define SHOAL_IMPORT_NORMALIZE_STEPS_H

#include "Support/Refusals.h"
#include "Support/Rewrite.h"

namespace shoal::importer {

/// Rewrite upstream ops into the core form, and refuse those that it cannot express.
Replacement normalizeLinalgOp(TensorBuilder &b, mlir::Operation *op, Refusals &refusals);
Replacement normalizeTensorOp(TensorBuilder &b, mlir::Operation *op, Refusals &refusals);
Replacement normalizeControlOp(TensorBuilder &b, mlir::Operation *op, Refusals &refusals);

/// Removes the tensors with no dimensions that the body of a linalg op only boxes scalars in.
void unboxBodies(mlir::func::FuncOp function);

/// Makes scalar arguments and results tensors with no dimensions.
void boxSignature(mlir::func::FuncOp function);

/// Turns a `while` with a constant trip count into an `scf.for`.
Replacement raiseCountedWhile(TensorBuilder &b, mlir::Operation *op);

/// Computes the counters that an `scf.for` carries from its induction variable.
Replacement replaceCounters(TensorBuilder &b, mlir::Operation *op);

/// Unrolls an `scf.for` that runs at most once, or that runs a little elementwise work a few times.
Replacement unrollTinyLoop(TensorBuilder &b, mlir::Operation *op);

} // namespace shoal::importer

#endif // SHOAL_IMPORT_NORMALIZE_STEPS_H
