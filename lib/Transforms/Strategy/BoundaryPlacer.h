#ifndef SHOAL_LIB_TRANSFORMS_STRATEGY_BOUNDARYPLACER_H
#define SHOAL_LIB_TRANSFORMS_STRATEGY_BOUNDARYPLACER_H

#include "shoal/Transforms/Strategy.h"

#include "shoal/Analysis/Step.h"

namespace shoal {

struct BoundaryOptions {
  Strategy strategy = Strategy::Default;
  bool secondaryShards = false, shardsRows = false;
};

/// Places a step's arguments and state results, and records its data axes.
llvm::LogicalResult placeBoundary(mlir::func::FuncOp step, spmd::MeshAttr mesh,
                                  BoundaryOptions options);

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_STRATEGY_BOUNDARYPLACER_H
