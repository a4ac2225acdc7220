#ifndef SHOAL_DIALECT_PRIM_CONTRACTION_H
#define SHOAL_DIALECT_PRIM_CONTRACTION_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace shoal {

/// A generic that adds products of inputs, perhaps widened, to its one output.
struct Contraction {
  /// These may be the same input.
  mlir::OpOperand *lhs, *rhs;
  mlir::Operation *product;
};

std::optional<Contraction> matchContraction(mlir::linalg::GenericOp op);

/// Whether it is one, of two inputs and no others. Passes keep those in the form that a library
/// runs.
bool isContraction(mlir::linalg::GenericOp op);

} // namespace shoal

#endif // SHOAL_DIALECT_PRIM_CONTRACTION_H
