#ifndef SHOAL_LIB_TRANSFORMS_STRATEGY_MODELAXIS_H
#define SHOAL_LIB_TRANSFORMS_STRATEGY_MODELAXIS_H

#include "shoal/Analysis/Step.h"

namespace shoal {

/// Splits the weights along an axis of `ranks` that splits the model. `placements` has each
/// argument's pin, or is open; a weight that is tied to a pinned one follows it. A pin may be
/// respelt as one that deals the same elements in whole heads. With `choosesFreely`, the weights
/// that no pin reaches are split too.
void splitModel(mlir::func::FuncOp step, int64_t ranks, bool choosesFreely,
                llvm::MutableArrayRef<spmd::Placement> placements);

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_STRATEGY_MODELAXIS_H
