// Placements are chosen one mesh axis at a time.
#ifndef SHOAL_LIB_TRANSFORMS_PROPAGATION_AXIS_H
#define SHOAL_LIB_TRANSFORMS_PROPAGATION_AXIS_H

#include "shoal/Analysis/Step.h"

namespace shoal {

/// One step, seen along one mesh axis.
struct Axis {
  mlir::func::FuncOp step;
  /// As `listOps` gives them.
  llvm::ArrayRef<mlir::Operation *> ops;
  RuleCache &rules;
  unsigned index = 0;
  int64_t size = 1;
  bool splitsBatch = false;

  llvm::SmallVector<spmd::Split, 1> getBatchSplits(mlir::Operation *op) const {
    return splitsBatch ? shoal::getBatchSplits(rules[op]) : llvm::SmallVector<spmd::Split, 1>();
  }

  /// This axis's part of a layout; open if there is none.
  spmd::Placement select(mlir::Attribute attribute) const {
    auto layout = mlir::dyn_cast_or_null<spmd::LayoutAttr>(attribute);
    return layout && index < layout.size() ? layout[index] : spmd::Placement::open();
  }
};

using ValuePlacements = llvm::DenseMap<mlir::Value, spmd::Placement>;

/// The placement in which each value's users would like it, where they have a wish.
ValuePlacements findWishes(const Axis &axis);

struct AxisPlan {
  /// For each op, the placement of each slot; or of each carry, if it has those.
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<spmd::Placement, 0>> ops;
  /// Each value as its users find it. That differs from how it was made only for a partial value
  /// that is reduced at once. Absent values are replicated.
  ValuePlacements values;
};

AxisPlan planAxis(const Axis &axis);

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_PROPAGATION_AXIS_H
