// Placements are chosen one mesh axis at a time.
#ifndef SHOAL_LIB_TRANSFORMS_PROPAGATION_AXIS_H
#define SHOAL_LIB_TRANSFORMS_PROPAGATION_AXIS_H

#include "shoal/Analysis/Step.h"

namespace shoal {

struct AxisPlan;
using ValueShards = llvm::DenseMap<mlir::Value, llvm::SmallVector<spmd::Shard, 1>>;

/// One step, seen along one mesh axis.
struct Axis {
  enum class Kind : uint8_t { Data, Model, Chunks };

  mlir::func::FuncOp step;
  /// As `listOps` gives them.
  llvm::ArrayRef<mlir::Operation *> ops;
  RuleCache &rules;
  unsigned index = 0;
  int64_t size = 1;
  Kind kind = Kind::Data;
  /// For a data axis of a reproducible step: the plan of the virtual shards. The axis follows that
  /// wherever it divides anything, and otherwise divides only what gives the same bits.
  const AxisPlan *shards = nullptr;
  /// For a model axis: the parts that are tied to its weights' shards, and those of the sequence.
  ValueShards features = ValueShards(), tokens = ValueShards();

  void traceModel();
  /// The parts of a value, and the divisions of an op, that the axis is there to split.
  llvm::SmallVector<spmd::Shard, 1> getOwnShards(mlir::Value value) const;
  llvm::SmallVector<spmd::Split, 1> getOwnSplits(mlir::Operation *op) const;
  /// What `shards` does with an op, unless that leaves it whole.
  llvm::ArrayRef<spmd::Placement> getFixedPlacements(mlir::Operation *op) const;
  bool mayDivide(mlir::Operation *op, spmd::Split split) const;
  spmd::Placement getPlacement(mlir::BlockArgument argument) const;

  /// This axis's part of a layout; open if there is none.
  spmd::Placement select(mlir::Attribute attribute) const {
    if (shards && size == 1)
      return spmd::Placement::replicate();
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
  /// The results that start out as partial sums.
  llvm::DenseSet<mlir::Value> sums;
};

AxisPlan planAxis(const Axis &axis);

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_PROPAGATION_AXIS_H
