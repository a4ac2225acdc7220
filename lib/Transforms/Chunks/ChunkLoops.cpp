#include "ChunkLoops.h"

#include "../PassSupport.h"
#include "../Schedule/BlockOrder.h"
#include "shoal/Dialect/Prim/TensorBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace shoal::spmd;

namespace shoal {
namespace {

SmallVector<int64_t> prepend(int64_t length, ArrayRef<int64_t> shape) {
  SmallVector<int64_t> longer{length};
  llvm::append_range(longer, shape);
  return longer;
}

/// A value that leaves a loop.
struct Exit {
  enum class Kind : uint8_t {
    /// The running reduction of the chunks.
    Total,
    /// The totals of aligned runs of chunks.
    Subtrees,
    /// An entry for each chunk.
    Stack,
    /// That of the last chunk, which is that of all.
    Last
  };

  Kind kind;
  /// In the old block: what each chunk gives, and the meeting that takes it, if there is one.
  Value term;
  Operation *meeting = nullptr;
  Reduction reduction = Reduction::Sum;
};

/// Writes the loop of one phase at the end of its block.
class LoopWriter {
public:
  /// `stacks` has those of earlier phases, and gains this one's.
  LoopWriter(const Phases &phases, ArrayRef<Operation *> ops, const Values &varying, MeshAttr mesh,
             DenseMap<Value, Value> &stacks)
      : phases(phases), ops(ops), mesh(mesh), chunks(mesh.getSizes().back()), stacks(stacks),
        builder(ops.front()->getLoc(), ops.front()->getBlock()->getTerminator()) {
    findExits(varying);
    // Each level of a tree is a loop of two, with totals of its own.
    int64_t runs = mesh.getVirtualShards() > 0 ? countSubtrees(mesh) : chunks;
    if (runs > 1)
      trips.push_back(runs);
    firstPair = trips.size();
    trips.append(llvm::Log2_64(chunks / runs), 2);
  }

  void run() {
    auto starts = llvm::map_to_vector(exits, [&](const Exit &exit) { return makeStart(exit); });
    for (auto [exit, result] : llvm::zip(exits, writeLevel(0, Value(), starts)))
      finish(exit, result);
  }

private:
  void findExits(const Values &varying) {
    DenseSet<Operation *> own(llvm::from_range, ops);
    Block *block = ops.front()->getBlock();
    for (Operation *op : ops) {
      size_t first = exits.size();
      if (auto total = dyn_cast<AllReduceOp>(op); total && leavesChunks(op))
        exits.push_back({Exit::Kind::Total, op->getOperand(0), op, total.getReduction()});
      else if (auto tree = dyn_cast<TreeReduceOp>(op))
        exits.push_back({Exit::Kind::Subtrees, op->getOperand(0), op, tree.getReduction()});
      else if (leavesChunks(op))
        exits.push_back({Exit::Kind::Stack, op->getOperand(0), op});
      for (Value result : leavesChunks(op) ? ValueRange() : ValueRange(op->getResults()))
        if (llvm::any_of(result.getUsers(), [&](Operation *user) {
              return !own.contains(block->findAncestorOpInBlock(*user));
            }))
          exits.push_back(
              {varying.contains(result) ? Exit::Kind::Stack : Exit::Kind::Last, result});
      exitsOf[op] = {first, exits.size()};
    }
  }

  Value makeIndex(int64_t number) { return arith::ConstantIndexOp::create(builder, number); }

  Value makeEmpty(ArrayRef<int64_t> shape, Value like) {
    return tensor::EmptyOp::create(builder, shape, getElementTypeOrSelf(like));
  }

  Value makeStart(const Exit &exit) {
    ArrayRef<int64_t> shape = getShape(exit.term);
    Type type = getElementTypeOrSelf(exit.term);
    switch (exit.kind) {
    case Exit::Kind::Total:
      if (isa<BFloat16Type, Float16Type>(type))
        type = builder.getF32Type();
      return arith::ConstantOp::create(builder,
                                       DenseElementsAttr::get(RankedTensorType::get(shape, type),
                                                              getIdentity(exit.reduction, type)));
    case Exit::Kind::Stack:
      return makeEmpty(prepend(chunks, shape), exit.term);
    case Exit::Kind::Last:
      return isTensor(exit.term) ? makeEmpty(shape, exit.term)
                                 : arith::ConstantOp::create(builder, builder.getZeroAttr(type));
    default:
      return {};
    }
  }

  SmallVector<Value> writeLevel(size_t level, Value outerIndex, SmallVector<Value> carried) {
    for (auto [exit, value] : llvm::zip(exits, carried))
      if (exit.kind == Exit::Kind::Subtrees)
        value = level < firstPair ? makeEmpty(getShape(exit.meeting->getResult(0)), exit.term)
                                  : makeEmpty(getShape(exit.term), exit.term);
    Value zero = makeIndex(0), end = makeIndex(trips[level]);
    auto loop = scf::ForOp::create(builder, zero, end, makeIndex(1), carried,
                                   [](OpBuilder &, Location, Value, ValueRange) {});
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(loop.getBody());
    Value counter = loop.getInductionVar(), index = counter;
    if (outerIndex)
      index =
          arith::AddIOp::create(builder, arith::MulIOp::create(builder, outerIndex, end), index);
    carried.assign(loop.getRegionIterArgs().begin(), loop.getRegionIterArgs().end());
    auto give = [&](size_t number, Value term) {
      carried[number] = fold(exits[number], carried[number], term, level, counter, index);
    };
    if (level + 1 == trips.size()) {
      writeChunk(index, give);
    } else {
      for (auto [number, inner] : llvm::enumerate(writeLevel(level + 1, index, carried)))
        exits[number].kind == Exit::Kind::Subtrees ? give(number, inner)
                                                   : void(carried[number] = inner);
    }
    scf::YieldOp::create(builder, carried);
    return loop.getResults();
  }

  Value fold(const Exit &exit, Value carried, Value term, size_t level, Value counter,
             Value index) {
    builder.setLoc(exit.term.getLoc());
    if (exit.kind == Exit::Kind::Last)
      return term;
    if (exit.kind == Exit::Kind::Stack)
      return builder.putEntry(carried, index, term);
    if (exit.kind == Exit::Kind::Subtrees && level < firstPair)
      return builder.putEntry(carried, counter, term);
    Type type = getElementTypeOrSelf(carried);
    return builder.compute(
        {carried, builder.convert(term, type)}, type, [&](ValueRange x) -> Value {
          Value total = combine(builder, exit.reduction, x[0], x[1]);
          if (exit.kind == Exit::Kind::Total)
            return total;
          // This saves the pass that would clear the total.
          Value isFirst = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, counter,
                                                arith::ConstantIndexOp::create(builder, 0));
          return arith::SelectOp::create(builder, isFirst, x[1], total);
        });
  }

  void writeChunk(Value index, function_ref<void(size_t, Value)> give) {
    chunk = index;
    for (Operation *op : ops) {
      if (!leavesChunks(op))
        copy(op);
      for (auto [number, end] = exitsOf[op]; number < end; ++number)
        give(number, lookUp(exits[number].term));
    }
  }

  /// The running chunk's value.
  Value lookUp(Value value) {
    if (mapping.contains(value))
      return mapping.lookup(value);
    if (Value stack = stacks.lookup(value))
      mapping.map(value, builder.takeEntry(stack, chunk));
    else if (phases.repeated.contains(value.getDefiningOp()))
      copy(value.getDefiningOp());
    return mapping.lookupOrDefault(value);
  }

  void copy(Operation *op) {
    for (Value value : getUsedValues(op))
      lookUp(value);
    if (entersChunks(op))
      return mapping.map(op->getResult(0), enter(builder, op));
    builder.clone(*op, mapping)->walk([&](Operation *nested) {
      if (!entersChunks(nested))
        return;
      TensorBuilder there(nested->getLoc(), nested);
      nested->getResult(0).replaceAllUsesWith(enter(there, nested));
      nested->erase();
    });
  }

  Value enter(TensorBuilder &at, Operation *op) {
    at.setLoc(op->getLoc());
    if (auto slice = dyn_cast<LocalSliceOp>(op)) {
      ArrayRef<int64_t> shape = getShape(slice);
      int64_t rows = llvm::product_of(shape.take_front(slice.getDim()));
      int64_t columns = llvm::product_of(shape.drop_front(slice.getDim()));
      Value whole = at.reshape(mapping.lookupOrDefault(slice.getInput()), {rows, chunks, columns});
      return at.reshape(at.takeEntry(at.reorder(whole, {1, 0, 2}), chunk), shape);
    }
    ArrayRef<Attribute> axes = cast<RankIndexOp>(op).getAxes().getValue().drop_back();
    if (axes.empty())
      return chunk;
    Value rank = RankIndexOp::create(at, at.getArrayAttr(axes));
    return arith::AddIOp::create(
        at, arith::MulIOp::create(at, rank, arith::ConstantIndexOp::create(at, chunks)), chunk);
  }

  void finish(const Exit &exit, Value result) {
    builder.setLoc(exit.term.getLoc());
    if (!exit.meeting) {
      if (exit.kind == Exit::Kind::Stack)
        stacks[exit.term] = result;
      else
        Value(exit.term).replaceAllUsesWith(result);
      return;
    }
    Value met = exit.meeting->getResult(0);
    if (auto gather = dyn_cast<AllGatherOp>(exit.meeting)) {
      ArrayRef<int64_t> shape = getShape(exit.term);
      int64_t dim = gather.getDims().front();
      result = builder.reshape(result, {chunks, llvm::product_of(shape.take_front(dim)),
                                        llvm::product_of(shape.drop_front(dim))});
      result = builder.reorder(result, {1, 0, 2});
    }
    met.replaceAllUsesWith(
        builder.convert(builder.reshape(result, getShape(met)), getElementTypeOrSelf(met)));
  }

  const Phases &phases;
  ArrayRef<Operation *> ops;
  MeshAttr mesh;
  int64_t chunks;
  DenseMap<Value, Value> &stacks;
  TensorBuilder builder;
  std::vector<Exit> exits;
  /// The range of `exits` that follows each op.
  DenseMap<Operation *, std::pair<size_t, size_t>> exitsOf;
  /// Of the nested loops, from the outermost. Those from `firstPair` on join two subtrees.
  SmallVector<int64_t> trips;
  size_t firstPair = 0;
  Value chunk;
  IRMapping mapping;
};

} // namespace

void buildChunkLoops(Block &block, const Phases &phases, const Values &varying, MeshAttr mesh) {
  SmallVector<Operation *> original(llvm::make_pointer_range(block.without_terminator()));
  DenseMap<Value, Value> stacks;
  DenseSet<Operation *> stays;
  for (const Phase &phase : phases.list) {
    for (Operation *op : phase.before)
      op->moveBefore(block.getTerminator());
    stays.insert_range(phase.before);
    if (!phase.inLoop.empty())
      LoopWriter(phases, phase.inLoop, varying, mesh, stacks).run();
  }
  for (Operation *op : llvm::reverse(original))
    if (!stays.contains(op) || (phases.repeated.contains(op) && op->use_empty()))
      op->erase();
}

} // namespace shoal
