// Ops that hand values on unchanged: loops, branches, barriers and pins.
#ifndef SHOAL_ANALYSIS_CARRIES_H
#define SHOAL_ANALYSIS_CARRIES_H

#include "mlir/IR/Operation.h"

namespace shoal {

/// Operands and the values that they become, all of which share one layout. An op's carries are
/// numbered as its results are; a while loop's operands make further ones after those.
struct Carry {
  mlir::Operation *op = nullptr;
  unsigned index = 0;

  /// A loop's initial value comes first.
  llvm::SmallVector<mlir::OpOperand *, 2> getSources() const;
  /// The op's result, if the carry has one, comes first.
  llvm::SmallVector<mlir::Value, 2> getValues() const;

  static std::optional<Carry> of(mlir::OpOperand &source);
  static std::optional<Carry> of(mlir::Value value);

  bool operator==(const Carry &) const = default;
};

bool hasCarries(mlir::Operation *op);
llvm::SmallVector<Carry> getCarries(mlir::Operation *op);
bool isLoop(mlir::Operation *op);
bool isInLoop(mlir::Operation *op);

/// How often a loop runs its body. A while loop, and any other op, counts once.
int64_t getTripCount(mlir::Operation *op);

/// The ops of a block and of the control flow in it, each before those nested in it. The scalar
/// bodies of other ops are left out.
llvm::SmallVector<mlir::Operation *> listOps(mlir::Block &block);

/// The values that an op's attributes describe: its results, or one value of each carry.
llvm::SmallVector<mlir::Value> getDescribedValues(mlir::Operation *op);

/// The op whose attributes describe `value`, and its place in them; null for a function's argument.
std::pair<mlir::Operation *, unsigned> findDescription(mlir::Value value);

/// The operands through which an op without carries reads tensors from inside its regions.
llvm::SmallVector<mlir::OpOperand *> getCapturedTensors(mlir::Operation *op);

} // namespace shoal

#endif // SHOAL_ANALYSIS_CARRIES_H
