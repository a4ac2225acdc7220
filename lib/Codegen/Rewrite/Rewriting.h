// What the passes that rewrite IR share: the dialects that they create, and builders.
#ifndef SHOAL_LIB_CODEGEN_REWRITE_REWRITING_H
#define SHOAL_LIB_CODEGEN_REWRITE_REWRITING_H

#include "Support.h"
#include "shoal/Codegen/KernelOps.h"
#include "shoal/Codegen/Passes.h"
#include "shoal/Dialect/Prim/PrimOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace shoal::codegen {

/// Creates ops just before one op, and at its location.
class Rewriter : public ImplicitLocOpBuilder {
public:
  explicit Rewriter(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Value empty(ArrayRef<int64_t> shape, Type elementType);
  Value splat(ArrayRef<int64_t> shape, TypedAttr element);
  Value integer(int64_t value, Type type);
  Value reshape(Value input, ArrayRef<int64_t> shape);
  /// Adds zeros around and between the elements. Negative amounts remove some.
  Value pad(Value input, ArrayRef<int64_t> low, ArrayRef<int64_t> high, ArrayRef<int64_t> interior);
  /// Cuts each dimension at its end, or adds zeros there.
  Value resize(Value input, ArrayRef<int64_t> shape);
  /// The map from `loopCount` loops to those in `dims`.
  AffineMap project(unsigned loopCount, ArrayRef<int64_t> dims);

  /// An elementwise generic, with one loop for each dimension of `shape`. `body` gets an element
  /// of each input.
  Value elementwise(ArrayRef<int64_t> shape, Type elementType, ValueRange inputs,
                    ArrayRef<AffineMap> maps, function_ref<Value(ValueRange)> body);
  /// Reads `input` through `map`, and widens it if `elementType` is not its own.
  Value copy(Value input, AffineMap map, ArrayRef<int64_t> shape, Type elementType);
  /// Dimension i of the result is dimension `order[i]` of the input.
  Value transpose(Value input, ArrayRef<int64_t> order);
  Value broadcastScalar(Value input, ArrayRef<int64_t> shape);
  Value combine(arith::AtomicRMWKind kind, Value lhs, Value rhs);

  /// A generic whose leading loops are the dimensions of `inits`, and whose others reduce. `body`
  /// gets an element of each input, and then the accumulators.
  linalg::GenericOp fold(ValueRange inputs, ArrayRef<AffineMap> maps, ValueRange inits,
                         function_ref<SmallVector<Value>(ValueRange)> body);

  /// Copies a scalar region's ops here, and returns what it yields.
  SmallVector<Value> inlineRegion(Region &region, ValueRange arguments);

  /// An elementwise generic that computes `scalar`, a value of `op`'s body, at every point of
  /// `op`'s loops. Dimension i of the result is loop `order[i]`.
  Value tabulate(linalg::GenericOp op, Value scalar, ArrayRef<int64_t> order);
};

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
