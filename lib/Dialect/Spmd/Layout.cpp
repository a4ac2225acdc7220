#include "shoal/Dialect/Spmd/Layout.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

namespace shoal::spmd {

static bool isSlower(const SplitDim &first, const SplitDim &second) {
  return std::pair(first.shard.outer, first.size) < std::pair(second.shard.outer, second.size);
}

SmallVector<SplitDim, 2> getSplitDims(ArrayRef<int64_t> globalShape, LayoutAttr layout,
                                      MeshAttr mesh) {
  SmallVector<SplitDim, 2> splits;
  for (auto [axis, placement] : llvm::enumerate(layout.getPlacements())) {
    if (!placement.isShard())
      continue;
    Shard shard = placement.getShard();
    auto *split = llvm::find_if(splits, [&](const SplitDim &s) { return s.shard == shard; });
    if (split == splits.end())
      split = &splits.emplace_back(SplitDim{shard, {}, shard.getSize(globalShape)});
    split->axes.push_back(axis);
    split->ranks *= mesh.getSizes()[axis];
    bool isFixed = axis == mesh.getChunkAxis() && mesh.getVirtualShards() > 0;
    split->pieceSize = llvm::divideCeilSigned(
        split->size, isFixed ? std::min(split->ranks, mesh.getVirtualShards()) : split->ranks);
  }
  for (size_t first : llvm::seq(splits.size()))
    for (SplitDim &later : llvm::drop_begin(splits, first + 1))
      if (later.shard.dim == splits[first].shard.dim && isSlower(later, splits[first]))
        std::swap(later, splits[first]);
  return splits;
}

Shard getLocalShard(const SplitDim &split, ArrayRef<SplitDim> others) {
  Shard local = split.shard;
  for (const SplitDim &other : others) {
    if (other.shard.dim != local.dim || other.shard == split.shard)
      continue;
    int64_t &length = isSlower(other, split) ? local.outer : local.inner;
    length = length / other.size * other.pieceSize;
  }
  return local;
}

RankedTensorType getLocalType(Type globalType, LayoutAttr layout, MeshAttr mesh) {
  auto type = cast<RankedTensorType>(globalType);
  SmallVector<int64_t> shape(type.getShape());
  for (const SplitDim &split : getSplitDims(type.getShape(), layout, mesh))
    shape[split.shard.dim] = shape[split.shard.dim] / split.size * split.pieceSize;
  return type.clone(shape);
}

int64_t getSizeBytes(Type tensorType) {
  auto type = cast<RankedTensorType>(tensorType);
  unsigned bits = type.getElementType().isIntOrFloat() ? type.getElementTypeBitWidth() : 64;
  return type.getNumElements() * llvm::divideCeil(bits, 8);
}

LogicalResult verifyShard(Shard shard, Type globalType, ErrorEmitter emitError) {
  auto type = dyn_cast<RankedTensorType>(globalType);
  if (!type || !type.hasStaticShape())
    return emitError() << "shards " << globalType << ", which is not a tensor of static shape";
  if (shard.dim >= type.getRank())
    return emitError() << "shards dimension " << shard.dim << ", but " << type << " has "
                       << type.getRank();
  int64_t length = type.getDimSize(shard.dim);
  if (length == 0)
    return emitError() << "shards dimension " << shard.dim << " of " << type << ", which is empty";
  if (length % shard.outer != 0 || length / shard.outer % shard.inner != 0)
    return emitError() << "shards dimension " << shard.dim << " of " << type
                       << ", which is no multiple of outer " << shard.outer << " x inner "
                       << shard.inner;
  return success();
}

LogicalResult verifyLayout(LayoutAttr layout, Type globalType, MeshAttr mesh,
                           ErrorEmitter emitError) {
  auto error = [&] { return std::move(emitError() << layout << " "); };
  if (mesh && layout.size() != mesh.getNumAxes())
    return error() << "needs one placement for each axis of " << mesh;
  ArrayRef<Placement> placements = layout.getPlacements();
  auto tensor = dyn_cast<RankedTensorType>(globalType);
  ArrayRef<int64_t> shape = tensor ? tensor.getShape() : ArrayRef<int64_t>();
  for (auto [axis, placement] : llvm::enumerate(placements)) {
    if (placement.isShard() && failed(verifyShard(placement.getShard(), globalType, error)))
      return failure();
    if (placement.isPartial() &&
        !suitsElementType(placement.getReduction(), getElementTypeOrSelf(globalType)))
      return error() << "has a reduction that does not suit " << globalType;
    for (Placement earlier : placements.take_front(axis))
      if (!areCompatible(earlier, placement, shape))
        return error() << (placement.isShard() ? "splits one dimension in two different ways"
                                               : "is partial with two different reductions");
  }
  return success();
}

LayoutAttr getStatedLayout(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto function = dyn_cast_or_null<FunctionOpInterface>(argument.getOwner()->getParentOp());
    if (!function || !argument.getOwner()->isEntryBlock())
      return {};
    return function.getArgAttrOfType<LayoutAttr>(argument.getArgNumber(), placementAttrName);
  }
  auto result = cast<OpResult>(value);
  if (auto redistribute = dyn_cast<RedistributeOp>(result.getOwner()))
    return redistribute.getTo();
  auto layouts = result.getOwner()->getAttrOfType<ArrayAttr>(placementsAttrName);
  if (!layouts || result.getResultNumber() >= layouts.size())
    return {};
  return dyn_cast<LayoutAttr>(layouts[result.getResultNumber()]);
}

} // namespace shoal::spmd
