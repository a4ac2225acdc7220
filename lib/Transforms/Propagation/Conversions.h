#ifndef SHOAL_LIB_TRANSFORMS_PROPAGATION_CONVERSIONS_H
#define SHOAL_LIB_TRANSFORMS_PROPAGATION_CONVERSIONS_H

#include "shoal/Analysis/Step.h"

namespace shoal {

/// An operand that is not in the layout that its op needs.
struct Conversion {
  mlir::OpOperand *use = nullptr;
  /// The op that needs it, which is around the use if that is inside a scalar body.
  mlir::Operation *user = nullptr;
  spmd::LayoutAttr from, to;
};

/// Inserts the `spmd.redistribute` ops, which the users of a value share. `conversions` and `ops`
/// are in program order.
void insertConversions(llvm::ArrayRef<Conversion> conversions,
                       llvm::ArrayRef<mlir::Operation *> ops, RuleCache &rules);

/// Moves what a loop computes from weights alone out of it, so that its gather can leave too.
void hoistWeightOps(llvm::ArrayRef<mlir::Operation *> ops);

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_PROPAGATION_CONVERSIONS_H
