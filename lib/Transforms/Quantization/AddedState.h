#ifndef SHOAL_LIB_TRANSFORMS_QUANTIZATION_ADDEDSTATE_H
#define SHOAL_LIB_TRANSFORMS_QUANTIZATION_ADDEDSTATE_H

#include "shoal/Analysis/Step.h"

namespace shoal {

/// Gives a partitioned step more state, for error feedback. Each rank has its own, which starts as
/// zeros.
class AddedState {
public:
  explicit AddedState(mlir::func::FuncOp step) : step(step) {}

  /// Whether an op runs equally often in every step, so that each run can have its own state.
  static bool canServe(mlir::Operation *op);

  /// Adds state of these types for each run of `user`, and builds before it. `update` gets the old
  /// values and gives the new.
  void add(mlir::Operation *user, mlir::TypeRange types,
           llvm::function_ref<llvm::SmallVector<mlir::Value>(mlir::ValueRange)> update);

  /// Appends the arguments and results to the step's signature.
  void finish();

private:
  mlir::func::FuncOp step;
};

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_QUANTIZATION_ADDEDSTATE_H
