// Finds out at compile time what values hold.
#ifndef SHOAL_IMPORT_SUPPORT_CONSTANTS_H
#define SHOAL_IMPORT_SUPPORT_CONSTANTS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OpDefinition.h"

namespace shoal::importer {

/// The elements of a dense or resource attribute, or null if the file does not hold them.
mlir::DenseElementsAttr listElements(mlir::ElementsAttr value);

/// The value of a scalar constant or the element of a splat; null for anything else.
mlir::TypedAttr uniformValue(mlir::Value value);

/// Folds a scalar `arith` or `math` op to a number or an existing value; null if it does not fold.
/// `known` gives an operand's value, or null.
mlir::OpFoldResult foldScalar(mlir::Operation *op,
                              llvm::function_ref<mlir::TypedAttr(mlir::Value)> known);

/// Follows a scalar, or a tensor with no dimensions, back through the ops that only box and unbox
/// it and through generics, to the scalar op that computes it or to where it enters.
mlir::Value traceScalar(mlir::Value value);

/// Computes scalars that depend only on constants and on assumed values.
class Evaluator {
public:
  void assume(mlir::Value value, mlir::TypedAttr number) { known[value] = number; }

  /// Null if the value is unknown.
  mlir::TypedAttr evaluate(mlir::Value value, unsigned depth = 0);

private:
  llvm::DenseMap<mlir::Value, mlir::TypedAttr> known;
};

} // namespace shoal::importer

#endif // SHOAL_IMPORT_SUPPORT_CONSTANTS_H
