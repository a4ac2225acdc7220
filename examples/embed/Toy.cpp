#include "Toy.h"

#include "shoal/Dialect/Spmd/ExpansionInterface.h"
#include "shoal/Dialect/Spmd/ShardingRule.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
namespace spmd = shoal::spmd;

namespace toy {

/// Adds up the rows of a matrix.
class SumRowsOp : public Op<SumRowsOp, OpTrait::OneOperand, OpTrait::OneResult,
                            spmd::ShardingOpInterface::Trait> {
public:
  using Op::Op;
  static StringRef getOperationName() { return "toy.sum_rows"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }

  /// Split by rows, each rank gets a partial sum. Split by columns, it gets its own columns.
  void describeSharding(spmd::ShardingRule &rule) {
    rule.addFactor({{/*slot=*/0, /*dim=*/0}}, spmd::Reduction::Sum);
    rule.addFactor({{0, 1}, {rule.getResultSlot(), 0}});
  }
};

/// Once the op has been cut into shards, it becomes ops that Shoal has code for.
struct Expansion : spmd::ExpansionInterface {
  using ExpansionInterface::ExpansionInterface;

  LogicalResult expand(Operation *op, RewriterBase &rewriter) const override {
    auto type = cast<RankedTensorType>(op->getResult(0).getType());
    Value zeros = arith::ConstantOp::create(rewriter, op->getLoc(), rewriter.getZeroAttr(type));
    AffineMap matrix = rewriter.getMultiDimIdentityMap(2);
    rewriter.replaceOpWithNewOp<linalg::GenericOp>(
        op, type, op->getOperand(0), zeros, ArrayRef({matrix, matrix.dropResult(0)}),
        ArrayRef({utils::IteratorType::reduction, utils::IteratorType::parallel}),
        [](OpBuilder &builder, Location location, ValueRange scalars) {
          Value sum = arith::AddFOp::create(builder, location, scalars[1], scalars[0]);
          linalg::YieldOp::create(builder, location, sum);
        });
    return success();
  }
};

ToyDialect::ToyDialect(MLIRContext *context)
    : Dialect(getDialectNamespace(), context, TypeID::get<ToyDialect>()) {
  context->loadDialect<arith::ArithDialect, linalg::LinalgDialect>();
  addOperations<SumRowsOp>();
  addInterfaces<Expansion>();
}

} // namespace toy
