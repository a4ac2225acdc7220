#include "Rewrite/Rewriting.h"
#include "Rewrite/Views.h"

namespace shoal::codegen {

#define GEN_PASS_DEF_ACCUMULATEINPLACEPASS
#include "shoal/Codegen/Passes.h.inc"

namespace {

/// What lies under any reshapes of `value`, if it is made in `block` and has no other use.
Value getSoleSource(Value value, Block *block) {
  while (value.hasOneUse() && value.getParentBlock() == block) {
    auto reshape = value.getDefiningOp<prim::ReshapeOp>();
    if (!reshape)
      return value;
    value = reshape.getInput();
  }
  return {};
}

/// Whether the value takes a buffer of its own whatever its users are.
bool isInMemory(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return isControlFlow(argument.getOwner()->getParentOp());
  Operation *op = value.getDefiningOp();
  return isLibraryCall(op) || isa<prim::ScatterOp>(op) || isControlFlow(op) ||
         !isMemoryEffectFree(op);
}

struct AccumulateInPlacePass : impl::AccumulateInPlacePassBase<AccumulateInPlacePass> {
  void runOnOperation() override {
    if (keepsOrder(getOperation()))
      return;
    positions.clear();
    walkStep(getOperation(), [&](Operation *op) {
      positions[op] = positions.size();
      auto sum = dyn_cast<linalg::GenericOp>(op);
      if (!sum || !isElementwise(sum))
        return;
      auto arguments = matchSum(*sum.getBody());
      if (!arguments)
        return;
      SmallVector<Value, 2> terms;
      for (BlockArgument argument : *arguments) {
        OpOperand *operand = &sum->getOpOperand(argument.getArgNumber());
        if (!sum.getMatchingIndexingMap(operand).isIdentity())
          return;
        terms.push_back(operand->get());
      }
      if (Value result = accumulate(sum, terms[0], terms[1]))
        replaceOp(sum, result);
    });
    for (Value view : std::exchange(unused, {}))
      while (view.use_empty()) {
        Operation *op = view.getDefiningOp();
        auto copy = dyn_cast<linalg::GenericOp>(op);
        view = copy ? getCopiedOperand(copy)->get() : op->getOperand(0);
        op->erase();
      }
  }

  Value accumulate(Operation *sum, Value lhs, Value rhs) {
    for (auto [base, term] : {std::pair(lhs, rhs), std::pair(rhs, lhs)})
      if (Value result = scatterInto(sum, base, term))
        return result;
    for (auto [base, term] : {std::pair(lhs, rhs), std::pair(rhs, lhs)})
      if (Value result = multiplyInto(sum, base, term))
        return result;
    return multiplyIntoAlike(lhs, rhs);
  }

  /// The matmul of which a value is the only view, and where in it an element lies.
  static std::pair<kernel::MatmulOp, IndexExpr> findMatmul(IndexSpace &space,
                                                           const Element &start) {
    for (std::optional element = start; element && element->tensor.hasOneUse();
         element = stepBack(space, *element))
      if (auto matmul = element->tensor.getDefiningOp<kernel::MatmulOp>())
        return {matmul, space.flatten(element->index, shapeOf(matmul))};
    return {};
  }

  /// Two padded products that are cut back in one way.
  Value multiplyIntoAlike(Value lhs, Value rhs) {
    IndexSpace space;
    Index point;
    for (int64_t size : shapeOf(lhs))
      point.push_back(space.variable(size));
    auto [early, earlyPlace] = findMatmul(space, {lhs, point});
    auto [late, latePlace] = findMatmul(space, {rhs, point});
    if (!early || !late || late.getAddend() || early.getType() != late.getType() ||
        earlyPlace != latePlace || early->getBlock() != late->getBlock() ||
        positions.lookup(early) >= positions.lookup(late))
      return {};
    late.getAddendMutable().assign(early);
    unused.push_back(lhs);
    return rhs;
  }

  Value scatterInto(Operation *sum, Value base, Value term) {
    Value source = getSoleSource(term, sum->getBlock());
    auto scatter = source ? source.getDefiningOp<prim::ScatterOp>() : nullptr;
    if (!scatter || !matchSum(scatter->getRegion(0).front()))
      return {};
    bool isFloat = isa<FloatType>(elementTypeOf(source));
    if (!isNeutral(scatter.getInputs().front(),
                   isFloat ? arith::AtomicRMWKind::addf : arith::AtomicRMWKind::addi))
      return {};
    TensorBuilder rewriter(sum);
    Value start = rewriter.reshape(base, shapeOf(source));
    Operation *moved = rewriter.clone(*scatter);
    moved->setOperand(0, start);
    positions[moved] = positions.lookup(sum);
    return rewriter.reshape(moved->getResult(0), shapeOf(term));
  }

  // The matmul stays where it is, so the base has to exist by then.
  Value multiplyInto(Operation *sum, Value base, Value term) {
    Value source = getSoleSource(term, sum->getBlock());
    auto matmul = source ? source.getDefiningOp<kernel::MatmulOp>() : nullptr;
    Value addend = getSoleSource(base, sum->getBlock());
    if (!matmul || matmul.getAddend() || !addend || !isInMemory(addend))
      return {};
    Operation *producer = addend.getDefiningOp();
    if (producer && positions.lookup(producer) >= positions.lookup(matmul))
      return {};
    matmul.getAddendMutable().assign(TensorBuilder(matmul).reshape(addend, shapeOf(matmul)));
    return term;
  }

  /// isBeforeInBlock would renumber the block after each insertion.
  DenseMap<Operation *, size_t> positions;
  /// Views that only a replaced sum read.
  SmallVector<Value> unused;
};

} // namespace
} // namespace shoal::codegen
