#ifndef SHOAL_ANALYSIS_STATEGROUPS_H
#define SHOAL_ANALYSIS_STATEGROUPS_H

#include "shoal/Analysis/Step.h"

#include "llvm/ADT/SmallBitVector.h"

namespace shoal {

/// A weight and the optimizer state that is updated element by element with it. They are sharded
/// alike, so that the update needs no communication.
struct StateGroup {
  /// Arguments of one shape, in order.
  llvm::SmallVector<unsigned> arguments;
  /// The dimensions from which the step picks one place at a time, such as a stack's layers.
  llvm::SmallBitVector indexedDims;
};

/// Groups every weight and all optimizer state, in the order of the arguments. Needs roles.
std::vector<StateGroup> findStateGroups(mlir::func::FuncOp step);

} // namespace shoal

#endif // SHOAL_ANALYSIS_STATEGROUPS_H
