// What importing needs besides a TensorBuilder: signedness, boxed scalars and clamped offsets.
#ifndef SHOAL_IMPORT_SUPPORT_BUILDERS_H
#define SHOAL_IMPORT_SUPPORT_BUILDERS_H

#include "shoal/Dialect/Prim/TensorBuilder.h"

#include "mlir/IR/TypeUtilities.h"

namespace shoal::importer {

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

mlir::Value buildIota(TensorBuilder &b, Dims shape, int64_t dim, mlir::Type element);

/// Converts a tensor's elements. The types' signedness says how to read and write integers.
mlir::Value buildConvert(TensorBuilder &b, mlir::Value input, mlir::Type from, mlir::Type to);

/// A tensor with no dimensions that holds `scalar`, and the reverse. An `index` is held as `i64`.
mlir::Value buildBox(TensorBuilder &b, mlir::Value scalar);
mlir::Value buildUnbox(TensorBuilder &b, mlir::Value tensor, mlir::Type scalarType);

/// The `index` offset of a slice: the integer `start`, clamped to `[0, limit]`.
mlir::OpFoldResult buildOffset(TensorBuilder &b, mlir::Value start, bool isUnsigned, int64_t limit);

/// The index of a loop of the generic that is being built, as an integer.
mlir::Value buildIndex(TensorBuilder &b, int64_t loop, mlir::Type integer);

/// Fills the empty region of a prim op.
void buildPrimRegion(TensorBuilder &b, mlir::Region &region, mlir::TypeRange arguments,
                     BodyFn body);

} // namespace shoal::importer

#endif // SHOAL_IMPORT_SUPPORT_BUILDERS_H
