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
static Value buildInnerIndex(OpBuilder &builder, Shard shard, int64_t pieceSize, Value rank,
                             Value index) {
  int64_t pieceLength = pieceSize * shard.inner;
  if (shard.outer > 1)
    index = apply<arith::RemUIOp>(builder, index, pieceLength);
  return arith::AddIOp::create(builder, index.getLoc(), index,
                               apply<arith::MulIOp>(builder, rank, pieceLength));
}

ShardIndexer::ShardIndexer(OpBuilder &builder, Location location, MeshAttr mesh,
                           ArrayRef<SplitDim> splits)
    : splits(splits) {
  for (const SplitDim &split : splits)
    ranks.push_back(RankIndexOp::create(builder, location, getAxisNames(mesh, split.axes)));
}

// From the fastest factor, so that all within the next one is whole.
Value ShardIndexer::buildGlobalIndex(OpBuilder &builder, Value localIndex) const {
  Value index = localIndex;
  for (auto [split, rank] : llvm::reverse(llvm::zip(splits, ranks))) {
    Value global = buildInnerIndex(builder, split.shard, split.pieceSize, rank, index);
    if (split.shard.outer > 1) {
      Value outer = apply<arith::DivUIOp>(builder, index, split.pieceSize * split.shard.inner);
      Value start = apply<arith::MulIOp>(builder, outer, split.size * split.shard.inner);
      global = arith::AddIOp::create(builder, index.getLoc(), start, global);
    }
    index = global;
  }
  return index;
}

Value ShardIndexer::buildIsValid(OpBuilder &builder, Value localIndex) const {
  Location location = localIndex.getLoc();
  Value isValid;
  for (auto [split, rank] : llvm::zip(splits, ranks)) {
    Shard local = getLocalShard(split, splits);
    Value index = buildInnerIndex(builder, local, split.pieceSize, rank, localIndex);
    Value end = arith::ConstantIndexOp::create(builder, location, split.size * local.inner);
    Value isWithin =
        arith::CmpIOp::create(builder, location, arith::CmpIPredicate::slt, index, end);
    isValid = isValid ? arith::AndIOp::create(builder, location, isValid, isWithin) : isWithin;
  }
  return isValid;
}

} // namespace shoal::spmd
