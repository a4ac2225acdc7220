// A backward walk that tells producers what their users need, so that a gradient is scattered
// straight to the shard that the optimizer updates.
#include "Axis.h"

#include "shoal/Analysis/Carries.h"

using namespace mlir;
using shoal::spmd::Placement;

namespace shoal {
namespace {

class WishFinder {
public:
  explicit WishFinder(const Axis &axis) : axis(axis) {}

  ValuePlacements run() {
    func::FuncOp step = axis.step;
    SmallVector<Attribute> layouts;
    for (unsigned result : llvm::seq(step.getNumResults()))
      layouts.push_back(step.getResultAttr(result, spmd::placementAttrName));
    for (unsigned argument : llvm::seq(step.getNumArguments()))
      if (Attribute update = step.getArgAttr(argument, updateAttrName))
        if (std::optional<unsigned> result = getStateResult(step, argument))
          layouts[*result] = update;
    for (auto [value, layout] : llvm::zip(step.front().getTerminator()->getOperands(), layouts))
      if (axis.kind != Axis::Kind::Chunks || getBatchShards(value).empty())
        wish(value, axis.select(layout));
    visit(step.front());
    return std::move(wishes);
  }

private:
  Placement get(Value value) const { return wishes.lookup_or(value, Placement::open()); }

  /// A whole value serves every user, so that wish wins.
  void wish(Value value, Placement placement) {
    if (placement.isReplicate())
      wishes[value] = placement;
    else if (placement.isShard())
      wishes.try_emplace(value, placement);
  }

  void visit(Block &block) {
    for (Operation &op : llvm::reverse(block.without_terminator())) {
      if (hasCarries(&op))
        visitCarries(&op);
      else
        visitOp(&op);
    }
  }

  void visitCarries(Operation *op) {
    auto pin = dyn_cast<spmd::PinOp>(op);
    if (pin && !axis.select(pin.getLayout()).isOpen())
      return wish(pin.getInput(), axis.select(pin.getLayout()));
    auto passOn = [&] {
      for (Carry carry : getCarries(op))
        for (Value value : carry.getValues())
          for (OpOperand *source : carry.getSources())
            wish(source->get(), get(value));
    };
    passOn();
    for (Region &region : op->getRegions()) {
      for (Block &block : region)
        visit(block);
      passOn();
    }
  }

  void visitOp(Operation *op) {
    const spmd::ShardingRule &rule = axis.rules[op];
    if (ArrayRef<Placement> fixed = axis.getFixedPlacements(op); !fixed.empty()) {
      for (auto [operand, placement] : llvm::zip(op->getOperands(), fixed))
        wish(operand, placement);
      return;
    }
    if (std::optional<spmd::Split> split = guessSplit(op)) {
      for (auto [operand, placement] : llvm::zip(op->getOperands(), rule.getPlacements(*split)))
        wish(operand, placement);
      return;
    }
    // That a small summary of a value is needed whole says nothing of the value.
    for (Value result : op->getResults())
      if (get(result).isReplicate() && !rule.hasReduction())
        for (Value operand : op->getOperands())
          if (ShapedType::getNumElements(getShape(operand)) <=
              ShapedType::getNumElements(getShape(result)))
            wish(operand, Placement::replicate());
  }

  std::optional<spmd::Split> guessSplit(Operation *op) const {
    if (auto splits = axis.getOwnSplits(op); !splits.empty())
      return splits.front();
    const spmd::ShardingRule &rule = axis.rules[op];
    for (OpResult result : op->getResults())
      if (get(result).isShard())
        if (auto split = rule.findSplit(rule.getResultSlot(result.getResultNumber()),
                                        get(result).getShard());
            split && axis.mayDivide(op, *split))
          return split;
    return std::nullopt;
  }

  const Axis &axis;
  ValuePlacements wishes;
};

} // namespace

ValuePlacements findWishes(const Axis &axis) { return WishFinder(axis).run(); }

} // namespace shoal
