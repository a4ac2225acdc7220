#ifndef SHOAL_LIB_TRANSFORMS_PARTITION_REDISTRIBUTION_H
#define SHOAL_LIB_TRANSFORMS_PARTITION_REDISTRIBUTION_H

#include "../TensorBuilder.h"
#include "shoal/Dialect/Spmd/Layout.h"

namespace shoal {

/// Builds the collectives and local ops that turn a shard in one layout into the shard in another.
mlir::Value buildRedistribution(TensorBuilder &builder, spmd::MeshAttr mesh, mlir::Value shard,
                                llvm::ArrayRef<int64_t> globalShape, spmd::LayoutAttr from,
                                spmd::LayoutAttr to);

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_PARTITION_REDISTRIBUTION_H
