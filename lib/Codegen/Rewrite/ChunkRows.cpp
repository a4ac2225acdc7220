#include "Rewrite/Rewriting.h"
#include "shoal/Dialect/Spmd/ShardingRule.h"
#include "shoal/Dialect/Spmd/SpmdOps.h"

#include "mlir/IR/IRMapping.h"

namespace shoal::codegen {

#define GEN_PASS_DEF_CHUNKROWSPASS
#include "shoal/Codegen/Passes.h.inc"

namespace {

using spmd::Placement;
using spmd::Shard;
using spmd::ShardingRule;

/// More would chunk a whole network, whose collectives could then not overlap it.
constexpr int64_t maxProducts = 6;
constexpr int64_t maxChunks = 8;

bool isProduct(Operation *op) { return ShardingRule::of(op).flops > 0; }

bool isFill(Value value) { return value.getDefiningOp<tensor::EmptyOp>() || getSplatValue(value); }

/// The ops around a large product that can run on some of its rows at a time, with no large value
/// leaving them.
class RowRegion {
public:
  RowRegion(Operation *seed, Shard rows)
      : block(seed->getBlock()), seed(seed), size(rows.getSize(shapeOf(seed->getResult(0)))) {
    isClosed = addLarge(rows) && addBetween() && isConsistent() && leavesLittle();
  }

  Block *block;
  Operation *seed;
  /// Of the factor that is cut.
  int64_t size;
  bool isClosed = false;
  /// For each op, by slot.
  DenseMap<Operation *, SmallVector<Placement>> placements;
  /// In the block's order: the region's own, and the others before its end that need its results.
  SmallVector<Operation *> ops, followers;

  Placement placementOf(Value value) const {
    auto result = cast<OpResult>(value);
    Operation *op = result.getOwner();
    return placements.at(op)[op->getNumOperands() + result.getResultNumber()];
  }

private:
  bool add(Operation *op, unsigned slot, Shard shard) {
    if (auto known = placements.find(op); known != placements.end())
      return known->second[slot] == Placement::shard(shard);
    ShardingRule rule = ShardingRule::of(op);
    std::optional<spmd::Split> split = rule.findSplit(slot, shard);
    products += rule.flops > 0;
    if (op->getBlock() != block || !split || products > maxProducts ||
        (rule.reduces(*split) && (rule.accumulators.size() != 1 || op->getNumResults() != 1)))
      return false;
    placements[op] = rule.getPlacements(*split);
    ops.push_back(op);
    return true;
  }

  bool addLarge(Shard rows) {
    int64_t largeCount = countOf(seed->getResult(0)) / 2;
    if (!add(seed, seed->getNumOperands(), rows))
      return false;
    for (size_t next = 0; next < ops.size(); ++next) {
      ShardingRule slots(ops[next]);
      for (auto [slot, placement] : llvm::enumerate(SmallVector(placements[ops[next]]))) {
        Value value = slots.getValue(slot);
        if (!placement.isShard() || isFill(value) || isa<BlockArgument>(value))
          continue;
        // A product's rounding stays with it.
        bool isRounded = slot >= slots.getResultSlot() && value.hasOneUse() &&
                         getConvertedOperand<arith::TruncFOp>(*value.user_begin());
        if ((countOf(value) >= largeCount || isRounded) && !addAround(value, placement.getShard()))
          return false;
      }
    }
    return true;
  }

  bool addAround(Value value, Shard shard) {
    auto result = cast<OpResult>(value);
    return add(result.getOwner(), result.getOwner()->getNumOperands() + result.getResultNumber(),
               shard) &&
           llvm::all_of(value.getUses(), [&](OpOperand &use) {
             return add(use.getOwner(), use.getOperandNumber(), shard);
           });
  }

  SmallVector<Operation *> usersOf(Operation *op) const {
    return llvm::map_to_vector(
        op->getUsers(), [&](Operation *user) { return block->findAncestorOpInBlock(*user); });
  }

  /// The small values on the way from one large one to another, such as a row's maximum.
  bool addBetween() {
    llvm::sort(ops, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
    Operation *lastProduct = *llvm::find_if(llvm::reverse(ops), isProduct);
    SmallVector<Operation *> span;
    DenseSet<Operation *> after(llvm::from_range, ops), before = after;
    for (Operation *op = ops.front(); span.empty() || span.back() != ops.back();
         op = op->getNextNode()) {
      span.push_back(op);
      if (!after.contains(op))
        continue;
      // As for a layer, whose backward pass waits for those of all later layers.
      if (!placements.contains(op) && op->isBeforeInBlock(lastProduct) && isProduct(op))
        return false;
      after.insert_range(usersOf(op));
    }
    for (Operation *op : llvm::reverse(span))
      if (llvm::any_of(usersOf(op), [&](Operation *user) { return before.contains(user); }))
        before.insert(op);
    int64_t ownProducts = products;
    for (Operation *op : span) {
      if (!after.contains(op) || placements.contains(op))
        continue;
      if (!before.contains(op)) {
        followers.push_back(op);
        continue;
      }
      auto *use = llvm::find_if(op->getOpOperands(), [&](OpOperand &operand) {
        return placements.contains(operand.get().getDefiningOp());
      });
      if (use == op->getOpOperands().end() || !placementOf(use->get()).isShard() ||
          !add(op, use->getOperandNumber(), placementOf(use->get()).getShard()))
        return false;
    }
    llvm::sort(ops, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
    return products == ownProducts;
  }

  /// Each op takes the others' results chunk by chunk, and none needs a sum over all.
  bool isConsistent() const {
    for (Operation *op : ops)
      for (OpOperand &use : op->getUses()) {
        auto user = placements.find(block->findAncestorOpInBlock(*use.getOwner()));
        Placement given = placementOf(use.get());
        if (user != placements.end() && (user->first != use.getOwner() || !given.isShard() ||
                                         user->second[use.getOperandNumber()] != given))
          return false;
      }
    return true;
  }

  bool leavesLittle() const {
    int64_t count = 0;
    auto isOutside = [&](Operation *user) { return !placements.contains(user); };
    for (Operation *op : ops)
      for (Value result : op->getResults())
        if (placementOf(result).isShard() && llvm::any_of(result.getUsers(), isOutside))
          count += countOf(result);
    return 8 * count <= countOf(seed->getResult(0));
  }

  int64_t products = 0;
};

/// Writes a region once for each chunk, where its last op stood.
class Unroller {
public:
  explicit Unroller(const RowRegion &region) : region(region), rewriter(region.ops.back()) {}

  void run(int64_t count) {
    for (int64_t chunk = 0; chunk < count; ++chunk) {
      // Whole vectors, if there are enough rows.
      int64_t unit = region.size % count != 0 && region.size >= 64 * count ? 64 : 1,
              units = region.size / unit;
      first = units * chunk / count * unit;
      length = (chunk + 1 < count ? units * (chunk + 1) / count * unit : region.size) - first;
      for (Operation *op : region.ops)
        addChunkOf(op);
    }
    for (Operation *op : region.ops)
      for (Value result : op->getResults())
        replaceOutside(result);
    for (Operation *op : region.followers)
      op->moveBefore(region.ops.back());
    for (Operation *op : llvm::reverse(region.ops))
      op->erase();
  }

private:
  Shape chunkShape(Value value, Shard shard) const {
    Shape shape(shapeOf(value));
    shape[shard.dim] = shard.outer * length * shard.inner;
    return shape;
  }

  /// With a dimension of its own for the factor and all that lies within it, if it needs one.
  static std::pair<Shape, int64_t> exposed(ArrayRef<int64_t> shape, Shard shard) {
    Shape split(shape);
    if (shard.outer == 1)
      return {split, shard.dim};
    split[shard.dim] /= shard.outer;
    split.insert(split.begin() + shard.dim, shard.outer);
    return {split, shard.dim + 1};
  }

  Value chunkOf(Value value, Shard shard) {
    if (auto made = chunks.find(value); made != chunks.end())
      return made->second.back();
    Shape shape = chunkShape(value, shard);
    if (TypedAttr element = getSplatValue(value))
      return rewriter.splat(shape, element);
    if (isFill(value))
      return rewriter.empty(shape, elementTypeOf(value));
    auto [sizes, dim] = exposed(shape, shard);
    Shape offsets(sizes.size(), 0);
    offsets[dim] = first * shard.inner;
    auto list = [&](ArrayRef<int64_t> numbers) {
      return getAsIndexOpFoldResult(rewriter.getContext(), numbers);
    };
    Value whole = rewriter.reshape(value, exposed(shapeOf(value), shard).first);
    return rewriter.reshape(tensor::ExtractSliceOp::create(rewriter, whole, list(offsets),
                                                           list(sizes),
                                                           list(Shape(sizes.size(), 1))),
                            shape);
  }

  void addChunkOf(Operation *op) {
    rewriter.setLoc(op->getLoc());
    ArrayRef<Placement> placements = region.placements.at(op);
    SmallVector<Value> operands(op->getOperands());
    for (auto [operand, placement] : llvm::zip(operands, placements)) {
      if (placement.isShard())
        operand = chunkOf(operand, placement.getShard());
      else if (placement.isPartial() && first > 0)
        operand = chunks[op->getResult(0)].back();
    }
    Operation *copy = rewriter.clone(*op);
    copy->setOperands(operands);
    for (auto [whole, part] : llvm::zip(op->getResults(), copy->getResults())) {
      if (Placement placement = region.placementOf(whole); placement.isShard())
        part.setType(
            RankedTensorType::get(chunkShape(whole, placement.getShard()), elementTypeOf(whole)));
      chunks[whole].push_back(part);
    }
    if (auto generic = dyn_cast<linalg::GenericOp>(copy))
      offsetIndices(generic, placements);
    else
      localize(op, copy, placements);
  }

  void offsetIndices(linalg::GenericOp op, ArrayRef<Placement> placements) {
    const Placement *cut = llvm::find_if(placements, [](Placement p) { return p.isShard(); });
    Shard shard = cut->getShard();
    unsigned loop = op.getIndexingMapsArray()[cut - placements.begin()].getDimPosition(shard.dim);
    for (auto index : llvm::to_vector(op.getBody()->getOps<linalg::IndexOp>())) {
      if (index.getDim() != loop)
        continue;
      TensorBuilder body(index);
      auto number = [&](int64_t value) {
        return body.integer(value * shard.inner, index.getType());
      };
      Value local = linalg::IndexOp::create(body, loop);
      Value global = arith::AddIOp::create(body, local, number(first));
      if (shard.outer > 1) {
        Value run = arith::DivUIOp::create(body, local, number(length));
        global = arith::AddIOp::create(
            body, global, arith::MulIOp::create(body, run, number(region.size - length)));
      }
      replaceOp(index, global);
    }
  }

  /// Attributes scale as if the chunk were one rank's shard.
  void localize(Operation *op, Operation *copy, ArrayRef<Placement> placements) {
    SmallVector<spmd::SplitTensor> tensors;
    for (auto [slot, placement] : llvm::enumerate(placements)) {
      tensors.push_back({shapeOf(ShardingRule(op).getValue(slot)), {}});
      if (placement.isShard())
        tensors.back().splits.push_back(
            {placement.getShard(), {}, region.size, region.size / length, length});
    }
    cast<spmd::ShardingOpInterface>(copy).localize(rewriter, tensors);
  }

  void replaceOutside(Value whole) {
    auto isOutside = [&](OpOperand &use) { return !region.placements.contains(use.getOwner()); };
    if (llvm::none_of(whole.getUses(), isOutside))
      return;
    Value joined = chunks[whole].back();
    if (Placement placement = region.placementOf(whole); placement.isShard()) {
      auto parts = llvm::map_to_vector(chunks[whole], [&](Value part) {
        return rewriter.reshape(part, exposed(shapeOf(part), placement.getShard()).first);
      });
      int64_t dim = exposed(shapeOf(whole), placement.getShard()).second;
      joined = rewriter.reshape(tensor::ConcatOp::create(rewriter, dim, parts), shapeOf(whole));
    }
    whole.replaceUsesWithIf(joined, isOutside);
  }

  const RowRegion &region;
  TensorBuilder rewriter;
  /// The present chunk of the factor.
  int64_t first = 0, length = 0;
  DenseMap<Value, SmallVector<Value>> chunks;
};

struct ChunkRowsPass : impl::ChunkRowsPassBase<ChunkRowsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (keepsOrder(getOperation()))
      return;
    SetVector<Operation *> seeds;
    walkStep(getOperation(), [&](Operation *op) {
      if (isa<linalg::GenericOp>(op) && countOf(op->getResult(0)) >= leastElements &&
          shapeOf(op->getResult(0)).size() > 1 && isProduct(op))
        seeds.insert(op);
    });
    DenseSet<Operation *> gone;
    for (Operation *seed : seeds)
      if (!gone.contains(seed) && !chunk(seed, gone))
        chunkWithBucketApart(seed, gone);
  }

  /// A mean's count, which the gradient needs, may share an all-reduce with the loss's sum.
  void chunkWithBucketApart(Operation *seed, DenseSet<Operation *> &gone) {
    DenseSet<Value> following{seed->getResult(0)};
    auto follows = [&](Value value) { return following.contains(value); };
    Operation *op = seed->getNextNode();
    for (; op; op = op->getNextNode()) {
      if (llvm::none_of(op->getOperands(), follows))
        continue;
      if (isa<spmd::AllReduceOp>(op) || isProduct(op))
        break;
      following.insert_range(op->getResults());
    }
    auto bucket = dyn_cast_or_null<spmd::AllReduceOp>(op);
    if (!bucket || bucket.getStart() || llvm::all_of(op->getOperands(), follows))
      return;
    SmallVector<Operation *> parts;
    for (auto [operand, result] : llvm::zip(op->getOperands(), op->getResults())) {
      OperationState part(op->getLoc(), op->getName(), operand, result.getType(), op->getAttrs());
      parts.push_back(TensorBuilder(op).create(part));
      result.replaceAllUsesWith(parts.back()->getResult(0));
    }
    if (chunk(seed, gone))
      return op->erase();
    for (auto [part, result] : llvm::zip(parts, op->getResults()))
      replaceOp(part, result);
  }

  /// The rows may also be two dimensions that a reshape tells apart, of which one is cut.
  static SmallVector<Shard> listCuts(Value product) {
    SmallVector<Shard> cuts;
    for (int64_t dim : llvm::seq<int64_t>(shapeOf(product).size() - 1))
      cuts.push_back({dim});
    Value value = product;
    while (value.hasOneUse() && (*value.user_begin())->getNumResults() == 1 &&
           shapeOf(value) == shapeOf(product))
      value = (*value.user_begin())->getResult(0);
    if (ArrayRef<int64_t> shape = shapeOf(value); shape.size() == 3 &&
                                                  shapeOf(product).size() == 2 &&
                                                  shape[0] * shape[1] == shapeOf(product)[0])
      cuts.append({{0, 1, shape[1]}, {0, shape[0], 1}});
    return cuts;
  }

  bool chunk(Operation *seed, DenseSet<Operation *> &gone) {
    Value product = seed->getResult(0);
    int64_t wanted = std::min(maxChunks, countOf(product) / shapeOf(product).back() / leastRows);
    std::optional<RowRegion> best;
    int64_t bestCount = 1;
    for (Shard cut : listCuts(product)) {
      if (std::min(wanted, cut.getSize(shapeOf(product))) <= bestCount)
        continue;
      RowRegion region(seed, cut);
      int64_t count = region.isClosed ? countChunks(region, wanted) : 0;
      if (count > bestCount)
        best = std::move(region), bestCount = count;
    }
    if (!best)
      return false;
    gone.insert_range(best->ops);
    Unroller(*best).run(bestCount);
    return true;
  }

  /// Ops whose attributes hold sizes need equal chunks.
  static int64_t countChunks(const RowRegion &region, int64_t wanted) {
    int64_t count = std::min(wanted, region.size);
    if (llvm::all_of(region.ops, llvm::IsaPred<linalg::GenericOp, prim::ReshapeOp>))
      return count;
    while (region.size % count != 0)
      --count;
    return count;
  }
};

} // namespace
} // namespace shoal::codegen
