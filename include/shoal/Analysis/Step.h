// What the passes have found out about a step, as its attributes record it.
#ifndef SHOAL_ANALYSIS_STEP_H
#define SHOAL_ANALYSIS_STEP_H

#include "shoal/Dialect/Spmd/ShardingRule.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace shoal {

constexpr llvm::StringLiteral nameAttrName = "shoal.name";
/// On an argument or result: which of the user's dimensions each of its own is.
constexpr llvm::StringLiteral orderAttrName = "shoal.order";
/// On a batch argument: several processes each give a part, and wrote the step for that part.
constexpr llvm::StringLiteral inPartsAttrName = "shoal.in_parts";
/// On an argument: the ranks work on slices of one array, if it is split on its first dimension.
constexpr llvm::StringLiteral slicedAttrName = "shoal.sliced";
constexpr llvm::StringLiteral unsignedAttrName = "shoal.unsigned";
constexpr llvm::StringLiteral stateAttrName = "shoal.state";
constexpr llvm::StringLiteral batchAttrName = "shoal.batch";
constexpr llvm::StringLiteral batchReductionAttrName = "shoal.batch_reduction";
constexpr llvm::StringLiteral roleAttrName = "shoal.role";
constexpr llvm::StringLiteral indexLimitAttrName = "shoal.index_limit";
constexpr llvm::StringLiteral reasonAttrName = "shoal.reason";
constexpr llvm::StringLiteral updateAttrName = "shoal.update_placement";
constexpr llvm::StringLiteral keepGatheredAttrName = "shoal.keep_gathered";
constexpr llvm::StringLiteral shardInLoopsAttrName = "shoal.shard_in_loops";
constexpr llvm::StringLiteral strategyAttrName = "shoal.strategy";
constexpr llvm::StringLiteral dataAxesAttrName = "shoal.data_axes";
/// On a step: what the planner has chosen, where no option says otherwise.
constexpr llvm::StringLiteral microBatchesAttrName = "shoal.micro_batches";
constexpr llvm::StringLiteral bucketBytesAttrName = "shoal.bucket_bytes";
constexpr llvm::StringLiteral splitSequenceAttrName = "shoal.split_sequence";
/// On a step: the bytes that lowering may fill with gathered weights, and whether it may recompute
/// to stay within them.
constexpr llvm::StringLiteral budgetAttrName = "shoal.memory_budget";
constexpr llvm::StringLiteral recomputeAttrName = "shoal.recompute";

enum class Role : uint8_t {
  Batch,
  Parameter,
  FrozenWeight,
  OptimizerState,
  Gradient,
  Activation,
  NonTensor,
  ErrorFeedback,
  Other
};

llvm::StringRef getRoleName(Role role);
inline bool isWeight(Role role) { return role == Role::Parameter || role == Role::FrozenWeight; }

/// A function's argument has its own role, and any other value that of its op.
Role getRole(mlir::Value value);

/// The result that replaces an argument, if it is state.
std::optional<unsigned> getStateResult(mlir::func::FuncOp step, unsigned argument);

/// The parts of a value's dimensions that carry the batch. Batch x batch logits have two.
llvm::SmallVector<spmd::Shard, 1> getBatchShards(mlir::Value value);

/// The ways to divide an op along the batch, parallel ones first.
llvm::SmallVector<spmd::Split, 1> getBatchSplits(const spmd::ShardingRule &rule);

/// Likewise, along the parts that `getShards` gives for its tensors.
llvm::SmallVector<spmd::Split, 1>
getSplitsAlong(const spmd::ShardingRule &rule,
               llvm::function_ref<llvm::SmallVector<spmd::Shard, 1>(mlir::Value)> getShards,
               bool throughLookups = false);

/// "argument 3 ('tokens')", for messages.
std::string describeArgument(mlir::func::FuncOp step, unsigned argument);

bool isPartitioned(mlir::func::FuncOp step);

/// Checks that a function is a step: one block, static shapes, and well-formed `shoal` attributes.
llvm::LogicalResult verifyStep(mlir::func::FuncOp step);

/// Whether a value is the same everywhere, so that each user can have its own in any shape, and it
/// says nothing of how their dimensions relate.
bool isShapeless(mlir::Value value);

inline bool isTensor(mlir::Value value) { return mlir::isa<mlir::TensorType>(value.getType()); }

inline llvm::ArrayRef<int64_t> getShape(mlir::Value value) {
  return isTensor(value) ? mlir::cast<mlir::TensorType>(value.getType()).getShape()
                         : llvm::ArrayRef<int64_t>();
}

inline int64_t getSizeBytes(mlir::Value value) {
  return isTensor(value) ? spmd::getSizeBytes(value.getType()) : 0;
}

/// Remembers each op's rule. It must not outlive a change to those ops.
class RuleCache {
public:
  const spmd::ShardingRule &operator[](mlir::Operation *op);

private:
  llvm::DenseMap<mlir::Operation *, std::unique_ptr<spmd::ShardingRule>> rules;
};

} // namespace shoal

#endif // SHOAL_ANALYSIS_STEP_H
