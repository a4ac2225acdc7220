#ifndef SHOAL_DIALECT_PRIM_TENSORBUILDER_H
#define SHOAL_DIALECT_PRIM_TENSORBUILDER_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace shoal {

/// Builds the ops of the core form. Where one would change nothing, it gives back its input. While
/// a body is called, this builder inserts into that body.
class TensorBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Value = mlir::Value;
  using ValueRange = mlir::ValueRange;
  using Type = mlir::Type;
  using Dims = llvm::ArrayRef<int64_t>;
  using Maps = llvm::ArrayRef<mlir::AffineMap>;
  using Offsets = llvm::ArrayRef<mlir::OpFoldResult>;
  using Body = llvm::function_ref<Value(ValueRange)>;
  using WideBody = llvm::function_ref<llvm::SmallVector<Value>(ValueRange)>;

  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  /// Creates ops just before this one, and at its location.
  explicit TensorBuilder(mlir::Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Value constant(mlir::TypedAttr value);
  Value integer(int64_t value, Type type);
  Value makeFloat(float value);
  Value splat(Dims shape, mlir::TypedAttr element);
  Value zeros(Dims shape, Type elementType);
  Value empty(Dims shape, Type elementType);
  /// A splat constant or an empty tensor like `shapeless`, of another type.
  Value remake(Value shapeless, mlir::RankedTensorType type);
  llvm::SmallVector<mlir::OpFoldResult> indices(Dims values);
  /// The map from `loopCount` loops to those in `dims`.
  mlir::AffineMap project(int64_t loopCount, Dims dims);

  /// The loops that the last map leaves out reduce. The body gets the outputs' elements last.
  mlir::linalg::GenericOp generic(ValueRange inputs, ValueRange outputs, Maps maps, WideBody body);
  /// One whose leading loops are the dimensions of `inits`. `maps` are those of the inputs.
  mlir::linalg::GenericOp fold(ValueRange inputs, Maps maps, ValueRange inits, WideBody body);
  /// Combines the elements along a dimension, starting from zero.
  Value reduce(Value tensor, int64_t dim, Body step);
  /// With one loop for each dimension of `shape`. The body gets an element of each input.
  Value elementwise(Dims shape, Type elementType, ValueRange inputs, Maps maps, Body body);
  /// Likewise, over inputs that have the leading dimensions of `shape`, or sizes of 1 among them.
  llvm::SmallVector<Value> map(ValueRange inputs, Dims shape, mlir::TypeRange elementTypes,
                               WideBody body);
  Value map(ValueRange inputs, Dims shape, Type elementType, Body body);
  /// In the shape of the first input.
  Value compute(ValueRange inputs, Type elementType, Body body);
  Value combine(mlir::arith::AtomicRMWKind kind, Value lhs, Value rhs);
  /// Rounds or widens floats.
  Value convert(Value tensor, Type elementType);
  /// Keeps the elements for which `keep`, building in the body of a generic, gives true.
  Value mask(Value tensor, mlir::TypedAttr otherwise,
             llvm::function_ref<Value(mlir::OpBuilder &)> keep);
  /// Copies a block's ops here, and returns what it yields.
  llvm::SmallVector<Value> inlineBlock(mlir::Block &block, ValueRange arguments);

  /// Reads `input` through `map`, and widens it if `elementType` is not its own.
  Value copy(Value input, mlir::AffineMap map, Dims shape, Type elementType);
  /// Dimension i of the input becomes dimension `dims[i]` of the result.
  Value broadcast(Value input, Dims shape, Dims dims);
  /// Dimension i of the result is dimension `order[i]` of the input.
  Value transpose(Value input, Dims order);
  /// The same, as a reshape if that moves no element. Analyses cannot tell such dimensions apart.
  Value reorder(Value input, Dims order);
  Value reshape(Value input, Dims shape);

  /// Empty `strides` are all 1.
  Value extract(Value input, Offsets offsets, Dims sizes, Dims strides = {});
  Value update(Value input, Value part, Offsets offsets);
  Value slice(Value input, int64_t dim, int64_t offset, int64_t length);
  /// Reads and writes one place along the first dimension.
  Value takeEntry(Value stack, mlir::OpFoldResult index);
  Value putEntry(Value stack, mlir::OpFoldResult index, Value entry);
  /// Fills in around and between the elements, by default with zeros. Negative amounts remove some.
  Value pad(Value input, Dims low, Dims high, Dims interior, mlir::TypedAttr fill = {});
  /// Cuts each dimension at its end, or pads it there.
  Value resize(Value input, Dims shape, mlir::TypedAttr fill = {});
  Value resize(Value input, int64_t dim, int64_t length, mlir::TypedAttr fill = {});
};

} // namespace shoal

#endif // SHOAL_DIALECT_PRIM_TENSORBUILDER_H
