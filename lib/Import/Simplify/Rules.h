// The rules of shoal-simplify. Each rewrites one op, for `rewriteInOrder`.
#ifndef SHOAL_IMPORT_SIMPLIFY_RULES_H
#define SHOAL_IMPORT_SIMPLIFY_RULES_H

#include "Support/Rewrite.h"
#include "shoal/Dialect/Prim/PrimOps.h"

#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace shoal::importer {

/// A generic that only copies: a transpose, a broadcast, or a change of unit dimensions.
struct View {
  mlir::Value source;
  /// From the view's indices to the source's. Each result is a distinct dimension or zero.
  mlir::AffineMap map;
  bool broadcasts;

  /// Whether the elements stay in row-major order.
  bool isReshape() const;
};

std::optional<View> matchView(mlir::Value value);

Replacement simplifyGeneric(TensorBuilder &b, mlir::linalg::GenericOp op);

/// Reshapes, slices, pads, concatenations and reversals, and the operands of convolutions.
Replacement simplifyMovement(TensorBuilder &b, mlir::Operation *op);

/// Turns a view that moves nothing into a reshape, which costs nothing at run time.
Replacement restoreReshape(TensorBuilder &b, mlir::Operation *op);

Replacement simplifyGather(TensorBuilder &b, prim::GatherOp op);
Replacement simplifyScatter(TensorBuilder &b, prim::ScatterOp op);
Replacement simplifyReduceWindow(TensorBuilder &b, prim::ReduceWindowOp op);

bool isIntegerArithmetic(mlir::Operation &op);

/// The element of `tensor` at `indices`, read from as early a value as holds it.
mlir::Value readElement(TensorBuilder &b, mlir::Value tensor, Dims indices);

/// Folds the scalars outside generics, using the ranges that loop bounds give them.
class ScalarSimplifier {
public:
  Replacement simplify(TensorBuilder &b, mlir::Operation *op);

private:
  mlir::ConstantIntRanges rangeOf(mlir::Value value) const;
  bool isMultiple(mlir::Value value, int64_t factor) const;
  Replacement sliceAsChunk(TensorBuilder &b, mlir::tensor::ExtractSliceOp op) const;
  Replacement foldByRange(TensorBuilder &b, mlir::Operation *op);

  llvm::DenseMap<mlir::Value, mlir::ConstantIntRanges> ranges;
};

} // namespace shoal::importer

#endif // SHOAL_IMPORT_SIMPLIFY_RULES_H
