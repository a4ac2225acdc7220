// What the passes that rewrite IR share: the dialects that they create, and matchers.
#ifndef SHOAL_LIB_CODEGEN_REWRITE_REWRITING_H
#define SHOAL_LIB_CODEGEN_REWRITE_REWRITING_H

#include "Support.h"
#include "shoal/Codegen/KernelOps.h"
#include "shoal/Codegen/Passes.h"
#include "shoal/Dialect/Prim/PrimOps.h"
#include "shoal/Dialect/Prim/TensorBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace shoal::codegen {

/// An elementwise generic that computes `scalar`, a value of `op`'s body, at every point of `op`'s
/// loops. Dimension i of the result is loop `order[i]`.
Value tabulate(TensorBuilder &builder, linalg::GenericOp op, Value scalar, ArrayRef<int64_t> order);

/// The ops of `body` that `scalar` depends on, in order, and the block arguments that it reads.
struct Slice {
  SmallVector<Operation *> ops;
  SmallVector<BlockArgument> arguments;
};
Slice getSlice(Block &body, Value scalar);

/// A one-result generic that yields combine(accumulator, term), where the term does not depend on
/// the accumulator.
struct SimpleReduction {
  arith::AtomicRMWKind kind;
  Value term;
};
std::optional<SimpleReduction> matchSimpleReduction(linalg::GenericOp op);

/// Whether `value` is a splat that `kind` leaves without effect. Either zero counts for a sum.
bool isNeutral(Value value, arith::AtomicRMWKind kind);

/// The operand of an elementwise generic that only converts it, element for element, with an op of
/// this kind; otherwise null.
template <typename Conversion>
OpOperand *getConvertedOperand(Operation *op) {
  auto generic = dyn_cast_or_null<linalg::GenericOp>(op);
  if (!generic || !isElementwise(generic))
    return nullptr;
  auto conversion = generic.getBody()->getTerminator()->getOperand(0).getDefiningOp<Conversion>();
  auto argument = conversion ? dyn_cast<BlockArgument>(conversion.getIn()) : nullptr;
  if (!argument || argument.getOwner() != generic.getBody())
    return nullptr;
  OpOperand *operand = &op->getOpOperand(argument.getArgNumber());
  return generic.getMatchingIndexingMap(operand).isIdentity() ? operand : nullptr;
}

/// The two arguments of `body` that it adds and yields.
std::optional<std::array<BlockArgument, 2>> matchSum(Block &body);

/// The loops that a projected permutation names.
Shape getDims(AffineMap map);

void replaceOp(Operation *op, ValueRange values);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_REWRITE_REWRITING_H
