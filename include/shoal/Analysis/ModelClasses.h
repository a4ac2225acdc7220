// The dimensions that tensor and sequence parallelism split.
#ifndef SHOAL_ANALYSIS_MODELCLASSES_H
#define SHOAL_ANALYSIS_MODELCLASSES_H

#include "shoal/Analysis/DimensionClass.h"

namespace shoal {

/// The classes of weights' dimensions that are worth splitting, such as attention's heads, an MLP's
/// hidden units and a vocabulary. Those that send least for their work come first. Needs roles.
std::vector<DimensionClass> listModelClasses(mlir::func::FuncOp step, RuleCache &rules);

/// The dimension of activations, and of no weight, that covers the most work: their tokens. It is
/// the batch itself only if `mayBeBatch`, and there is no other.
std::optional<DimensionClass> findSequence(mlir::func::FuncOp step, RuleCache &rules,
                                           bool mayBeBatch);

} // namespace shoal

#endif // SHOAL_ANALYSIS_MODELCLASSES_H
