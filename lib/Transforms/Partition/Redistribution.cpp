#include "Redistribution.h"

#include "../PassSupport.h"
#include "TreeSums.h"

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
        splits(getSplitDims(globalShape, from, mesh)),
        targets(getSplitDims(globalShape, target, mesh)), bits(op.getBits()),
        feedback(op.getFeedback()),
        scattersEachChunk(op->getParentOfType<func::FuncOp>()->hasAttr(shardInLoopsAttrName)) {}

  /// Shrinks the tensor first and grows it last, so that each collective sends the least.
  Value run() {
    // Padding would set the scale of the group that it shares with real elements.
    for (const SplitDim &split : splits)
      if (bits && split.isPadded())
        value = maskPadding(
            builder, mesh, value,
            SplitTensor{globalShape, {splits.begin(), splits.end()}}.getSplits(split.shard.dim),
            builder.getZeroAttr(getElementTypeOrSelf(value)));
    std::optional<SplitDim> dealt = collectChunks();
    if (isChunkPartial() && mesh.getVirtualShards() > 0 &&
        isa<FloatType>(getElementTypeOrSelf(value)))
      reduceInOrder();
    if (!scattersEachChunk)
      reduceChunks();
    splitWhereFree();
    reduceChunks();
    reduceRest();
    for (const SplitDim &split : SmallVector(splits))
      if (!llvm::is_contained(targets, split))
        join(split);
    splitWhereFree();
    if (dealt)
      alongPieces(*dealt, [&](int64_t dim) { slice(*mesh.getChunkAxis(), dim); });
    makePartial();
    return value;
  }

private:
  /// What a rank holds of a split, with all its chunks side by side.
  void joinChunks(SplitDim &split) const {
    int64_t chunks = mesh.getSizes()[split.axes.pop_back_val()];
    split.ranks /= chunks;
    split.pieceSize *= chunks;
  }

  /// Leaves only ranks to think about. Returns the target that has to be dealt to chunks at the
  /// end.
  std::optional<SplitDim> collectChunks() {
    auto isInChunks = [&](const SplitDim &split) {
      return split.axes.back() == mesh.getChunkAxis();
    };
    auto *from = llvm::find_if(splits, isInChunks), *to = llvm::find_if(targets, isInChunks);
    if (from != splits.end() && llvm::is_contained(targets, *from))
      return std::nullopt;
    if (from != splits.end()) {
      alongPieces(*from, [&](int64_t dim) { gather(from->axes.back(), dim, false); });
      current.back() = Placement::replicate();
      joinChunks(*from);
    }
    if (to == targets.end())
      return std::nullopt;
    joinChunks(*to);
    return *to;
  }

  bool isChunkPartial() const {
    return mesh.getChunkAxis() && current.back().isPartial() &&
           current.back() != target.getPlacements().back();
  }

  void reduceChunks() {
    if (!isChunkPartial())
      return;
    value =
        AllReduceOp::create(builder, value.getType(), value,
                            getAxisNames(mesh, *mesh.getChunkAxis()), current.back().getReduction())
            .getResult(0);
    current.back() = Placement::replicate();
  }

  /// Adds up the virtual shards by their fixed tree. A target along the innermost axes is
  /// scattered.
  void reduceInOrder() {
    SmallVector<unsigned> axes = findPartialAxes(current);
    Reduction reduction = current.back().getReduction();
    place(axes, Placement::replicate());
    axes.pop_back();
    const auto *split = llvm::find_if(targets, [&](const SplitDim &each) {
      return !each.axes.empty() && ArrayRef(axes).take_back(each.axes.size()).equals(each.axes);
    });
    if (split == targets.end()) {
      value = reduceByTree(builder, mesh, value, reduction, axes);
      return;
    }
    alongPieces(*split, [&](int64_t dim) {
      value = builder.resize(value, dim, split->ranks * getPieceLength(*split));
      value = reduceByTree(builder, mesh, value, reduction, axes, split->axes.size(), dim);
    });
    add(*split);
  }

  bool isFree(const SplitDim &wanted) const {
    return llvm::all_of(splits, [&](const SplitDim &split) {
      return areSeparate(split.shard, wanted.shard, globalShape);
    });
  }

  void place(ArrayRef<unsigned> axes, Placement placement) {
    for (unsigned axis : axes)
      current[axis] = placement;
  }

  void add(const SplitDim &split) {
    place(split.axes, Placement::shard(split.shard));
    splits.push_back(split);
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
    auto [dim, outer, inner] = getLocalShard(split, splits);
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

  int64_t getPieceLength(const SplitDim &split) const {
    return split.pieceSize * getLocalShard(split, splits).inner;
  }

  void slice(ArrayRef<unsigned> axes, int64_t dim) {
    Type type = getResizedType(dim, getShape(value)[dim] / mesh.getGroupSize(axes));
    value = LocalSliceOp::create(builder, type, value, getAxisNames(mesh, axes), dim);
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
      Placement from = split.axes.empty() ? Placement() : current[split.axes.front()];
      if (from.isShard() || !isFree(split) ||
          llvm::any_of(split.axes, [&](unsigned axis) { return current[axis] != from; }))
        continue;
      add(split);
      if (split.pieceSize == split.size && split.ranks == 1)
        continue;
      alongPieces(split, [&](int64_t dim) {
        value = builder.resize(value, dim, split.ranks * getPieceLength(split));
        if (split.ranks == 1)
          return;
        if (from.isPartial())
          reduceScatter(split.axes, from.getReduction(), dim);
        else
          slice(split.axes, dim);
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
      return other.axes == split.axes && other.shard.dim != split.shard.dim && isFree(other);
    });
    place(split.axes, Placement::replicate());
    bool exchanges = next != targets.end() && split.ranks > 1;
    if (exchanges) {
      exchange(split, *next);
      add(*next);
    }
    llvm::erase(splits, split);
    if (split.pieceSize == split.size && split.ranks == 1)
      return;
    alongPieces(split, [&](int64_t dim) {
      if (!exchanges && split.ranks > 1)
        gather(split.axes, dim, /*isQuantized=*/bits.has_value());
      value = builder.resize(value, dim, split.size * getLocalShard(split, splits).inner);
    });
  }

  /// Leaves `from` whole but still padded, and `to` split.
  void exchange(const SplitDim &from, const SplitDim &to) {
    SmallVector<int64_t> resultShape(getShape(value));
    resultShape[from.shard.dim] *= from.ranks;
    int64_t fromOuter = getLocalShard(from, splits).outer,
            toOuter = getLocalShard(to, splits).outer;
    resultShape[to.shard.dim] = toOuter * getPieceLength(to);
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
        shape.append({toOuter, to.ranks, getPieceLength(to)});
      } else if (int64_t(dim) == from.shard.dim) {
        fromPiece = shape.size() + 1;
        shape.append({fromOuter, getPieceLength(from)});
      } else {
        shape.push_back(length);
      }
    }
    auto order = llvm::to_vector(llvm::seq<int64_t>(shape.size()));
    llvm::erase(order, sender);
    order.insert(llvm::find(order, fromPiece), sender);
    value = builder.reshape(builder.reorder(builder.reshape(value, shape), order), resultShape);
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
  SmallVector<SplitDim, 2> splits, targets;
  std::optional<uint64_t> bits;
  bool feedback, scattersEachChunk;
};

} // namespace

Value maskPadding(TensorBuilder &builder, MeshAttr mesh, Value shard, ArrayRef<SplitDim> splits,
                  TypedAttr fill) {
  ShardIndexer indexer(builder, builder.getLoc(), mesh, splits);
  // A select, since a product with zero would keep a NaN.
  return builder.mask(shard, fill, [&](OpBuilder &body) {
    return indexer.buildIsValid(
        body, linalg::IndexOp::create(body, builder.getLoc(), splits.front().shard.dim));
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
