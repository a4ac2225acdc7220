#ifndef SHOAL_LIB_TRANSFORMS_PARTITION_TREESUMS_H
#define SHOAL_LIB_TRANSFORMS_PARTITION_TREESUMS_H

#include "shoal/Dialect/Prim/TensorBuilder.h"
#include "shoal/Dialect/Spmd/Layout.h"

namespace shoal {

/// Reduces the floats of a mesh's virtual shards as (0 + 1) + (2 + 3) and so on, however the chunks
/// and the ranks along `axes` share them. Collectives only move pieces. The last `scatteredAxes` of
/// the axes are left with a piece each of dimension `dim`, which they must divide.
mlir::Value reduceByTree(TensorBuilder &builder, spmd::MeshAttr mesh, mlir::Value term,
                         spmd::Reduction reduction, llvm::ArrayRef<unsigned> axes,
                         size_t scatteredAxes = 0, int64_t dim = 0);

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_PARTITION_TREESUMS_H
