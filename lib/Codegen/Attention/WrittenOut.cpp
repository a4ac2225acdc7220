#include "Attention/WrittenOut.h"

#include "Attention/Weights.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace shoal::codegen {
namespace {

using Combiner = arith::AtomicRMWKind;

/// The index of a generic's loops at which one operand has this index. Null for the other loops.
SmallVector<std::optional<IndexExpr>> bindLoops(linalg::GenericOp op, OpOperand &operand,
                                                const Index &index) {
  SmallVector<std::optional<IndexExpr>> loops(op.getNumLoops());
  for (auto [loop, length] : llvm::enumerate(op.getStaticLoopRanges()))
    if (length == 1)
      loops[loop] = 0;
  for (auto [expr, coordinate] : llvm::zip(op.getMatchingIndexingMap(&operand).getResults(), index))
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      loops[dim.getPosition()] = coordinate;
  return loops;
}

/// If the operand leaves just one loop open, `axis` runs along that. It is made if there is none.
std::optional<Index> bindAllLoops(AxisSpace &space, OpOperand &operand, const Index &index,
                                  Axes &axis) {
  auto op = cast<linalg::GenericOp>(operand.getOwner());
  SmallVector<std::optional<IndexExpr>> loops = bindLoops(op, operand, index);
  if (llvm::count(loops, std::nullopt) != 1)
    return std::nullopt;
  int64_t length = op.getStaticLoopRanges()[llvm::find(loops, std::nullopt) - loops.begin()];
  if (axis.empty())
    axis = space.add(length);
  Index all = llvm::map_to_vector<4>(
      loops, [&](const auto &loop) { return loop.value_or(space.positionIn(axis)); });
  bool fits = length == space.sizeOf(axis) &&
              space.apply(op.getMatchingIndexingMap(&operand), all) == index;
  return fits ? std::optional(all) : std::nullopt;
}

class Finder {
public:
  Finder(AxisSpace &space, Value tensor, bool isNarrow) : space(space), isNarrow(isNarrow) {
    Layout layout = space.addLayout(tensor);
    powers = space.elementOf(tensor, layout);
    for (const Axes &dim : layout)
      all = all + dim;
  }

  bool find(int64_t leastKeys) {
    return findSoftmax(leastKeys) && follow() && readExits() && chooseAxes() && choosePlaces();
  }

  WrittenOut found;

private:
  Element skipToOp(Element element) {
    while (std::optional<Element> inner = space.stepInto(element))
      element = *inner;
    return element;
  }

  Element skipConversions(Element element) {
    element = skipToOp(element);
    Operation *op = element.tensor.getDefiningOp();
    if (!isa_and_nonnull<arith::ExtFOp, arith::TruncFOp>(op))
      return element;
    roundings.push_back(element.tensor.getType());
    return skipConversions({op->getOperand(0), element.index});
  }

  Element operandAt(Operation *op, unsigned number, const Index &loops) {
    OpOperand &operand = op->getOpOperand(number);
    return {operand.get(),
            space.apply(cast<linalg::GenericOp>(op).getMatchingIndexingMap(&operand), loops)};
  }

  Axes axesOf(const Element &element) { return space.axesOf(element).value_or(Axes()); }
  bool runsAlong(const Element &element, const Axes &axis) {
    return llvm::is_contained(axesOf(element), axis.front());
  }

  bool findSoftmax(int64_t leastKeys) {
    Element exponential = skipToOp(powers);
    if (!exponential.tensor.getDefiningOp<math::ExpOp>())
      return false;
    Element shifted =
        skipConversions({exponential.tensor.getDefiningOp()->getOperand(0), exponential.index});
    auto difference = shifted.tensor.getDefiningOp<arith::SubFOp>();
    if (!difference)
      return false;
    Element logits = skipConversions({difference.getLhs(), shifted.index});
    Element peak = skipConversions({difference.getRhs(), shifted.index});
    for (unsigned axis : all) {
      found.key = {axis};
      std::optional<Element> term = findTerm(space, peak, Combiner::maximumf, found.key);
      if (term && space.sizeOf(found.key) >= leastKeys &&
          space.isSame(skipConversions(*term), logits))
        return findScores(logits, 1) &&
               llvm::all_of(roundings, [&](Type type) { return found.mayRoundTo(type); });
    }
    return false;
  }

  bool findScores(Element element, double factor) {
    element = skipConversions(element);
    Operation *op = element.tensor.getDefiningOp();
    if (!op || --patience < 0 || !(factor > 0 && std::isfinite(factor)))
      return false;
    if (isa<linalg::GenericOp>(op)) {
      found.scale = factor;
      return readScores(element);
    }
    auto operand = [&](unsigned number) { return Element{op->getOperand(number), element.index}; };
    auto numberAt = [&](unsigned number) { return getNumber(skipToOp(operand(number)).tensor); };
    if (!isa<linalg::GenericOp>(op->getParentOp()))
      return false;
    for (unsigned own : {0, 1}) {
      if (isa<arith::MulFOp>(op) || (isa<arith::DivFOp>(op) && own == 0)) {
        if (std::optional<double> number = numberAt(1 - own))
          return findScores(operand(own),
                            isa<arith::MulFOp>(op) ? factor * *number : factor / *number);
      } else if (isa<arith::AddFOp>(op) && findScores(operand(own), factor)) {
        found.steps.push_back({.element = operand(1 - own), .factor = factor});
        return true;
      } else if (std::optional fill = isa<arith::SelectOp>(op) ? numberAt(2 - own) : std::nullopt;
                 fill && findScores(operand(1 + own), factor)) {
        found.steps.push_back({true, operand(0), own == 0, *fill, factor});
        return true;
      }
    }
    return false;
  }

  /// The factors of a product of the scores' size: that of the query, and that of the key.
  std::optional<std::pair<Element, Element>> readFactors(const Element &product, Axes &feature) {
    auto op = product.tensor.getDefiningOp<linalg::GenericOp>();
    if (!isProduct(op) || axesOf(product).size() != all.size())
      return std::nullopt;
    std::optional<Index> loops = bindAllLoops(space, op->getOpOperand(2), product.index, feature);
    if (!loops)
      return std::nullopt;
    Element ofQuery = operandAt(op, 0, *loops), ofKey = operandAt(op, 1, *loops);
    if (runsAlong(ofQuery, found.key))
      std::swap(ofQuery, ofKey);
    if (runsAlong(ofQuery, found.key) || !runsAlong(ofKey, found.key) ||
        !runsAlong(ofQuery, feature) || !runsAlong(ofKey, feature))
      return std::nullopt;
    return std::pair(ofQuery, ofKey);
  }

  bool readScores(const Element &scores) {
    Axes feature;
    auto factors = readFactors(scores, feature);
    if (!factors)
      return false;
    found.keyFeature = feature;
    std::tie(found.queries, found.keys) = *factors;
    found.type = elementTypeOf((isNarrow ? space.findSource(found.queries) : found.queries).tensor);
    Block &body = *scores.tensor.getDefiningOp<linalg::GenericOp>().getBody();
    found.isRelaxed = bitEnumContainsAll((*body.getOps<arith::MulFOp>().begin()).getFastmath(),
                                         arith::FastMathFlags::afn);
    return true;
  }

  /// Follows the values of the scores' size to the products that take them.
  bool follow() {
    std::vector<Element> pending{powers};
    while (!pending.empty()) {
      Element element = pending.back();
      pending.pop_back();
      if (!following.insert(element.tensor).second)
        continue;
      if (following.size() > 64)
        return false;
      for (OpOperand &use : element.tensor.getUses())
        if (use.getOwner()->getBlock() != powers.tensor.getParentBlock() ||
            !followUse(use, element, pending))
          return false;
    }
    return true;
  }

  bool followUse(OpOperand &use, const Element &element, std::vector<Element> &pending) {
    if (auto reshape = dyn_cast<prim::ReshapeOp>(use.getOwner())) {
      pending.push_back(
          {reshape, space.reshape(element.index, shapeOf(element.tensor), shapeOf(reshape))});
      return true;
    }
    auto op = dyn_cast<linalg::GenericOp>(use.getOwner());
    if (!op || op.getNumResults() != 1)
      return false;
    SmallVector<std::optional<IndexExpr>> loops = bindLoops(op, use, element.index);
    if (llvm::is_contained(loops, std::nullopt)) {
      exits.push_back({&use, element});
      return isProduct(op) && use.getOperandNumber() < 2;
    }
    Index index = llvm::map_to_vector<4>(loops, [](const auto &loop) { return *loop; });
    if (countOf(op.getResult(0)) == countOf(element.tensor))
      pending.push_back({op.getResult(0), operandAt(op, op->getNumOperands() - 1, index).index});
    return true;
  }

  /// Fills a tensor of the attention, or checks that it is the one found before.
  bool bind(Element &known, const Element &element) {
    if (!known.tensor)
      known = element;
    return space.axesOf(element) && space.isSame(known, element);
  }

  bool readExits() {
    WeightAlgebra algebra(space, found, powers, following);
    for (auto &[use, element] : exits) {
      WeightAlgebra::Meaning meaning = algebra.classify(element);
      if (meaning == WeightAlgebra::Meaning::Other ||
          !readExit(*use, element, meaning == WeightAlgebra::Meaning::Weights))
        return false;
    }
    if (!algebra.weightGrad)
      return found.output.product != nullptr;
    auto factors = readFactors(*algebra.weightGrad, found.valueFeature);
    return factors && bind(found.outputGrad, factors->first) && bind(found.values, factors->second);
  }

  bool readExit(OpOperand &use, const Element &element, bool isOfWeights) {
    Operation *op = use.getOwner();
    Axes &feature = isOfWeights ? found.valueFeature : found.keyFeature;
    std::optional<Index> loops = bindAllLoops(space, use, element.index, feature);
    if (!loops)
      return false;
    Element other = operandAt(op, 1 - use.getOperandNumber(), *loops);
    Element result{op->getResult(0), operandAt(op, 2, *loops).index};
    bool isPerKey = runsAlong(result, found.key);
    WrittenOut::Exit &exit = isOfWeights ? (isPerKey ? found.valueGrad : found.output)
                                         : (isPerKey ? found.keyGrad : found.queryGrad);
    Element &operand = isOfWeights ? (isPerKey ? found.outputGrad : found.values)
                                   : (isPerKey ? found.queries : found.keys);
    return !std::exchange(exit, {op, result}).product && runsAlong(result, feature) &&
           bind(operand, other) && skipRounding(exit.result);
  }

  /// The op's results have the type of its operands, so the step must round to that.
  bool skipRounding(Element &result) {
    if (elementTypeOf(result.tensor) == found.type)
      return true;
    while (std::optional<Element> next = stepForward(space, result))
      result = *next;
    if (!result.tensor.hasOneUse())
      return false;
    OpOperand &use = *result.tensor.use_begin();
    auto op = dyn_cast<linalg::GenericOp>(use.getOwner());
    if (!op || !getConvertedOperand<arith::TruncFOp>(op) ||
        !op.getIndexingMapsArray().back().isIdentity())
      return false;
    result.tensor = op.getResult(0);
    return elementTypeOf(result.tensor) == found.type;
  }

  bool chooseAxes() {
    Axes rows = all - found.key;
    Axes ofKeys = axesOf(found.keys) + axesOf(found.values);
    for (const WrittenOut::Exit *exit : {&found.keyGrad, &found.valueGrad})
      if (exit->product)
        ofKeys = ofKeys + axesOf(exit->result);
    Axes own = rows - ofKeys, shared = rows - own;
    if (own.empty())
      return false;
    found.query = {*llvm::max_element(llvm::reverse(own), [&](unsigned first, unsigned second) {
      return space.sizeOf({first}) < space.sizeOf({second});
    })};
    found.sharers = own - found.query;
    found.batch.assign(shared.begin(), shared.begin() + (shared.empty() ? 0 : 1));
    found.heads = shared - found.batch;
    auto has = [&](const WrittenOut::Exit &exit, const Axes &axes) {
      return !exit.product || (axesOf(exit.result).size() == axes.size() + 1 &&
                               (axes - axesOf(exit.result)).empty());
    };
    return has(found.output, rows) && has(found.queryGrad, rows) &&
           has(found.keyGrad, shared + found.key) && has(found.valueGrad, shared + found.key) &&
           !runsAlong(found.values, found.query) &&
           (!found.outputGrad.tensor || !runsAlong(found.outputGrad, found.key));
  }

  bool choosePlaces() {
    for (Operation *op : {found.queryGrad.product, found.keyGrad.product, found.valueGrad.product})
      if (op && (!found.backwardPlace || op->isBeforeInBlock(found.backwardPlace)))
        found.backwardPlace = op;
    found.forwardPlace = found.output.product;
    if (!found.forwardPlace ||
        (found.backwardPlace && found.backwardPlace->isBeforeInBlock(found.forwardPlace)))
      found.forwardPlace = found.backwardPlace;
    auto isReady = [&](Element &element, Operation *place) {
      element = space.findSource(element);
      Operation *source = element.tensor.getDefiningOp();
      Type type = elementTypeOf(element.tensor);
      return (type == found.type || elementBytes(type) < elementBytes(found.type)) &&
             (!source || source->getBlock() != place->getBlock() || source->isBeforeInBlock(place));
    };
    return isReady(found.queries, found.forwardPlace) && isReady(found.keys, found.forwardPlace) &&
           isReady(found.values, found.forwardPlace) &&
           (!found.backwardPlace || isReady(found.outputGrad, found.backwardPlace));
  }

  AxisSpace &space;
  /// Whether the op gets the type that the queries had before they were widened.
  bool isNarrow;
  Element powers;
  Axes all;
  SmallVector<Type> roundings;
  DenseSet<Value> following;
  std::vector<std::pair<OpOperand *, Element>> exits;
  int patience = 64;
};

} // namespace

std::optional<WrittenOut> findAttention(AxisSpace &space, Value powers, int64_t leastKeys) {
  for (bool isNarrow : {true, false})
    if (Finder finder(space, powers, isNarrow); finder.find(leastKeys))
      return finder.found;
  return std::nullopt;
}

bool isProduct(linalg::GenericOp op) {
  std::optional<SimpleReduction> sum = matchSimpleReduction(op);
  auto multiply = sum ? sum->term.getDefiningOp<arith::MulFOp>() : nullptr;
  if (!multiply || sum->kind != Combiner::addf || op.getNumDpsInputs() != 2 ||
      !isNeutral(op.getOutputs()[0], Combiner::addf))
    return false;
  auto inputOf = [](Value factor) {
    auto widening = factor.getDefiningOp<arith::ExtFOp>();
    return widening ? widening.getIn() : factor;
  };
  std::array factors{inputOf(multiply.getLhs()), inputOf(multiply.getRhs())};
  return std::is_permutation(factors.begin(), factors.end(), op.getBody()->args_begin());
}

std::optional<Element> findTerm(AxisSpace &space, const Element &element, Combiner kind,
                                const Axes &axis) {
  auto op = element.tensor.getDefiningOp<linalg::GenericOp>();
  std::optional<SimpleReduction> reduction = op ? matchSimpleReduction(op) : std::nullopt;
  if (!reduction || reduction->kind != kind || !isNeutral(op.getOutputs()[0], kind))
    return std::nullopt;
  Axes along = axis;
  std::optional<Index> loops = bindAllLoops(space, op.getOutputsMutable()[0], element.index, along);
  return loops ? std::optional(Element{reduction->term, *loops}) : std::nullopt;
}

} // namespace shoal::codegen
