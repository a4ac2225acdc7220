#ifndef SHOAL_LIB_TRANSFORMS_PARTITION_REDISTRIBUTION_H
#define SHOAL_LIB_TRANSFORMS_PARTITION_REDISTRIBUTION_H

#include "shoal/Dialect/Prim/TensorBuilder.h"
#include "shoal/Dialect/Spmd/Layout.h"

namespace shoal {

/// Sets the padding of one dimension to `fill`, given all its splits.
mlir::Value maskPadding(TensorBuilder &builder, spmd::MeshAttr mesh, mlir::Value shard,
                        llvm::ArrayRef<spmd::SplitDim> splits, mlir::TypedAttr fill);

/// Builds the collectives and local ops that do the work of `op`, whose operand is a shard already.
mlir::Value buildRedistribution(TensorBuilder &builder, spmd::MeshAttr mesh,
                                spmd::RedistributeOp op);

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_PARTITION_REDISTRIBUTION_H
