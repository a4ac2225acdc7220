#include "Redistribution.h"

#include "../PassSupport.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace shoal::spmd;

namespace shoal {
namespace {

/// Changes a shard's layout a few axes at a time.
class Redistribution {
public:
  Redistribution(TensorBuilder &builder, MeshAttr mesh, RedistributeOp op, Value value,
                 LayoutAttr from)
      : builder(builder), mesh(mesh), value(value), globalShape(getShape(op)),
        current(from.getPlacements()), target(op.getTo()),
        targets(getSplitDims(globalShape, target, mesh)), bits(op.getBits()),
        feedback(op.getFeedback()) {}

  /// Shrinks the tensor first and grows it last, so that each collective sends the least.
  Value run() {
    // Padding would set the scale of the group that it shares with real elements.
    for (const SplitDim &split : getSplits())
      if (bits && split.isPadded())
        value = maskPadding(builder, mesh, value, split,
                            builder.getZeroAttr(getElementTypeOrSelf(value)));
    splitWhereFree();
    reduceRest();
    for (const SplitDim &split : getSplits())
      if (!llvm::is_contained(targets, split))
        join(split);
    splitWhereFree();
    makePartial();
    return value;
  }

private:
  SmallVector<SplitDim, 2> getSplits() const {
    return getSplitDims(globalShape, builder.getAttr<LayoutAttr>(current), mesh);
  }

  bool isSplit(int64_t dim) const {
    return llvm::any_of(current,
                        [&](Placement p) { return p.isShard() && p.getShard().dim == dim; });
  }

  void place(ArrayRef<unsigned> axes, Placement placement) {
    for (unsigned axis : axes)
      current[axis] = placement;
  }

  /// The type of the value, with one dimension of another length.
  RankedTensorType getResizedType(int64_t dim, int64_t length) const {
    SmallVector<int64_t> shape(getShape(value));
    shape[dim] = length;
    return cast<RankedTensorType>(value.getType()).clone(shape);
  }

  /// Reshapes a split dimension to [outer, rest] for `transform`, which gets the position of the
  /// rest, and back.
  void alongPieces(const SplitDim &split, function_ref<void(int64_t)> transform) {
    auto [dim, outer, inner] = split.shard;
    if (outer == 1)
      return transform(dim);
    SmallVector<int64_t> shape(getShape(value));
    shape[dim] /= outer;
    shape.insert(shape.begin() + dim, outer);
    value = builder.reshape(value, shape);
    transform(dim + 1);
    shape.assign(getShape(value));
    shape[dim + 1] *= outer;
    shape.erase(shape.begin() + dim);
    value = builder.reshape(value, shape);
  }

  static int64_t getPieceLength(const SplitDim &split) {
    return split.getPieceSize() * split.shard.inner;
  }

  void reduceScatter(ArrayRef<unsigned> axes, Reduction reduction, int64_t dim) {
    Type type = getResizedType(dim, getShape(value)[dim] / mesh.getGroupSize(axes));
    ArrayAttr names = getAxisNames(mesh, axes);
    if (bits && reduction == Reduction::Sum)
      value = QuantizedReduceScatterOp::create(builder, type, value, names, dim, *bits, feedback);
    else
      value = ReduceScatterOp::create(builder, type, value, names, reduction, ArrayRef(dim))
                  .getResult(0);
  }

  void gather(ArrayRef<unsigned> axes, int64_t dim, bool isQuantized) {
    Type type = getResizedType(dim, getShape(value)[dim] * mesh.getGroupSize(axes));
    ArrayAttr names = getAxisNames(mesh, axes);
    if (isQuantized)
      value = QuantizedAllGatherOp::create(builder, type, value, names, dim, *bits);
    else
      value = AllGatherOp::create(builder, type, value, names, ArrayRef(dim)).getResult(0);
  }

  /// A quantized sum has no all-reduce: its pieces are summed, and then gathered exactly.
  void allReduce(ArrayRef<unsigned> axes, Reduction reduction) {
    if (!bits || reduction != Reduction::Sum) {
      value =
          AllReduceOp::create(builder, value.getType(), value, getAxisNames(mesh, axes), reduction)
              .getResult(0);
      return;
    }
    ArrayRef<int64_t> shape = getShape(value);
    int64_t count = ShapedType::getNumElements(shape);
    value = builder.resize(builder.reshape(value, count), 0,
                           llvm::alignTo(count, mesh.getGroupSize(axes)));
    reduceScatter(axes, reduction, 0);
    gather(axes, 0, /*isQuantized=*/false);
    value = builder.reshape(builder.resize(value, 0, count), shape);
  }

  /// Slices or reduce-scatters each target dimension whose axes are ready for that. Inner axes,
  /// which have the faster links, go first.
  void splitWhereFree() {
    for (const SplitDim &split : llvm::reverse(targets)) {
      Placement from = current[split.axes.front()];
      if (from.isShard() || isSplit(split.shard.dim) ||
          llvm::any_of(split.axes, [&](unsigned axis) { return current[axis] != from; }))
        continue;
      place(split.axes, Placement::shard(split.shard));
      if (split.ranks == 1)
        continue;
      alongPieces(split, [&](int64_t dim) {
        value = builder.resize(value, dim, split.ranks * getPieceLength(split));
        if (from.isPartial())
          reduceScatter(split.axes, from.getReduction(), dim);
        else
          value = LocalSliceOp::create(builder, getResizedType(dim, getPieceLength(split)), value,
                                       getAxisNames(mesh, split.axes), dim);
      });
    }
  }

  SmallVector<unsigned> findPartialAxes(ArrayRef<Placement> placements) const {
    return llvm::filter_to_vector(llvm::seq(mesh.getNumAxes()), [&](unsigned axis) {
      return placements[axis].isPartial() && current[axis] != target[axis];
    });
  }

  void reduceRest() {
    SmallVector<unsigned> axes = findPartialAxes(current);
    if (mesh.getGroupSize(axes) > 1)
      allReduce(axes, current[axes.front()].getReduction());
    place(axes, Placement::replicate());
  }

  /// Makes a dimension whole again. If its axes go on to split another, one all-to-all does both.
  void join(const SplitDim &split) {
    const auto *next = llvm::find_if(targets, [&](const SplitDim &other) {
      return other.axes == split.axes && !isSplit(other.shard.dim);
    });
    place(split.axes, Placement::replicate());
    if (split.ranks == 1)
      return;
    if (next != targets.end()) {
      exchange(split, *next);
      place(next->axes, Placement::shard(next->shard));
    }
    alongPieces(split, [&](int64_t dim) {
      if (next == targets.end())
        gather(split.axes, dim, /*isQuantized=*/bits.has_value());
      value = builder.resize(value, dim, split.size * split.shard.inner);
    });
  }

  /// Leaves `from` whole but still padded, and `to` split.
  void exchange(const SplitDim &from, const SplitDim &to) {
    SmallVector<int64_t> resultShape(getShape(value));
    resultShape[from.shard.dim] *= from.ranks;
    resultShape[to.shard.dim] = to.getLocalLength();
    alongPieces(to, [&](int64_t dim) {
      value = builder.resize(value, dim, to.ranks * getPieceLength(to));
      value = AllToAllOp::create(builder, value.getType(), value, getAxisNames(mesh, to.axes),
                                 ArrayRef(dim))
                  .getResult(0);
    });
    // The pieces lie side by side along `to`, and belong side by side along `from`.
    SmallVector<int64_t> shape;
    int64_t sender = 0, fromPiece = 0;
    for (auto [dim, length] : llvm::enumerate(getShape(value))) {
      if (int64_t(dim) == to.shard.dim) {
        sender = shape.size() + 1;
        shape.append({to.shard.outer, to.ranks, getPieceLength(to)});
      } else if (int64_t(dim) == from.shard.dim) {
        fromPiece = shape.size() + 1;
        shape.append({from.shard.outer, getPieceLength(from)});
      } else {
        shape.push_back(length);
      }
    }
    auto order = llvm::to_vector(llvm::seq<int64_t>(shape.size()));
    llvm::erase(order, sender);
    order.insert(llvm::find(order, fromPiece), sender);
    value = builder.reshape(builder.transpose(builder.reshape(value, shape), order), resultShape);
  }

  /// A sum or product must count the value once; the other reductions of copies give it back.
  void makePartial() {
    SmallVector<unsigned> axes = findPartialAxes(target.getPlacements());
    if (mesh.getGroupSize(axes) == 1)
      return;
    Reduction reduction = target[axes.front()].getReduction();
    if (reduction != Reduction::Sum && reduction != Reduction::Prod)
      return;
    TypedAttr identity = getIdentity(reduction, getElementTypeOrSelf(value));
    SplatElementsAttr splat;
    if (matchPattern(value, m_Constant(&splat)) && splat.getSplatValue<Attribute>() == identity)
      return;
    Value rank = RankIndexOp::create(builder, getAxisNames(mesh, axes));
    value = builder.mask(value, identity, [&](OpBuilder &body) -> Value {
      return arith::CmpIOp::create(body, builder.getLoc(), arith::CmpIPredicate::eq, rank,
                                   arith::ConstantIndexOp::create(body, builder.getLoc(), 0));
    });
  }

  TensorBuilder &builder;
  MeshAttr mesh;
  Value value;
  ArrayRef<int64_t> globalShape;
  SmallVector<Placement> current;
  LayoutAttr target;
  SmallVector<SplitDim, 2> targets;
  std::optional<uint64_t> bits;
  bool feedback;
};

} // namespace

Value maskPadding(TensorBuilder &builder, MeshAttr mesh, Value shard, const SplitDim &split,
                  TypedAttr fill) {
  ShardIndexer indexer(builder, builder.getLoc(), mesh, split);
  // A select, since a product with zero would keep a NaN.
  return builder.mask(shard, fill, [&](OpBuilder &body) {
    return indexer.buildIsValid(body,
                                linalg::IndexOp::create(body, builder.getLoc(), split.shard.dim));
  });
}

Value buildRedistribution(TensorBuilder &builder, MeshAttr mesh, RedistributeOp op) {
  Value shard = op->getOperand(0);
  LayoutAttr from = op.getFrom(), to = op.getTo();
  if (isShapeless(shard) && from.isReplicated()) {
    // Each rank can make its own shard of a constant.
    shard = builder.remake(shard, getLocalType(shard.getType(), to, mesh));
    from = builder.getAttr<LayoutAttr>(llvm::map_to_vector(
        to.getPlacements(), [](Placement p) { return p.isShard() ? p : Placement::replicate(); }));
  }
  return Redistribution(builder, mesh, op, shard, from).run();
}

} // namespace shoal
