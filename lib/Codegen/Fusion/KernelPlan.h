// What a fused kernel computes and in which passes, for any target.
#ifndef SHOAL_LIB_CODEGEN_FUSION_KERNELPLAN_H
#define SHOAL_LIB_CODEGEN_FUSION_KERNELPLAN_H

#include "Fusion/Access.h"

namespace shoal::codegen {

constexpr llvm::StringLiteral rootAttrName = "kernel.root";

enum class KernelKind : uint8_t {
  /// Elemental roots and reductions along rows, in stages that are run one row at a time. For a
  /// GPU, also sums down the columns of those rows.
  Rows,
  /// Reductions that step through many results at once: kernel.reduce ops of one shape along
  /// columns or very short rows, or one generic whose order matters. For a GPU, also elemental
  /// roots with as many points.
  Fold,
  /// The others have one root each.
  InsertSlice,
  Scatter,
  Scan,
  Sort,
};

KernelKind getKernelKind(Operation *root);
/// Whether it is a kernel.reduce, of any kind, with several columns.
bool isColumnSum(Operation *op);

/// For column sums to share a kernel with reductions along rows: the most rows that one team steps
/// through, and the most sums that it keeps in registers.
constexpr int64_t maxPieceRows = 64, maxColumnSums = 12288;

/// Roots that are computed in one pass. Each reads another of its stage only at its own position,
/// and everything is read at a position before anything is written there.
struct Stage {
  SmallVector<Operation *> roots;
  /// Over all rows.
  int64_t pointCount = 0;
};

/// A launch passes a buffer for each of the function's arguments and then each of its results.
/// A bundle is a function that only calls another several times; all else here describes one call.
class KernelPlan {
public:
  explicit KernelPlan(func::FuncOp entry);

  /// Whether a result may share its buffer with an argument.
  bool mayOverwrite(unsigned argument, unsigned result) const;
  /// The argument whose contents a result's buffer must hold at the launch. The kernel does not
  /// touch that argument's own buffer unless it also `reads` it.
  std::optional<unsigned> getTiedArgument(unsigned result) const;
  bool reads(unsigned argument) const;
  /// Bytes read and written by a launch.
  int64_t getTrafficBytes() const;
  SmallVector<Value> getResults() const;

  /// The one that the step calls, and that which does the work.
  mutable func::FuncOp entry, function;
  int64_t copies = 1;
  KernelKind kind = KernelKind::Rows;
  /// For Rows: no row of a root depends on another row of one. Without reductions there is one
  /// stage, and each point is a row.
  int64_t rows = 1;
  bool reducesRows = false;
  SmallVector<Stage> stages;
  /// The roots' values that a later stage reads but that are no results: a row of each needs room.
  SetVector<Value> temporaries;

private:
  void addToStage(Operation *root);

  DenseMap<Operation *, size_t> stageOf;
  llvm::MapVector<Operation *, RowSharing> readsOf;
};

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_FUSION_KERNELPLAN_H
