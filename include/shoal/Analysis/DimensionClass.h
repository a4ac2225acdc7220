// Sets of dimensions that a step's ops tie together.
#ifndef SHOAL_ANALYSIS_DIMENSIONCLASS_H
#define SHOAL_ANALYSIS_DIMENSIONCLASS_H

#include "shoal/Analysis/Step.h"

namespace shoal {

/// A part of one dimension of one value.
struct ValuePart {
  mlir::Value value;
  spmd::Shard shard;
};

/// Parts that are split together, if ops are to run on their shards without communication.
struct DimensionClass {
  std::vector<ValuePart> members;
  /// The ops that the class divides, each once.
  std::vector<mlir::Operation *> ops;
  /// The length of each member.
  int64_t size = 0;
  /// The contraction work of `ops` in a step.
  double flops = 0;
  /// Roughly what a step would send if the class were split.
  double sentBytes = 0;
  bool isIndexedByLoop = false;
};

/// Traces classes, and visits each part once however many are asked for.
class DimensionTracer {
public:
  explicit DimensionTracer(RuleCache &rules, bool throughLookups = false)
      : rules(rules), throughLookups(throughLookups) {}

  /// The class of `seed`, unless an earlier call returned it.
  std::optional<DimensionClass> trace(ValuePart seed);

private:
  class Trace;
  bool markSeen(ValuePart part);

  RuleCache &rules;
  bool throughLookups;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<spmd::Shard, 0>> seen;
};

/// How often an op runs in a step.
double countRuns(mlir::Operation *op);

} // namespace shoal

#endif // SHOAL_ANALYSIS_DIMENSIONCLASS_H
