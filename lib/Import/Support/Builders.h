// Builds the ops of the core form.
#ifndef SHOAL_IMPORT_SUPPORT_BUILDERS_H
#define SHOAL_IMPORT_SUPPORT_BUILDERS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

namespace shoal::importer {

using OpsBuilder = mlir::ImplicitLocOpBuilder;
using Dims = llvm::ArrayRef<int64_t>;
using Shape = llvm::SmallVector<int64_t>;
using Values = llvm::SmallVector<mlir::Value>;

/// Computes scalars from scalars, at the builder's insertion point.
using BodyFn = llvm::function_ref<Values(mlir::ValueRange)>;
using ScalarFn = llvm::function_ref<mlir::Value(mlir::ValueRange)>;

inline mlir::RankedTensorType typeOf(mlir::Value tensor) {
  return mlir::cast<mlir::RankedTensorType>(tensor.getType());
}
inline Dims shapeOf(mlir::Value tensor) { return typeOf(tensor).getShape(); }
inline int64_t rankOf(mlir::Value tensor) { return typeOf(tensor).getRank(); }
inline mlir::Type elementOf(mlir::Value value) { return mlir::getElementTypeOrSelf(value); }
inline bool isHalf(mlir::Type type) { return type.isF16() || type.isBF16(); }

/// The type in which sums and products of `element` are computed.
mlir::Type accumulatorOf(mlir::Type element);

/// Whether the core form has tensors of this signless type.
bool isCoreElement(mlir::Type type);

/// The same type without the signedness of its integers.
mlir::Type signless(mlir::Type type);

/// The dimensions below `tensorRank` that are not in `dims`, in order.
Shape otherDims(int64_t tensorRank, Dims dims);

/// `values[positions[0]], values[positions[1]], ...`
Shape pick(Dims values, Dims positions);

/// The map from `loopCount` loops to those in `loops`.
mlir::AffineMap projection(mlir::MLIRContext *context, int64_t loopCount, Dims loops);

mlir::Value buildConstant(OpsBuilder &b, mlir::TypedAttr value);
mlir::Value buildSplat(OpsBuilder &b, Dims shape, mlir::TypedAttr element);
mlir::Value buildZeros(OpsBuilder &b, Dims shape, mlir::Type element);
mlir::Value buildEmpty(OpsBuilder &b, Dims shape, mlir::Type element);

/// A generic whose reduction loops are those that the last map leaves out.
mlir::linalg::GenericOp buildGeneric(OpsBuilder &b, mlir::ValueRange inputs,
                                     mlir::ValueRange outputs, llvm::ArrayRef<mlir::AffineMap> maps,
                                     BodyFn body);

/// Maps `body` over inputs that have no dimensions, or the given shape with some sizes 1.
Values buildMap(OpsBuilder &b, mlir::ValueRange inputs, Dims shape, mlir::TypeRange elements,
                BodyFn body);
mlir::Value buildMap(OpsBuilder &b, mlir::ValueRange inputs, Dims shape, mlir::Type element,
                     ScalarFn body);

/// Dimension `i` of `input` becomes dimension `dims[i]` of the result.
mlir::Value buildBroadcast(OpsBuilder &b, mlir::Value input, Dims shape, Dims dims);
mlir::Value buildTranspose(OpsBuilder &b, mlir::Value input, Dims permutation);
mlir::Value buildReshape(OpsBuilder &b, mlir::Value input, Dims shape);
mlir::Value buildIota(OpsBuilder &b, Dims shape, int64_t dim, mlir::Type element);

/// Converts a tensor's elements. The types' signedness says how to read and write integers.
mlir::Value buildConvert(OpsBuilder &b, mlir::Value input, mlir::Type from, mlir::Type to);

/// A tensor with no dimensions that holds `scalar`, and the reverse. An `index` is held as `i64`.
mlir::Value buildBox(OpsBuilder &b, mlir::Value scalar);
mlir::Value buildUnbox(OpsBuilder &b, mlir::Value tensor, mlir::Type scalarType);

/// The `index` offset of a slice: the integer `start`, clamped to `[0, limit]`.
mlir::OpFoldResult buildOffset(OpsBuilder &b, mlir::Value start, bool isUnsigned, int64_t limit);

/// Empty `strides` are all 1.
mlir::Value buildSlice(OpsBuilder &b, mlir::Value input, llvm::ArrayRef<mlir::OpFoldResult> offsets,
                       Dims sizes, Dims strides = {});
mlir::Value buildUpdate(OpsBuilder &b, mlir::Value input, mlir::Value update,
                        llvm::ArrayRef<mlir::OpFoldResult> offsets);
llvm::SmallVector<mlir::OpFoldResult> asIndices(OpsBuilder &b, Dims values);

/// The index of a loop of the generic that is being built, as an integer.
mlir::Value buildIndex(OpsBuilder &b, int64_t loop, mlir::Type integer);

/// Fills the empty region of a prim op.
void buildPrimRegion(OpsBuilder &b, mlir::Region &region, mlir::TypeRange arguments, BodyFn body);

/// Copies the ops of `block` with the given arguments, and returns what its terminator yields.
Values cloneBody(mlir::OpBuilder &b, mlir::Block &block, mlir::ValueRange arguments);

} // namespace shoal::importer

#endif // SHOAL_IMPORT_SUPPORT_BUILDERS_H
