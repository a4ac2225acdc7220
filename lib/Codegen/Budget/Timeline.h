// A block of a fused step as recomputation sees it: buffers, their uses, and how to make each
// again.
#ifndef SHOAL_LIB_CODEGEN_BUDGET_TIMELINE_H
#define SHOAL_LIB_CODEGEN_BUDGET_TIMELINE_H

#include "Schedule/BufferPlan.h"
#include "shoal/runtime/Machine.h"

namespace shoal::codegen {

/// Times are places in `moments`. Tensors and recipes are known by their numbers too.
struct Timeline {
  static constexpr int never = std::numeric_limits<int>::max(), none = -1;

  /// A value with its views. Two gathers of one shard are one tensor.
  struct Tensor {
    /// 0 if it lies in memory that the block does not own.
    int64_t sizeBytes = 0;
    /// Both ascend.
    SmallVector<int> usedAt, madeAt;
    int overwrittenAt = never;
    int recipe = none;
    /// The recipes that read it.
    SmallVector<int> readers;
  };

  /// An op, or one transfer of a collective, that may run again.
  struct Recipe {
    Operation *op = nullptr;
    std::optional<unsigned> transfer;
    SmallVector<int> inputs, outputs;
    int64_t scratchBytes = 0;
    double seconds = 0;
    /// The weight that the step has read last by then, as an argument's number.
    std::optional<unsigned> weight;
  };

  /// An op that is no view. A collective's inputs and outputs pair up.
  struct Moment {
    Operation *op = nullptr;
    SmallVector<int> inputs, outputs;
    /// For each output, the input whose buffer it may take.
    SmallVector<int> reused;
    int64_t scratchBytes = 0;
    /// For a collective that only starts, its wait; and the reverse.
    int endsAt = none, startedAt = none;
    std::vector<Timeline> blocks;
  };

  std::vector<Tensor> tensors;
  std::vector<Recipe> recipes;
  std::vector<Moment> moments;
  DenseMap<Value, int> numbers;
  /// What is left of a gather's time where the ranks compute beside it.
  double exposedShare = 1;
};

/// The step must hold no barrier.
Timeline buildTimeline(func::FuncOp step, const runtime::Signature &signature,
                       const runtime::Machine &machine, bool isForGpu);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_BUDGET_TIMELINE_H
