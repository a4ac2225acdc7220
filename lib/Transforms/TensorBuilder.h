#ifndef SHOAL_LIB_TRANSFORMS_TENSORBUILDER_H
#define SHOAL_LIB_TRANSFORMS_TENSORBUILDER_H

#include "shoal/Dialect/Spmd/Placement.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace shoal {

/// Builds simple tensor ops in core form. Where one would change nothing, it gives back its input.
class TensorBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  /// Computes one scalar from others, in the body of a generic.
  using Body = llvm::function_ref<mlir::Value(TensorBuilder &, mlir::ValueRange)>;

  /// Works element by element. The first input has the result's shape; each other one has its
  /// leading dimensions.
  mlir::Value compute(mlir::ValueRange inputs, mlir::Type elementType, Body body);
  /// Combines the elements along a dimension, starting from zero.
  mlir::Value reduce(mlir::Value tensor, int64_t dim, Body step);
  mlir::Value makeFloat(float value);
  /// Of two scalars.
  mlir::Value combine(spmd::Reduction reduction, mlir::Value first, mlir::Value second);

  mlir::Value reshape(mlir::Value tensor, llvm::ArrayRef<int64_t> shape);
  mlir::Value slice(mlir::Value tensor, int64_t dim, int64_t offset, int64_t length);
  /// Reads and writes one place along the first dimension.
  mlir::Value takeEntry(mlir::Value stack, mlir::OpFoldResult index);
  mlir::Value putEntry(mlir::Value stack, mlir::OpFoldResult index, mlir::Value entry);
  /// Cuts a dimension short, or pads it, by default with zeros.
  mlir::Value resize(mlir::Value tensor, int64_t dim, int64_t length, mlir::TypedAttr fill = {});
  /// Dimension i of the result is dimension `order[i]` of the input.
  mlir::Value transpose(mlir::Value tensor, llvm::ArrayRef<int64_t> order);
  /// Rounds or widens floats.
  mlir::Value convert(mlir::Value tensor, mlir::Type elementType);
  /// Keeps the elements for which `keep`, building in the body of a generic, gives true.
  mlir::Value mask(mlir::Value tensor, mlir::TypedAttr otherwise,
                   llvm::function_ref<mlir::Value(mlir::OpBuilder &)> keep);
  /// A splat constant or an empty tensor like `shapeless`, of another type.
  mlir::Value remake(mlir::Value shapeless, mlir::RankedTensorType type);
  /// `maps` are those of the inputs and then of the output. The body gets the output's element
  /// last.
  mlir::Value buildGeneric(mlir::ValueRange inputs, mlir::Value output,
                           llvm::ArrayRef<mlir::AffineMap> maps, Body body);
};

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_TENSORBUILDER_H
