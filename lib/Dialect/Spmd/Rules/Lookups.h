// Gathers and scatters whose table is split along dimension `dim`, which their indices name. The op
// has its local types already.
#ifndef SHOAL_LIB_DIALECT_SPMD_RULES_LOOKUPS_H
#define SHOAL_LIB_DIALECT_SPMD_RULES_LOOKUPS_H

#include "shoal/Dialect/Prim/PrimOps.h"
#include "shoal/Dialect/Spmd/ShardingRule.h"

namespace shoal::spmd {

/// The op's users then get zeros for the rows of other ranks.
void lookUpInShard(mlir::OpBuilder &builder, prim::GatherOp op, int64_t dim,
                   const SplitTensor &table);

void scatterIntoShard(mlir::OpBuilder &builder, prim::ScatterOp op, int64_t dim,
                      const SplitTensor &table);

} // namespace shoal::spmd

#endif // SHOAL_LIB_DIALECT_SPMD_RULES_LOOKUPS_H
