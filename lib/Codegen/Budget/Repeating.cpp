#include "Budget/Repeating.h"

#include "Schedule/Liveness.h"
#include "shoal/Dialect/Spmd/SpmdOps.h"

#include "mlir/Transforms/RegionUtils.h"

namespace shoal::codegen {
namespace {

/// A collective with only some of its transfers, or the wait for those.
Operation *copyTransfers(OpBuilder &builder, Operation *op, ArrayRef<unsigned> transfers,
                         ValueRange operands) {
  OperationState state(op->getLoc(), op->getName());
  state.attributes = op->getAttrDictionary();
  state.addOperands(operands);
  for (unsigned transfer : transfers)
    state.addTypes(op->getResult(transfer).getType());
  if (auto dims = op->getAttrOfType<DenseI64ArrayAttr>("dims"))
    state.attributes.set("dims",
                         builder.getDenseI64ArrayAttr(llvm::map_to_vector(
                             transfers, [&](unsigned transfer) { return dims[transfer]; })));
  return builder.create(state);
}

void eraseUnusedTransfers(spmd::CollectiveOpInterface op, Operation *last) {
  auto kept = llvm::filter_to_vector(llvm::seq(last->getNumResults()), [&](unsigned index) {
    return !last->getResult(index).use_empty();
  });
  if (kept.size() == last->getNumResults())
    return;
  if (!kept.empty()) {
    OpBuilder builder(op);
    auto operands =
        llvm::map_to_vector(kept, [&](unsigned index) { return op->getOperand(index); });
    Operation *shorter = copyTransfers(builder, op, kept, operands);
    builder.setInsertionPoint(last);
    if (last != op)
      shorter = copyTransfers(builder, last, kept, shorter->getResults());
    for (auto [index, result] : llvm::zip(kept, shorter->getResults()))
      last->getResult(index).replaceAllUsesWith(result);
  }
  if (last != op)
    last->erase();
  op->erase();
}

void eraseUnused(Block &block) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(llvm::reverse(block)))) {
    if (auto collective = dyn_cast<spmd::CollectiveOpInterface>(op))
      eraseUnusedTransfers(collective, collective.getStart() ? *op->user_begin() : op);
    else if (op->use_empty() && !isa<spmd::WaitOp>(op) && !op->hasTrait<OpTrait::IsTerminator>())
      op->erase();
  }
}

class Repeater {
public:
  Repeater(const Timeline &timeline, const Repeats &repeats, MutableArrayRef<WeightNote> notes)
      : timeline(timeline), repeats(repeats), notes(notes), numbers(timeline.numbers),
        versions(timeline.tensors.size()) {}

  void run() {
    for (auto [time, moment] : llvm::enumerate(timeline.moments)) {
      if (moment.startedAt != Timeline::none) {
        underWay.erase(moment.op);
        continue;
      }
      for (const Repeats::Repeat &repeat : repeats.before[time])
        runAgain(repeat, moment.op);
      for (auto [block, plan] : llvm::zip(moment.blocks, repeats.blocks[time]))
        applyRepeats(block, plan, notes);
      visit(moment, repeats.spared[time]);
    }
    eraseUnused(*timeline.moments.back().op->getBlock());
  }

private:
  void visit(const Timeline::Moment &moment, ArrayRef<unsigned> spared) {
    Operation *op = moment.op, *last = op;
    auto renew = [&](OpOperand *use) { use->set(getCurrent(use->get(), op)); };
    llvm::for_each(llvm::make_pointer_range(op->getOpOperands()), renew);
    visitUsedValuesDefinedAbove(op->getRegions(), renew);
    if (moment.endsAt != Timeline::none)
      underWay.insert(last = timeline.moments[moment.endsAt].op);
    for (auto [index, output] : llvm::enumerate(moment.outputs)) {
      if (!llvm::is_contained(spared, index))
        versions[output] = last->getResult(index);
      else if (auto weight = timeline.recipes[timeline.tensors[output].recipe].weight)
        notes[*weight].isKeptGathered = !regathered.contains(output);
    }
  }

  /// The same view of the tensor's newest copy.
  Value getCurrent(Value value, Operation *user) {
    Operation *view = value.getDefiningOp();
    Value viewed = getViewedValue(value);
    if (!viewed || isa<spmd::WaitOp>(view)) {
      auto number = numbers.find(viewed ? viewed : value);
      Value version = number == numbers.end() ? Value() : versions[number->second];
      // A weight that is being fetched for the backward pass is needed a little sooner.
      if (version && underWay.erase(version.getDefiningOp()))
        version.getDefiningOp()->moveBefore(user);
      return version ? version : value;
    }
    Value current = getCurrent(viewed, user);
    if (current == viewed)
      return value;
    Operation *copy = OpBuilder(user).clone(*view);
    copy->setOperand(0, current);
    return copy->getResult(0);
  }

  void runAgain(const Repeats::Repeat &repeat, Operation *user) {
    const Timeline::Recipe &recipe = timeline.recipes[repeat.recipe];
    OpBuilder builder(user);
    Operation *copy = nullptr;
    if (recipe.transfer) {
      Value source = getCurrent(recipe.op->getOperand(*recipe.transfer), user);
      copy = copyTransfers(builder, recipe.op, *recipe.transfer, source);
      numbers[copy->getResult(0)] = recipe.outputs.front();
      regathered.insert(recipe.outputs.front());
      copy = overlap(cast<spmd::CollectiveOpInterface>(copy));
    } else {
      auto operands = llvm::map_to_vector(recipe.op->getOperands(),
                                          [&](Value value) { return getCurrent(value, user); });
      copy = builder.clone(*recipe.op);
      copy->setOperands(operands);
    }
    for (auto [output, result] : llvm::zip(recipe.outputs, copy->getResults())) {
      numbers[result] = output;
      if (!llvm::is_contained(repeat.made, output))
        continue;
      versions[output] = result;
      if (recipe.weight && !recipe.transfer)
        notes[*recipe.weight].recomputedBytes += bytesOf(result);
    }
    if (recipe.weight && isLibraryCall(copy))
      ++notes[*recipe.weight].recomputedProducts;
  }

  /// Starts a collective one library call early, if that can hide it. Returns what gives its
  /// result.
  Operation *overlap(spmd::CollectiveOpInterface op) const {
    constexpr int reach = 16;
    op.setStart(false);
    Operation *place = op, *source = op->getOperand(0).getDefiningOp();
    for (int count = 0; count < reach && timeline.exposedShare < 1; ++count) {
      place = place->getPrevNode();
      if (!place || place == source)
        break;
      if (!isLibraryCall(place))
        continue;
      OpBuilder builder(op);
      auto wait =
          spmd::WaitOp::create(builder, op->getLoc(), op->getResultTypes(), op->getResults());
      op.setStart(true);
      op->moveBefore(place);
      return wait;
    }
    return op;
  }

  const Timeline &timeline;
  const Repeats &repeats;
  MutableArrayRef<WeightNote> notes;
  /// With the copies.
  DenseMap<Value, int> numbers;
  /// By tensor; null for one from outside the block.
  std::vector<Value> versions;
  /// The waits that lie ahead, of collectives that have started.
  DenseSet<Operation *> underWay;
  DenseSet<int> regathered;
};

} // namespace

void applyRepeats(const Timeline &timeline, const Repeats &repeats,
                  MutableArrayRef<WeightNote> notes) {
  Repeater(timeline, repeats, notes).run();
}

} // namespace shoal::codegen
