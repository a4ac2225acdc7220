#include "shoal/Dialect/Spmd/ShardingRule.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace shoal::spmd {

template <typename Op>
static Value apply(OpBuilder &builder, Value value, int64_t constant) {
  if (constant == 1 && !std::is_same_v<Op, arith::RemUIOp>)
    return value;
  Location location = value.getLoc();
  return Op::create(builder, location, value,
                    arith::ConstantIndexOp::create(builder, location, constant));
}

/// The index into size x inner, which passes its end in the padding.
static Value buildInnerIndex(OpBuilder &builder, const SplitDim &split, Value rank, Value index) {
  int64_t pieceLength = split.getPieceSize() * split.shard.inner;
  if (split.shard.outer > 1)
    index = apply<arith::RemUIOp>(builder, index, pieceLength);
  return arith::AddIOp::create(builder, index.getLoc(), index,
                               apply<arith::MulIOp>(builder, rank, pieceLength));
}

ShardIndexer::ShardIndexer(OpBuilder &builder, Location location, MeshAttr mesh, SplitDim split)
    : split(std::move(split)),
      rank(RankIndexOp::create(builder, location, getAxisNames(mesh, this->split.axes))) {}

Value ShardIndexer::buildGlobalIndex(OpBuilder &builder, Value localIndex) const {
  Value index = buildInnerIndex(builder, split, rank, localIndex);
  if (split.shard.outer == 1)
    return index;
  Value outer =
      apply<arith::DivUIOp>(builder, localIndex, split.getPieceSize() * split.shard.inner);
  Value start = apply<arith::MulIOp>(builder, outer, split.size * split.shard.inner);
  return arith::AddIOp::create(builder, index.getLoc(), start, index);
}

Value ShardIndexer::buildIsValid(OpBuilder &builder, Value localIndex) const {
  Location location = localIndex.getLoc();
  Value index = buildInnerIndex(builder, split, rank, localIndex);
  Value end = arith::ConstantIndexOp::create(builder, location, split.size * split.shard.inner);
  return arith::CmpIOp::create(builder, location, arith::CmpIPredicate::slt, index, end);
}

} // namespace shoal::spmd
