// What a layout means for a tensor's shape.
#ifndef SHOAL_DIALECT_SPMD_LAYOUT_H
#define SHOAL_DIALECT_SPMD_LAYOUT_H

#include "shoal/Dialect/Spmd/SpmdOps.h"

namespace shoal::spmd {

/// One factor of a dimension that a layout splits, and all the axes that split it.
struct SplitDim {
  Shard shard;
  llvm::SmallVector<unsigned, 2> axes;
  int64_t size = 0;
  int64_t ranks = 1;
  /// What each rank holds of `size`.
  int64_t pieceSize = 0;

  bool isPadded() const { return ranks * pieceSize != size; }
  bool operator==(const SplitDim &) const = default;
};

/// Those of one dimension come from the slowest to the fastest.
llvm::SmallVector<SplitDim, 2> getSplitDims(llvm::ArrayRef<int64_t> globalShape, LayoutAttr layout,
                                            MeshAttr mesh);

/// A split's outer and inner, once `others` have shortened them.
Shard getLocalShard(const SplitDim &split, llvm::ArrayRef<SplitDim> others);

mlir::RankedTensorType getLocalType(mlir::Type globalType, LayoutAttr layout, MeshAttr mesh);

/// The bytes of a statically shaped tensor; an `i1` takes one.
int64_t getSizeBytes(mlir::Type tensorType);

using ErrorEmitter = llvm::function_ref<mlir::InFlightDiagnostic()>;

llvm::LogicalResult verifyShard(Shard shard, mlir::Type globalType, ErrorEmitter emitError);

/// `mesh` may be null, since a user can pin a layout before choosing the rank count.
llvm::LogicalResult verifyLayout(LayoutAttr layout, mlir::Type globalType, MeshAttr mesh,
                                 ErrorEmitter emitError);

/// The layout that the IR states for a function argument or an op's result, or null.
LayoutAttr getStatedLayout(mlir::Value value);

} // namespace shoal::spmd

#endif // SHOAL_DIALECT_SPMD_LAYOUT_H
