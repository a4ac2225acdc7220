#ifndef SHOAL_LIB_TRANSFORMS_TENSORBUILDER_H
#define SHOAL_LIB_TRANSFORMS_TENSORBUILDER_H

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace shoal {

/// Builds simple tensor ops in core form. Where one would change nothing, it gives back its input.
class TensorBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  mlir::Value reshape(mlir::Value tensor, llvm::ArrayRef<int64_t> shape);
  /// Cuts a dimension short, or pads it with zeros.
  mlir::Value resize(mlir::Value tensor, int64_t dim, int64_t length);
  /// Dimension i of the result is dimension `order[i]` of the input.
  mlir::Value transpose(mlir::Value tensor, llvm::ArrayRef<int64_t> order);
  /// Rounds or widens floats.
  mlir::Value convert(mlir::Value tensor, mlir::Type elementType);
  /// Keeps the elements for which `keep`, building in the body of a generic, gives true.
  mlir::Value mask(mlir::Value tensor, mlir::TypedAttr otherwise,
                   llvm::function_ref<mlir::Value(mlir::OpBuilder &)> keep);
  /// A splat constant or an empty tensor like `shapeless`, of another type.
  mlir::Value remake(mlir::Value shapeless, mlir::RankedTensorType type);

private:
  mlir::Value map(mlir::Value tensor, mlir::RankedTensorType type, mlir::AffineMap inputMap,
                  llvm::function_ref<mlir::Value(mlir::OpBuilder &, mlir::Value)> compute);
};

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_TENSORBUILDER_H
