// How an op can be divided among ranks, in terms that fit any dialect.
#ifndef SHOAL_DIALECT_SPMD_SHARDINGRULE_H
#define SHOAL_DIALECT_SPMD_SHARDINGRULE_H

#include "shoal/Dialect/Spmd/Layout.h"

namespace shoal::spmd {

/// One way to divide an op: the middle of a factor that is outer x size x inner.
struct Split {
  unsigned factor = 0;
  int64_t outer = 1;
  int64_t inner = 1;
  bool operator==(const Split &) const = default;
};

/// An op's factors: the loops that it could be written with, and where each shows in its tensors.
/// Splitting a parallel factor shards the results, and splitting a reduced one leaves them partial.
/// A dimension that holds no factor cannot be split.
///
/// A "slot" numbers the op's operands, and then its results.
class ShardingRule {
public:
  struct Factor {
    int64_t size = 1;
    std::optional<Reduction> reduction;
    /// The op picks places along it by their numbers, as a lookup does the rows of its table.
    bool isLookedUp = false;
  };
  struct Dimension {
    unsigned slot = 0;
    int64_t dim = 0;
  };
  using Operands = llvm::SmallVector<unsigned, 3>;

  explicit ShardingRule(mlir::Operation *op) : op(op) {}

  /// The op's rule, which is empty if it states none.
  static ShardingRule of(mlir::Operation *op);

  unsigned getNumSlots() const { return op->getNumOperands() + op->getNumResults(); }
  unsigned getResultSlot(unsigned result = 0) const { return op->getNumOperands() + result; }
  mlir::Value getValue(unsigned slot) const;

  /// Adds a factor that is the whole of each of these dimensions.
  void addFactor(llvm::ArrayRef<Dimension> dimensions,
                 std::optional<Reduction> reduction = std::nullopt, bool isLookedUp = false);
  /// Adds a parallel factor that is dimension `dim` of every slot that has dimensions.
  void addSharedDimension(int64_t dim);
  /// Adds a parallel factor that is the given part of a dimension in each slot.
  void addPartialFactor(llvm::ArrayRef<std::pair<unsigned, Shard>> parts);

  llvm::ArrayRef<Factor> getFactors() const { return factors; }
  bool hasReduction() const;
  bool reduces(Split split) const { return factors[split.factor].reduction.has_value(); }

  /// The split that shards this slot so, if there is one. Only a model axis gains from splitting a
  /// factor that is looked up.
  std::optional<Split> findSplit(unsigned slot, Shard shard, bool throughLookups = false) const;
  /// The placement of each slot under a split.
  llvm::SmallVector<Placement> getPlacements(Split split) const;
  /// The placement of each slot if these operands, one of `linearIn`, stay partial sums.
  llvm::SmallVector<Placement> getPartialPlacements(llvm::ArrayRef<unsigned> operands) const;

  /// Operands that a reduction starts from, which must count only once.
  Operands accumulators;
  /// Sets of operands in which the op is linear, with all others held fixed.
  llvm::SmallVector<Operands, 1> linearIn;
  /// Dimensions from which the op picks one place, such as a layer from a stack of them.
  llvm::SmallVector<Dimension, 1> indexed;
  /// 2MNK for a contraction or convolution, and otherwise 0.
  double flops = 0;
  /// Whether `localize` keeps padding out of a split reduction. If not, the partitioner fills the
  /// operands' padding with the reduction's identity.
  bool masksPadding = false;

private:
  struct Use {
    unsigned factor;
    unsigned slot;
    Shard part;
  };

  mlir::Operation *op;
  llvm::SmallVector<Factor, 0> factors;
  llvm::SmallVector<Use, 0> uses;
};

/// A whole tensor's shape, and how it has been split.
struct SplitTensor {
  llvm::ArrayRef<int64_t> globalShape;
  llvm::SmallVector<SplitDim, 1> splits;

  llvm::SmallVector<SplitDim, 1> getSplits(int64_t dim) const;
  /// An offset or length along `dim`, in the local shard. It must be a multiple of the factor.
  int64_t toLocal(int64_t dim, int64_t length) const;
};

/// Turns indices into a shard into indices into the whole dimension. All are of type `index`.
class ShardIndexer {
public:
  /// Takes all splits of one dimension. Asks for the rank's index at the insertion point.
  ShardIndexer(mlir::OpBuilder &builder, mlir::Location location, MeshAttr mesh,
               llvm::ArrayRef<SplitDim> splits);

  mlir::Value buildGlobalIndex(mlir::OpBuilder &builder, mlir::Value localIndex) const;
  /// An `i1` that is false in the padding.
  mlir::Value buildIsValid(mlir::OpBuilder &builder, mlir::Value localIndex) const;

private:
  llvm::SmallVector<SplitDim, 1> splits;
  llvm::SmallVector<mlir::Value, 1> ranks;
};

/// What `combiner` does to its two scalars, if ranks can do the same to their partial results.
std::optional<Reduction> matchCombiner(mlir::Operation *combiner);

/// Gives linalg, tensor and prim ops their rules.
void registerShardingRules(mlir::DialectRegistry &registry);

} // namespace shoal::spmd

#include "shoal/Dialect/Spmd/ShardingInterface.h.inc"

#endif // SHOAL_DIALECT_SPMD_SHARDINGRULE_H
