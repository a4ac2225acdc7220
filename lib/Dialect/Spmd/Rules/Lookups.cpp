#include "Lookups.h"

#include "shoal/Dialect/Prim/TensorBuilder.h"

using namespace mlir;

namespace shoal::spmd {
namespace {

Value makeInteger(ImplicitLocOpBuilder &builder, int64_t number) {
  return arith::ConstantIntOp::create(builder, number, 64);
}

/// Counts one entry of each index vector from the shard's first row, in 64 bits. An entry outside
/// the table is clamped to it, or else stays outside every shard's own rows.
template <typename Op>
unsigned shiftIndices(OpBuilder &builder, Op op, int64_t dim, const SplitTensor &table,
                      bool clamps) {
  unsigned entry = llvm::find(op.getIndexedDims(), dim) - op.getIndexedDims().begin();
  SplitDim split = table.getSplits(dim).front();
  Value rank = RankIndexOp::create(builder, op.getLoc(), getAxisNames(getMesh(op), split.axes));
  RankedTensorType type = op.getIndices().getType();
  TensorBuilder b(op.getLoc(), builder);
  auto shift = [&](ValueRange elements) -> Value {
    Value given = elements[0];
    if (given.getType().isIndex())
      given = arith::IndexCastOp::create(b, b.getI64Type(), given);
    else if (!given.getType().isInteger(64))
      given = arith::ExtSIOp::create(b, b.getI64Type(), given);
    int64_t margin = clamps ? 0 : 1;
    Value index = arith::MaxSIOp::create(b, given, makeInteger(b, -margin));
    index = arith::MinSIOp::create(b, index, makeInteger(b, table.globalShape[dim] - 1 + margin));
    Value first = arith::MulIOp::create(b, arith::IndexCastOp::create(b, b.getI64Type(), rank),
                                        makeInteger(b, split.pieceSize * split.shard.inner));
    Value isEntry = arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                                          linalg::IndexOp::create(b, type.getRank() - 1),
                                          arith::ConstantIndexOp::create(b, entry));
    return arith::SelectOp::create(b, isEntry, arith::SubIOp::create(b, index, first), given);
  };
  op.getIndicesMutable().assign(b.compute(op.getIndices(), b.getI64Type(), shift));
  return entry;
}

} // namespace

void lookUpInShard(OpBuilder &builder, prim::GatherOp op, int64_t dim, const SplitTensor &table) {
  int64_t entry = shiftIndices(builder, op, dim, table, /*clamps=*/true);
  RankedTensorType type = op.getType();
  ArrayRef<int64_t> shape = op.getIndices().getType().getShape();
  TensorBuilder b(op.getLoc(), op->getNextNode());
  Value rows =
      b.reshape(b.slice(op.getIndices(), std::ssize(shape) - 1, entry, 1), shape.drop_back());
  AffineMap each = b.getMultiDimIdentityMap(type.getRank());
  auto keepOwn = [&](ValueRange elements) -> Value {
    Value isOwn = arith::CmpIOp::create(b, arith::CmpIPredicate::ult, elements[1],
                                        makeInteger(b, op.getInput().getType().getDimSize(dim)));
    return arith::SelectOp::create(
        b, isOwn, elements[0], arith::ConstantOp::create(b, b.getZeroAttr(type.getElementType())));
  };
  Value own = b.elementwise(type.getShape(), type.getElementType(), {op, rows},
                            {each, each.dropResults(op.getOffsetDims())}, keepOwn);
  op.getResult().replaceAllUsesExcept(own, own.getDefiningOp());
}

void scatterIntoShard(OpBuilder &builder, prim::ScatterOp op, int64_t dim,
                      const SplitTensor &table) {
  shiftIndices(builder, op, dim, table, /*clamps=*/false);
}

} // namespace shoal::spmd
