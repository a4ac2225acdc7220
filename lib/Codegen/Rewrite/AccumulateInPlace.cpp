#include "Rewrite/Rewriting.h"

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
  }

  Value accumulate(Operation *sum, Value lhs, Value rhs) {
    for (auto [base, term] : {std::pair(lhs, rhs), std::pair(rhs, lhs)})
      if (Value result = scatterInto(sum, base, term))
        return result;
    for (auto [base, term] : {std::pair(lhs, rhs), std::pair(rhs, lhs)})
      if (Value result = multiplyInto(sum, base, term))
        return result;
    return {};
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
    Rewriter rewriter(sum);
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
    matmul.getAddendMutable().assign(Rewriter(matmul).reshape(addend, shapeOf(matmul)));
    return term;
  }

  /// isBeforeInBlock would renumber the block after each insertion.
  DenseMap<Operation *, size_t> positions;
};

} // namespace
} // namespace shoal::codegen
