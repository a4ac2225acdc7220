#include "Conversions.h"

#include "shoal/Analysis/Carries.h"
#include "shoal/Analysis/Dataflow.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

namespace shoal {
namespace {

bool gathers(const Conversion &conversion) {
  return llvm::any_of(llvm::zip(conversion.from.getPlacements(), conversion.to.getPlacements()),
                      [](auto axis) {
                        auto [from, to] = axis;
                        return from.isShard() && !to.isShard();
                      });
}

/// The op before which a value is converted: the outermost loop that does not change it, unless
/// memory is short.
Operation *findAnchor(Value value, Operation *user) {
  if (user->getParentOfType<func::FuncOp>()->hasAttr(shardInLoopsAttrName))
    return user;
  Operation *anchor = user;
  for (Operation *op = user; op->getBlock() != value.getParentBlock(); op = op->getParentOp())
    if (isLoop(op->getParentOp()))
      anchor = op->getParentOp();
  return anchor;
}

/// The weight of which a value is a cast, a reshaped or a forwarded copy; or the value itself.
Value findOriginal(Value value) {
  while (true) {
    SmallVector<Value> inputs = getInputs(value);
    llvm::erase_if(inputs, [](Value input) { return !isTensor(input) || isShapeless(input); });
    if (inputs.size() != 1 || isa<BlockArgument>(value) || value.getDefiningOp<spmd::PinOp>() ||
        ShapedType::getNumElements(getShape(inputs[0])) !=
            ShapedType::getNumElements(getShape(value)))
      return value;
    value = inputs[0];
  }
}

bool staysGathered(Value weight) {
  auto argument = dyn_cast<BlockArgument>(weight);
  auto step = dyn_cast<func::FuncOp>(weight.getParentBlock()->getParentOp());
  return !step || (argument && step.getArgAttr(argument.getArgNumber(), keepGatheredAttrName));
}

/// The conversions that gather a weight anew for the backward pass. Those are the ones after the
/// longest stretch of contractions that do not use it.
DenseSet<const Conversion *> findSecondGathers(ArrayRef<Conversion> conversions,
                                               ArrayRef<Operation *> ops, RuleCache &rules) {
  DenseMap<Operation *, int64_t> contractionsBefore;
  int64_t contractions = 0;
  for (Operation *op : ops) {
    contractionsBefore[op] = contractions;
    contractions += rules[op].flops > 0 ? 1 : 0;
  }
  DenseMap<Value, SmallVector<const Conversion *, 2>> byWeight;
  for (const Conversion &conversion : conversions)
    if (gathers(conversion))
      if (Value weight = findOriginal(conversion.use->get()); isWeight(getRole(weight)))
        byWeight[weight].push_back(&conversion);

  DenseSet<const Conversion *> second;
  for (auto &[weight, uses] : byWeight) {
    // Several copies, as on the two sides of a barrier, are each gathered once.
    Value copy = uses.front()->use->get();
    if (staysGathered(weight) || copy.getParentBlock() != weight.getParentBlock() ||
        llvm::any_of(uses, [&](const Conversion *use) { return use->use->get() != copy; }))
      continue;
    size_t cut = uses.size();
    int64_t longestGap = 2;
    for (size_t index = 1; index < uses.size(); ++index) {
      int64_t gap =
          contractionsBefore[uses[index]->user] - contractionsBefore[uses[index - 1]->user];
      if (gap > longestGap &&
          findAnchor(copy, uses[index]->user) != findAnchor(copy, uses[index - 1]->user)) {
        longestGap = gap;
        cut = index;
      }
    }
    second.insert_range(llvm::drop_begin(uses, cut));
  }
  return second;
}

void remarkIfBatch(const Conversion &conversion, spmd::RedistributeOp op) {
  auto batch = getBatchShards(op.getInput());
  for (auto [from, to] :
       llvm::zip(conversion.from.getPlacements(), conversion.to.getPlacements())) {
    if (!from.isShard() || to.isShard() || !llvm::is_contained(batch, from.getShard()))
      continue;
    emitRemark(op.getLoc()) << "this op needs all of the batch in " << op.getType()
                            << ", so every rank gathers it (" << getSizeBytes(op.getResult())
                            << " bytes)";
    return;
  }
}

} // namespace

void insertConversions(ArrayRef<Conversion> conversions, ArrayRef<Operation *> ops,
                       RuleCache &rules) {
  DenseSet<const Conversion *> secondGathers = findSecondGathers(conversions, ops, rules);
  DenseMap<std::tuple<Value, Attribute, Block *, unsigned>, Value> converted;
  for (const Conversion &conversion : conversions) {
    Value value = conversion.use->get(), result;
    Operation *anchor = findAnchor(value, conversion.user);
    auto keyFor = [&](Operation *op) {
      return std::tuple(value, Attribute(conversion.to), op->getBlock(),
                        unsigned(secondGathers.contains(&conversion)));
    };
    for (Operation *op = anchor; !result && !isa<func::FuncOp>(op); op = op->getParentOp())
      result = converted.lookup(keyFor(op));
    if (!result) {
      OpBuilder builder(anchor);
      Location location = conversion.user->getLoc();
      if (isa<func::ReturnOp>(anchor) && isa<OpResult>(value)) {
        builder.setInsertionPointAfterValue(value);
        location = value.getLoc();
      }
      auto op =
          spmd::RedistributeOp::create(builder, location, value, conversion.from, conversion.to);
      remarkIfBatch(conversion, op);
      result = converted[keyFor(anchor)] = op;
    }
    conversion.use->set(result);
  }
}

void hoistWeightOps(ArrayRef<Operation *> ops) {
  for (Operation *op : ops) {
    if (op->getNumResults() != 1 || hasCarries(op) || !isPure(op) ||
        !(isWeight(getRole(op->getResult(0))) || op->getNumOperands() + op->getNumRegions() == 0))
      continue;
    auto isInvariant = [&](Operation *loop) {
      return !op->walk([&](Operation *nested) {
                  for (Value operand : nested->getOperands()) {
                    Operation *scope = operand.getParentBlock()->getParentOp();
                    if (loop->isAncestor(scope) && !op->isAncestor(scope))
                      return WalkResult::interrupt();
                  }
                  return WalkResult::advance();
                }).wasInterrupted();
    };
    while (isLoop(op->getParentOp()) && isInvariant(op->getParentOp()))
      op->moveBefore(op->getParentOp());
  }
}

} // namespace shoal
