// How another dialect's ops become something that Shoal can generate code for.
#ifndef SHOAL_DIALECT_SPMD_EXPANSIONINTERFACE_H
#define SHOAL_DIALECT_SPMD_EXPANSIONINTERFACE_H

#include "mlir/IR/DialectInterface.h"
#include "mlir/IR/PatternMatch.h"

namespace shoal::spmd {

/// Shoal asks for it after partitioning, whenever it makes code or weighs a plan.
class ExpansionInterface : public mlir::DialectInterface::Base<ExpansionInterface> {
public:
  explicit ExpansionInterface(mlir::Dialect *dialect) : Base(dialect) {}

  /// Replaces an op, which has its local types, by ops in core form (docs/core-form.md). The
  /// rewriter inserts before it.
  virtual llvm::LogicalResult expand(mlir::Operation *op, mlir::RewriterBase &rewriter) const = 0;
};

} // namespace shoal::spmd

#endif // SHOAL_DIALECT_SPMD_EXPANSIONINTERFACE_H
