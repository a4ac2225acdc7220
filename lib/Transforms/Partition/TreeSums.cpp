#include "TreeSums.h"

#include "../PassSupport.h"

using namespace mlir;
using namespace shoal::spmd;

namespace shoal {
namespace {

/// Works on nodes: subtrees of one height, in their order along a tensor's first dimension.
class TreeBuilder {
public:
  TreeBuilder(TensorBuilder &builder, MeshAttr mesh, Reduction reduction, Type type)
      : builder(builder), mesh(mesh), reduction(reduction),
        // Unlike +0, this leaves a sum of -0 as it is.
        identity(reduction == Reduction::Sum ? builder.getFloatAttr(type, -0.0)
                                             : getIdentity(reduction, type)) {}

  /// The nodes that one rank has. Chunks past the last shard count for nothing.
  Value reduceChunks(Value term, ArrayRef<unsigned> axes) {
    SmallVector<unsigned> places(axes);
    places.push_back(*mesh.getChunkAxis());
    if (mesh.getGroupSize(places) > mesh.getVirtualShards()) {
      Value shard = RankIndexOp::create(builder, getAxisNames(mesh, places));
      term = builder.mask(term, identity, [&](OpBuilder &) -> Value {
        Value count = arith::ConstantIndexOp::create(builder, mesh.getVirtualShards());
        return arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, shard, count);
      });
    }
    SmallVector<int64_t> shape{countSubtrees(mesh)};
    llvm::append_range(shape, getShape(term));
    return TreeReduceOp::create(builder, RankedTensorType::get(shape, identity.getType()), term,
                                reduction);
  }

  /// Gives each rank its piece of dimension `dim` of all ranks' nodes.
  Value exchange(Value nodes, ArrayRef<unsigned> axes, int64_t dim) {
    int64_t ranks = mesh.getGroupSize(axes);
    SmallVector<int64_t> shape(getShape(nodes));
    int64_t count = shape[0], rows = llvm::product_of(ArrayRef(shape).slice(1, dim - 1));
    int64_t columns = llvm::product_of(ArrayRef(shape).drop_front(dim)) / ranks;
    nodes =
        AllToAllOp::create(builder, nodes.getType(), nodes, getAxisNames(mesh, axes), ArrayRef(dim))
            .getResult(0);
    shape[0] *= ranks;
    shape[dim] /= ranks;
    nodes = builder.reorder(builder.reshape(nodes, {count, rows, ranks, columns}), {2, 0, 1, 3});
    return builder.reshape(nodes, shape);
  }

  /// Joins each run of `width` nodes, which is a power of two or all of them.
  Value join(Value nodes, int64_t width) {
    constexpr int64_t mostInOnePass = 8;
    SmallVector<int64_t> shape(getShape(nodes));
    int64_t columns = llvm::product_of(ArrayRef(shape).drop_front());
    shape[0] /= width;
    nodes = builder.reshape(nodes, {shape[0], width, columns});
    while (width > 1) {
      int64_t run = std::min(width, mostInOnePass), runs = llvm::divideCeilSigned(width, run);
      nodes = builder.resize(nodes, 1, runs * run, identity);
      nodes = builder.reshape(nodes, {shape[0] * runs, run, columns});
      auto terms = llvm::map_to_vector(
          llvm::seq(run), [&](int64_t index) { return builder.slice(nodes, 1, index, 1); });
      nodes = builder.compute(terms, identity.getType(),
                              [&](ValueRange x) { return addUp(x.take_front(run)); });
      width = runs;
      nodes = builder.reshape(nodes, {shape[0], width, columns});
    }
    return builder.reshape(nodes, shape);
  }

  /// The total of all ranks' nodes, as one node on each.
  Value allReduce(Value nodes, ArrayRef<unsigned> axes) {
    SmallVector<int64_t> shape(getShape(nodes));
    int64_t ranks = mesh.getGroupSize(axes), count = std::exchange(shape[0], 1);
    int64_t columns = llvm::product_of(shape);
    if (ranks == 1)
      return join(nodes, count);
    if (columns <= 2)
      return join(gather(nodes, axes, 0), ranks * count);
    nodes = builder.reshape(nodes, {count, columns});
    nodes = exchange(builder.resize(nodes, 1, llvm::alignTo(columns, ranks)), axes, 1);
    nodes = gather(join(nodes, ranks * count), axes, 1);
    return builder.reshape(builder.resize(nodes, 1, columns), shape);
  }

private:
  Value addUp(ValueRange terms) const {
    if (terms.size() == 1)
      return terms.front();
    size_t half = llvm::bit_ceil(terms.size()) / 2;
    Value first = addUp(terms.take_front(half));
    return combine(builder, reduction, first, addUp(terms.drop_front(half)));
  }

  Value gather(Value value, ArrayRef<unsigned> axes, int64_t dim) {
    SmallVector<int64_t> shape(getShape(value));
    shape[dim] *= mesh.getGroupSize(axes);
    return AllGatherOp::create(builder, RankedTensorType::get(shape, identity.getType()), value,
                               getAxisNames(mesh, axes), ArrayRef(dim))
        .getResult(0);
  }

  TensorBuilder &builder;
  MeshAttr mesh;
  Reduction reduction;
  TypedAttr identity;
};

} // namespace

Value reduceByTree(TensorBuilder &builder, MeshAttr mesh, Value term, Reduction reduction,
                   ArrayRef<unsigned> axes, size_t scatteredAxes, int64_t dim) {
  Type type = getElementTypeOrSelf(term);
  Type wide = type.getIntOrFloatBitWidth() < 32 ? builder.getF32Type() : type;
  TreeBuilder tree(builder, mesh, reduction, wide);
  Value nodes = tree.reduceChunks(builder.convert(term, wide), axes);
  if (scatteredAxes > 0)
    nodes = tree.exchange(nodes, axes.take_back(scatteredAxes), dim + 1);
  // What other ranks still have to add may complete only an aligned run.
  if (int64_t count = getShape(nodes)[0]; scatteredAxes < axes.size())
    nodes = tree.join(nodes, count & -count);
  nodes = tree.allReduce(nodes, axes.drop_back(scatteredAxes));
  return builder.convert(builder.reshape(nodes, getShape(nodes).drop_front()), type);
}

} // namespace shoal
