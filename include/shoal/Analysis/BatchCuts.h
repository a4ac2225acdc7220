// Finds the ops whose meaning changes when several parts of a batch are laid end to end.
#ifndef SHOAL_ANALYSIS_BATCHCUTS_H
#define SHOAL_ANALYSIS_BATCHCUTS_H

#include "shoal/Analysis/DimensionClass.h"

namespace shoal {

/// An op that picks rows by their position in one of `parts`, or null.
mlir::Operation *findBatchCut(llvm::ArrayRef<ValuePart> parts, RuleCache &rules);

} // namespace shoal

#endif // SHOAL_ANALYSIS_BATCHCUTS_H
