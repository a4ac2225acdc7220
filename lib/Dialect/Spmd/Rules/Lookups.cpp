#include "Lookups.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace shoal::spmd {
namespace {

using Body = function_ref<Value(ImplicitLocOpBuilder &, ValueRange)>;

/// `maps` are those of the inputs.
Value buildMap(OpBuilder &builder, RankedTensorType type, ValueRange inputs,
               SmallVector<AffineMap> maps, Body body) {
  Location location = inputs.front().getLoc();
  maps.push_back(builder.getMultiDimIdentityMap(type.getRank()));
  Value output = tensor::EmptyOp::create(builder, location, type, ValueRange());
  auto fill = [&](OpBuilder &nested, Location, ValueRange elements) {
    ImplicitLocOpBuilder scalars(location, nested);
    linalg::YieldOp::create(scalars, body(scalars, elements));
  };
  return linalg::GenericOp::create(builder, location, type, inputs, output, maps,
                                   SmallVector(type.getRank(), utils::IteratorType::parallel), fill)
      .getResult(0);
}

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
  auto type = cast<RankedTensorType>(op.getIndices().getType().clone(builder.getI64Type()));
  auto shift = [&](ImplicitLocOpBuilder &b, ValueRange elements) -> Value {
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
  op.getIndicesMutable().assign(buildMap(builder, type, op.getIndices(),
                                         {builder.getMultiDimIdentityMap(type.getRank())}, shift));
  return entry;
}

} // namespace

void lookUpInShard(OpBuilder &builder, prim::GatherOp op, int64_t dim, const SplitTensor &table) {
  int64_t entry = shiftIndices(builder, op, dim, table, /*clamps=*/true);
  RankedTensorType type = op.getType(), indicesType = op.getIndices().getType();
  SmallVector<int64_t> shape(indicesType.getShape()), offsets(shape.size());
  shape.back() = 1, offsets.back() = entry;
  Value rows = tensor::ExtractSliceOp::create(
      builder, op.getLoc(), indicesType.clone(shape), op.getIndices(), ValueRange(), ValueRange(),
      ValueRange(), offsets, shape, SmallVector<int64_t>(shape.size(), 1));
  rows = prim::ReshapeOp::create(builder, op.getLoc(),
                                 indicesType.clone(ArrayRef(shape).drop_back()), rows);

  OpBuilder after(op->getNextNode());
  AffineMap each = after.getMultiDimIdentityMap(type.getRank());
  auto keepOwn = [&](ImplicitLocOpBuilder &b, ValueRange elements) -> Value {
    Value isOwn = arith::CmpIOp::create(b, arith::CmpIPredicate::ult, elements[1],
                                        makeInteger(b, op.getInput().getType().getDimSize(dim)));
    return arith::SelectOp::create(
        b, isOwn, elements[0], arith::ConstantOp::create(b, b.getZeroAttr(type.getElementType())));
  };
  Value own =
      buildMap(after, type, {op, rows}, {each, each.dropResults(op.getOffsetDims())}, keepOwn);
  op.getResult().replaceAllUsesExcept(own, own.getDefiningOp());
}

void scatterIntoShard(OpBuilder &builder, prim::ScatterOp op, int64_t dim,
                      const SplitTensor &table) {
  shiftIndices(builder, op, dim, table, /*clamps=*/false);
}

} // namespace shoal::spmd
