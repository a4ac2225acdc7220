// The choices that have to be made before a step is partitioned.
#ifndef SHOAL_LIB_PIPELINES_PLANNER_CANDIDATE_H
#define SHOAL_LIB_PIPELINES_PLANNER_CANDIDATE_H

#include "shoal/Analysis/StateGroups.h"
#include "shoal/Transforms/Strategy.h"
#include "shoal/runtime/Machine.h"

namespace shoal {

struct Candidate {
  Strategy strategy = Strategy::Fsdp;
  /// Whether state that is too small for sharding to save time stays whole.
  bool replicatesSmall = false;
  /// If above 1, the planner makes the mesh, with a model axis of this size.
  int64_t modelRanks = 1;
  bool splitsSequence = false;
  int64_t microBatches = 1;
  bool shardsInLoops = false;
  /// Each weight is fetched only one tensor ahead, and each gradient leaves by itself.
  bool hasSmallBuckets = false;

  auto operator<=>(const Candidate &) const = default;
  /// "fsdp, 4 micro-batches".
  std::string describe() const;
};

/// What the planner knows of a step's state, on a number of ranks.
class StateModel {
public:
  StateModel(mlir::func::FuncOp step, runtime::Machine machine);

  /// `weightsOnly` leaves out the optimizer's state.
  int64_t getBytes(bool weightsOnly) const;
  /// Of the gradients, in the 32 bits in which they are added up.
  int64_t getGradientBytes() const;
  /// A floor for the peak: the state that a rank holds.
  int64_t getResidentBytes(const Candidate &candidate) const;
  /// Whether every weight has a dimension that the ranks divide, so that `default` is `fsdp`.
  bool dividesEvenly() const;
  /// The groups that `replicatesSmall` concerns, unless that is all of them.
  int64_t countSmall() const;

  /// Writes a candidate into the step, or a copy of it. Without `isAuto` the strategy is the
  /// user's.
  void record(mlir::func::FuncOp target, const Candidate &candidate, bool isAuto) const;

  /// All ranks, and those along the model axes that the user has asked for.
  int64_t ranks = 1, modelRanks = 1;

private:
  int64_t getBytes(const StateGroup &group, bool weightsOnly) const;
  bool isSmall(const StateGroup &group) const;
  bool has(const StateGroup &group, llvm::StringRef attribute) const;

  mutable mlir::func::FuncOp step;
  runtime::Machine machine;
  std::vector<StateGroup> groups;
};

} // namespace shoal

#endif // SHOAL_LIB_PIPELINES_PLANNER_CANDIDATE_H
