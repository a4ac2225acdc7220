#ifndef SHOAL_LIB_TRANSFORMS_PARTITION_DIVISION_H
#define SHOAL_LIB_TRANSFORMS_PARTITION_DIVISION_H

#include "shoal/Analysis/Step.h"

namespace shoal {

/// How one op is divided, as read from the layouts in the IR while its types are still whole.
struct Division {
  /// Padding in an operand that must be filled before the op reduces over it.
  struct Mask {
    unsigned operand = 0;
    /// All of one dimension.
    llvm::SmallVector<spmd::SplitDim, 1> splits;
    spmd::Reduction reduction = spmd::Reduction::Sum;
  };

  mlir::Operation *op = nullptr;
  /// The whole type and the layout of each operand, and then of each described value.
  llvm::SmallVector<std::pair<mlir::Type, spmd::LayoutAttr>> slots;
  llvm::SmallVector<Mask, 0> masks;
};

/// Fails, with an error, if a layout is missing or the op cannot run in its layouts.
llvm::FailureOr<Division> readDivision(mlir::Operation *op, spmd::MeshAttr mesh);

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_PARTITION_DIVISION_H
