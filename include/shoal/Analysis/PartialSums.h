// Where it pays to put off adding up the ranks' partial sums.
#ifndef SHOAL_ANALYSIS_PARTIALSUMS_H
#define SHOAL_ANALYSIS_PARTIALSUMS_H

#include "shoal/Analysis/Step.h"

namespace shoal {

/// The sets of operands in which an op may take partial sums, and give one.
using LinearityQuery =
    llvm::function_ref<llvm::SmallVector<spmd::ShardingRule::Operands, 1>(mlir::Operation *)>;

/// The values that should stay partial, given the `sums` that start out so. A value stays partial
/// only if it has one use, and a chain of linear ops and loop accumulators leads from there to a
/// place where reducing is cheaper: two sums have met, or the value has shrunk.
llvm::DenseSet<mlir::Value> findKeptPartials(llvm::ArrayRef<mlir::Operation *> ops,
                                             const llvm::DenseSet<mlir::Value> &sums,
                                             LinearityQuery getLinearOperands);

} // namespace shoal

#endif // SHOAL_ANALYSIS_PARTIALSUMS_H
