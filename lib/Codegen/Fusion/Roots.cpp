#include "Fusion/Roots.h"

#include "Rewrite/Rewriting.h"

namespace shoal::codegen {
namespace {

/// Up to this cost, computing an element again is cheaper than storing and loading it.
constexpr int64_t maxRecomputedCost = 48;
/// The cost that may be paid again for each element of a broadcast.
constexpr int64_t maxRepeatedCost = 2;
/// Library calls, over which a little more memory does not matter.
constexpr int64_t fewPhases = 2;
/// Bounds the work of one decision, and the depth to which emission recurses.
constexpr int64_t maxVisitedOps = 160;
constexpr int64_t maxDepth = 200;
/// A smaller splat is kept with the program's constants, and a larger one is filled by a kernel.
constexpr int64_t maxConstantBytes = 1024;

bool isFence(Operation *op) {
  return isa<prim::BarrierOp>(op) || isControlFlow(op) || op->hasTrait<OpTrait::IsTerminator>();
}

Value skipReshapes(Value value) {
  while (auto reshape = value.getDefiningOp<prim::ReshapeOp>())
    value = reshape.getInput();
  return value;
}

bool isContiguous(tensor::ExtractSliceOp op) {
  bool spansSeveral = false;
  for (auto [size, whole, stride] :
       llvm::zip(shapeOf(op), shapeOf(op.getSource()), op.getStaticStrides())) {
    if ((size > 1 && stride != 1) || (spansSeveral && size != whole))
      return false;
    spansSeveral |= size > 1;
  }
  return true;
}

/// Whether a contiguous slice starts a whole number of its own sizes into its source.
bool startsAtMultiple(tensor::ExtractSliceOp op) {
  return llvm::all_of(llvm::zip(op.getStaticOffsets(), shapeOf(op)),
                      [](auto dim) {
                        auto [offset, size] = dim;
                        return size == 1 ||
                               (size > 0 && !ShapedType::isDynamic(offset) && offset % size == 0);
                      }) &&
         countOf(op) > 0 && countOf(op.getSource()) % countOf(op) == 0;
}

/// Whether one computation of an element serves both uses.
bool readSameElement(OpOperand &first, OpOperand &second) {
  auto generic = dyn_cast<linalg::GenericOp>(first.getOwner());
  return &first == &second ||
         (generic && second.getOwner() == generic &&
          generic.getMatchingIndexingMap(&first) == generic.getMatchingIndexingMap(&second));
}

/// What computing a value takes, given the ops before it that are inlined.
struct Expression {
  int64_t cost = 0;
  int64_t readBytes = 0;
  /// The part of `readBytes` that is not in the step's arguments, and so has to be kept alive.
  int64_t temporaryBytes = 0;
  bool isTooLarge = false;
};

class RootChooser {
public:
  RootChooser(func::FuncOp step, bool isForGpu) : step(step), isForGpu(isForGpu) {}

  Roles run() {
    walkStep(step.front(), [&](Operation *op) {
      for (OpOperand &operand : getTiedOperands(op))
        overwritten.insert(skipReshapes(operand.get()));
    });
    walkStep(step.front(), [&](Operation *op) {
      bool isAnchor = classify(op) == OpKind::Anchor;
      for (OpOperand &operand : isAnchor ? op->getOpOperands() : getTiedOperands(op))
        requireInMemory(operand);
    });
    viewScalars();
    eraseUnused();
    numberOps();
    for (Operation *op : roles.ops)
      roles.entries[op].role = decide(op);
    return std::move(roles);
  }

private:
  void requireInMemory(OpOperand &use) {
    Operation *producer = use.get().getDefiningOp();
    if (!producer || classify(producer) != OpKind::Elemental)
      return;
    bool isFill = isa<arith::ConstantOp>(producer) && bytesOf(use.get()) > maxConstantBytes;
    if (!isa<arith::ConstantOp, tensor::EmptyOp, prim::ReshapeOp>(producer) && !isView(producer)) {
      fixed[producer] = Role::Root;
      return;
    }
    Operation *copy = OpBuilder(use.getOwner()).clone(*producer);
    use.set(copy->getResult(0));
    fixed[copy] = isFill ? Role::Root : Role::Anchor;
    for (OpOperand &operand : copy->getOpOperands())
      requireInMemory(operand);
  }

  /// Kernels that differ only in which element of a list they take, as of seeds, are then one.
  void viewScalars() {
    walkStep(step.front(), [&](Operation *op) {
      auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
      if (!slice || countOf(slice) != 1 || !slice.getOffsets().empty() || readsOverwritten(op) ||
          shapeOf(slice.getSource()).size() != 1 || !slice.getSource().hasNUsesOrMore(4))
        return;
      Operation *source = slice.getSource().getDefiningOp();
      if (!isa_and_nonnull<linalg::GenericOp>(source) || fixed.contains(op))
        return;
      fixed[op] = Role::Anchor;
      fixed[source] = Role::Root;
    });
  }

  /// An address holds one run-time offset, so a view is not taken of another slice.
  bool isView(Operation *op) {
    auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
    if (!slice || slice.getOffsets().size() > 1 || !isContiguous(slice) || readsOverwritten(op))
      return false;
    // A library may choose its method by the alignment of an address.
    if (constexpr int64_t alignment = 256;
        keepsOrder(op) && (bytesOf(slice) % alignment != 0 || !startsAtMultiple(slice)))
      return false;
    // The host adds a view's offset, and would have to wait for one that a GPU computes.
    if (isForGpu && !llvm::all_of(slice.getOffsets(), scf::getForInductionVarOwner))
      return false;
    Operation *source = skipReshapes(slice.getSource()).getDefiningOp();
    return !source || (classify(source) != OpKind::Elemental && !isa<prim::BarrierOp>(source));
  }

  /// A few elements of a tensor that is updated in place are copied out at once. Reading them
  /// later would force a copy of the whole tensor.
  bool readsOverwritten(Operation *op) {
    return isa<tensor::ExtractSliceOp, tensor::ExtractOp, prim::GatherOp>(op) &&
           overwritten.contains(skipReshapes(op->getOperand(0)));
  }

  void eraseUnused() {
    SmallVector<Operation *> ops;
    walkStep(step.front(), [&](Operation *op) { ops.push_back(op); });
    for (Operation *op : llvm::reverse(ops))
      if (op->use_empty() && classify(op) != OpKind::Anchor)
        op->erase();
  }

  void numberOps() {
    int64_t section = 0, phase = 0;
    walkStep(step.front(), [&](Operation *op) {
      roles.entries[op] = {Role::Anchor, static_cast<int64_t>(roles.ops.size()), section, phase};
      roles.ops.push_back(op);
      section += isFence(op);
      phase += isFence(op) || isLibraryCall(op);
    });
  }

  Role decide(Operation *op) {
    OpKind kind = classify(op);
    auto required = fixed.find(op);
    if (kind == OpKind::Anchor || (required != fixed.end() && required->second == Role::Anchor))
      return Role::Anchor;
    int64_t depth = 0;
    for (const Read &read : getReads(op)) {
      Operation *producer = read.value.getDefiningOp();
      if (!producer || !roles.isInlined(producer))
        continue;
      if (read.repeats && !isWorthRepeating(producer))
        roles.entries[findSmallerSource(producer)].role = Role::Root;
      else
        depth = std::max(depth, depths.lookup(producer) + 1);
    }
    depths[op] = depth;
    if (kind != OpKind::Elemental || required != fixed.end() || depth > maxDepth ||
        readsOverwritten(op))
      return Role::Root;
    if (!isWorthStoring(op))
      return Role::Inlined;
    Operation *stored = findSmallerSource(op);
    roles.entries[stored].role = Role::Root;
    return stored == op ? Role::Root : Role::Inlined;
  }

  /// What to store in place of a value that only widens or pads another.
  Operation *findSmallerSource(Operation *op) const {
    for (Operation *source = op;;) {
      OpOperand *narrow = getConvertedOperand<arith::ExtFOp>(source);
      // A CPU's vectors would need masks at every read.
      bool grows = narrow || (isForGpu && isa<prim::PadOp>(source));
      if (!grows && !isa<prim::ReshapeOp>(source))
        return op;
      source = (narrow ? narrow->get() : source->getOperand(0)).getDefiningOp();
      if (!source || !(grows || roles.isInlined(source)))
        return op;
      if (!roles.isInlined(source))
        return roles.entries.lookup(source).role == Role::Root ? source : op;
      op = grows ? source : op;
    }
  }

  /// A single element is computed outside the loops that use it. A GPU has time for indices.
  bool isWorthRepeating(Operation *op) {
    Expression expression = measure(op);
    bool isFree = countOf(op->getResult(0)) == 1 || (isForGpu && expression.readBytes == 0);
    return !expression.isTooLarge &&
           expression.cost <= (isFree ? maxRecomputedCost : maxRepeatedCost);
  }

  bool isWorthStoring(Operation *op) {
    if (isa<arith::ConstantOp, tensor::EmptyOp>(op) || countOf(op->getResult(0)) == 0)
      return false;
    OpOperand &firstUse = *op->use_begin();
    bool isShared = false, isUsedLater = false, isUsedInLoop = false, isUsedSoon = true;
    for (OpOperand &use : op->getUses()) {
      Operation *user = use.getOwner();
      if (!roles.entries.contains(user))
        user = user->getParentOp();
      isShared |= !readSameElement(firstUse, use);
      isUsedLater |= roles.entries.lookup(user).phase != roles.entries.lookup(op).phase;
      isUsedSoon &= roles.entries.lookup(user).phase <= roles.entries.lookup(op).phase + fewPhases;
      isUsedInLoop |= user->getBlock() != op->getBlock();
    }
    if (!isShared && !isUsedLater)
      return false;
    Expression expression = measure(op);
    int64_t allowedBytes = bytesOf(op->getResult(0)) * 5 / 4 + 32;
    // The terms of a sum of gradients may wait for the next few.
    int64_t keptBytes = isUsedSoon && !isShared ? 2 * allowedBytes : allowedBytes;
    if (expression.isTooLarge || expression.temporaryBytes > keptBytes)
      return true;
    if (isUsedInLoop && expression.cost > maxRepeatedCost)
      return true;
    return isShared && (expression.cost > maxRecomputedCost || expression.readBytes > allowedBytes);
  }

  // An op that is read at several indices is computed once for each, so it counts once for each
  // chain of reads that move elements.
  Expression measure(Operation *op) {
    Expression expression;
    int64_t count = countOf(op->getResult(0)), chainCount = 0, visitedCount = 0;
    llvm::SmallDenseSet<std::pair<Value, int64_t>, 32> seen;
    llvm::SmallDenseSet<Value, 8> loaded;
    SmallVector<std::pair<Operation *, int64_t>> pending{{op, 0}};
    while (!pending.empty() && !expression.isTooLarge) {
      auto [next, chain] = pending.pop_back_val();
      const Summary &summary = summarize(next);
      expression.cost += summary.cost;
      expression.isTooLarge = ++visitedCount > maxVisitedOps;
      for (const Read &read : summary.reads) {
        Operation *producer = read.value.getDefiningOp();
        if (producer && roles.isInlined(producer)) {
          bool stays = isPointwise(countOf(next->getResult(0)), read.value, read.sharedRows);
          int64_t nextChain = countOf(read.value) == 1 ? 0 : stays ? chain : ++chainCount;
          if (seen.insert({read.value, nextChain}).second)
            pending.push_back({producer, nextChain});
        } else if (loaded.insert(read.value).second) {
          int64_t bytes =
              std::min(count, countOf(read.value)) * elementBytes(elementTypeOf(read.value));
          expression.readBytes += bytes;
          // A lookup reads a few rows, but keeps the whole table alive.
          if (producer || Value(read.value).getParentBlock() != &step.front())
            expression.temporaryBytes += isa<prim::GatherOp>(next) ? bytesOf(read.value) : bytes;
        }
      }
    }
    return expression;
  }

  struct Summary {
    int64_t cost = 0;
    SmallVector<Read> reads;
  };

  const Summary &summarize(Operation *op) {
    auto [entry, isNew] = summaries.try_emplace(op);
    if (isNew) {
      entry->second = {getCost(op), getReads(op)};
      llvm::erase_if(entry->second.reads, [](const Read &read) {
        return read.value.getDefiningOp<tensor::EmptyOp>() || getSplatValue(read.value);
      });
    }
    return entry->second;
  }

  func::FuncOp step;
  bool isForGpu;
  Roles roles;
  DenseMap<Operation *, Role> fixed;
  DenseMap<Operation *, int64_t> depths;
  DenseMap<Operation *, Summary> summaries;
  DenseSet<Value> overwritten;
};

} // namespace

Roles chooseRoots(func::FuncOp step, bool isForGpu) { return RootChooser(step, isForGpu).run(); }

} // namespace shoal::codegen
