#ifndef SHOAL_LIB_DIALECT_SPMD_RULES_RULES_H
#define SHOAL_LIB_DIALECT_SPMD_RULES_RULES_H

#include "shoal/Dialect/Spmd/ShardingRule.h"

namespace shoal::spmd {

void registerLinalgRules(mlir::DialectRegistry &registry);
void registerTensorRules(mlir::DialectRegistry &registry);
void registerPrimRules(mlir::DialectRegistry &registry);

/// For an op that cuts or joins dimension `dim` of its tensors at `offsets`. It treats every run of
/// their common divisor alike, so that run is a factor: two batches of B, joined, are 2 x B.
void addRunFactor(ShardingRule &rule, int64_t dim, llvm::ArrayRef<int64_t> offsets);

/// Adapts a pair of functions to the interface.
template <typename Op, void (*Describe)(Op, ShardingRule &),
          void (*Localize)(Op, mlir::OpBuilder &, llvm::ArrayRef<SplitTensor>) = nullptr>
struct Model : ShardingOpInterface::ExternalModel<Model<Op, Describe, Localize>, Op> {
  static void attach(mlir::MLIRContext *context) { Op::template attachInterface<Model>(*context); }

  void describeSharding(mlir::Operation *op, ShardingRule &rule) const {
    Describe(mlir::cast<Op>(op), rule);
  }
  void localize(mlir::Operation *op, mlir::OpBuilder &builder,
                llvm::ArrayRef<SplitTensor> tensors) const {
    if constexpr (Localize != nullptr)
      Localize(mlir::cast<Op>(op), builder, tensors);
  }
};

} // namespace shoal::spmd

#endif // SHOAL_LIB_DIALECT_SPMD_RULES_RULES_H
