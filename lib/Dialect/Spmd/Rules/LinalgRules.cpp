// A generic's loops are its factors.
#include "Rules.h"

#include "shoal/Dialect/Prim/Contraction.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using linalg::GenericOp;

namespace shoal::spmd {
namespace {

/// How a scalar in the body depends on the operands under test.
enum class Dependence : uint8_t { None, Linear, Other };

/// The `x` of a simple reduction, which yields combine(accumulator, x); otherwise null.
OpOperand *findReducedTerm(GenericOp op) {
  if (op.getNumDpsInits() != 1)
    return nullptr;
  Value accumulator = op.getRegionOutputArgs().front();
  Operation *combiner = op.getBody()->getTerminator()->getOperand(0).getDefiningOp();
  if (!matchCombiner(combiner) || !combiner->hasOneUse() || !accumulator.hasOneUse() ||
      *accumulator.user_begin() != combiner)
    return nullptr;
  return &combiner->getOpOperand(1 - accumulator.use_begin()->getOperandNumber());
}

/// Where a loop shows, or nothing if some operand does more with it than index one dimension.
SmallVector<ShardingRule::Dimension> findLoop(ArrayRef<AffineMap> maps, unsigned loop) {
  SmallVector<ShardingRule::Dimension> dimensions;
  for (auto [operand, map] : llvm::enumerate(maps)) {
    for (auto [dim, expression] : llvm::enumerate(map.getResults())) {
      if (!expression.isFunctionOfDim(loop))
        continue;
      if (!isa<AffineDimExpr>(expression) ||
          (!dimensions.empty() && dimensions.back().slot == operand))
        return {};
      dimensions.push_back({unsigned(operand), int64_t(dim)});
    }
  }
  return dimensions;
}

Dependence getDependence(Operation &op, ArrayRef<Dependence> operands) {
  if (llvm::count(operands, Dependence::None) == std::ssize(operands))
    return op.getNumRegions() == 0 ? Dependence::None : Dependence::Other;
  auto is = [&](unsigned index, Dependence dependence) { return operands[index] == dependence; };
  auto isTerm = [&](unsigned index) {
    Value value = op.getOperand(index);
    return is(index, Dependence::Linear) || matchPattern(value, m_AnyZeroFloat()) ||
           matchPattern(value, m_Zero());
  };
  bool isLinear = false;
  if (isa<arith::AddFOp, arith::AddIOp, arith::SubFOp, arith::SubIOp>(op))
    isLinear = isTerm(0) && isTerm(1);
  else if (isa<arith::NegFOp, arith::ExtFOp>(op))
    isLinear = isTerm(0);
  else if (isa<arith::MulFOp, arith::MulIOp>(op))
    isLinear = (isTerm(0) && is(1, Dependence::None)) || (is(0, Dependence::None) && isTerm(1));
  else if (isa<arith::DivFOp>(op))
    isLinear = isTerm(0) && is(1, Dependence::None);
  else if (isa<arith::SelectOp>(op))
    isLinear = is(0, Dependence::None) && isTerm(1) && isTerm(2);
  return isLinear ? Dependence::Linear : Dependence::Other;
}

bool isLinearIn(GenericOp op, ArrayRef<unsigned> operands) {
  llvm::SmallDenseMap<Value, Dependence, 16> dependences;
  for (unsigned operand : operands)
    dependences[op.getBody()->getArgument(operand)] = Dependence::Linear;
  for (Operation &scalarOp : op.getBody()->without_terminator()) {
    Dependence dependence =
        getDependence(scalarOp, llvm::map_to_vector(scalarOp.getOperands(), [&](Value value) {
                        return dependences.lookup(value);
                      }));
    for (Value result : scalarOp.getResults())
      dependences[result] = dependence;
  }
  return dependences.lookup(op.getBody()->getTerminator()->getOperand(0)) == Dependence::Linear;
}

void describeLinearity(GenericOp op, ShardingRule &rule) {
  constexpr unsigned maxInputs = 4;
  unsigned inputs = op.getNumDpsInputs();
  if (op.getNumResults() != 1 || inputs > maxInputs)
    return;
  Type type = getElementTypeOrSelf(op.getType(0));
  auto canSum = [&](unsigned operand) {
    Type operandType = op->getOperand(operand).getType();
    return isa<TensorType>(operandType) &&
           suitsElementType(Reduction::Sum, getElementTypeOrSelf(operandType));
  };
  if (!suitsElementType(Reduction::Sum, type))
    return;
  for (unsigned subset : llvm::seq(1U, 1U << inputs)) {
    ShardingRule::Operands operands;
    for (unsigned input : llvm::seq(inputs))
      if (subset >> input & 1)
        operands.push_back(input);
    // An output that is read, or perhaps never written, is part of the result.
    if (op.payloadUsesValueFromOperand(op.getDpsInitOperand(0)) || op.getNumReductionLoops() > 0)
      operands.push_back(inputs);
    if (llvm::all_of(operands, canSum) && isLinearIn(op, operands))
      rule.linearIn.push_back(operands);
  }
}

void describe(GenericOp op, ShardingRule &rule) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  OpOperand *term = findReducedTerm(op);
  unsigned inputs = op.getNumDpsInputs();
  bool contracts = term && op.getNumReductionLoops() > 0 && isContraction(op);
  // Zeros on both sides keep a contraction in the form that a library can run.
  rule.masksPadding = !contracts;
  for (auto [loop, iterator] : llvm::enumerate(op.getIteratorTypesArray())) {
    SmallVector<ShardingRule::Dimension> dimensions = findLoop(maps, loop);
    if (dimensions.empty())
      continue;
    size_t outputs = llvm::count_if(dimensions, [&](auto d) { return d.slot >= inputs; });
    if (outputs == op.getNumResults()) {
      for (auto [slot, dim] : llvm::to_vector(ArrayRef(dimensions).take_back(outputs)))
        dimensions.push_back({rule.getResultSlot(slot - inputs), dim});
      rule.addFactor(dimensions);
    } else if (term && iterator == utils::IteratorType::reduction &&
               (!contracts || dimensions.size() == inputs)) {
      rule.addFactor(dimensions, matchCombiner(term->getOwner()));
      rule.accumulators = {inputs};
    }
  }
  if (contracts)
    rule.flops = llvm::accumulate(op.getStaticLoopRanges(), 2.0, std::multiplies<double>());
  describeLinearity(op, rule);
}

SmallVector<SplitDim, 1> findLoopSplits(GenericOp op, unsigned loop,
                                        ArrayRef<SplitTensor> tensors) {
  auto dimensions = findLoop(op.getIndexingMapsArray(), loop);
  return dimensions.empty() ? SmallVector<SplitDim, 1>()
                            : tensors[dimensions.front().slot].getSplits(dimensions.front().dim);
}

void offsetIndices(GenericOp op, unsigned loop, ArrayRef<SplitDim> splits, OpBuilder &builder) {
  SmallVector<linalg::IndexOp> indices;
  op.walk([&](linalg::IndexOp index) {
    if (index.getDim() == loop)
      indices.push_back(index);
  });
  if (indices.empty())
    return;
  ShardIndexer indexer(builder, op.getLoc(), getMesh(op), splits);
  for (linalg::IndexOp index : indices) {
    OpBuilder body(index);
    index.replaceAllUsesWith(
        indexer.buildGlobalIndex(body, linalg::IndexOp::create(body, index.getLoc(), loop)));
    index.erase();
  }
}

void maskTerm(GenericOp op, unsigned loop, ArrayRef<SplitDim> splits, OpBuilder &builder) {
  OpOperand *term = findReducedTerm(op);
  Location location = op.getLoc();
  ShardIndexer indexer(builder, location, getMesh(op), splits);
  OpBuilder body(term->getOwner());
  Value isValid = indexer.buildIsValid(body, linalg::IndexOp::create(body, location, loop));
  Value identity = arith::ConstantOp::create(
      body, location, getIdentity(*matchCombiner(term->getOwner()), term->get().getType()));
  term->set(arith::SelectOp::create(body, location, isValid, term->get(), identity));
}

void localize(GenericOp op, OpBuilder &builder, ArrayRef<SplitTensor> tensors) {
  AffineMap outputMap = op.getIndexingMapsArray().back();

  for (unsigned loop : llvm::seq(op.getNumLoops())) {
    SmallVector<SplitDim, 1> splits = findLoopSplits(op, loop, tensors);
    if (splits.empty())
      continue;
    offsetIndices(op, loop, splits, builder);
    if (llvm::any_of(splits, std::mem_fn(&SplitDim::isPadded)) &&
        !outputMap.isFunctionOfDim(loop) && !isContraction(op))
      maskTerm(op, loop, splits, builder);
  }
}

} // namespace

void registerLinalgRules(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, linalg::LinalgDialect *) {
    Model<GenericOp, describe, localize>::attach(context);
  });
}

} // namespace shoal::spmd
