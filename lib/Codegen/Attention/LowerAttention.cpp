#include "Rewrite/Rewriting.h"
#include "Rewrite/Views.h"

#include <numeric>

namespace shoal::codegen {

#define GEN_PASS_DEF_LOWERATTENTIONPASS
#include "shoal/Codegen/Passes.h.inc"

namespace {

struct Placed {
  Value tensor;
  /// The offset, and then the strides.
  Shape numbers;
};

class AttentionLowering {
public:
  explicit AttentionLowering(Operation *op) : op(op), rewriter(op), isFixed(keepsOrder(op)) {}

  template <typename Op>
  void rewrite(Op typed) {
    for (Value tensor : {typed.getQuery(), typed.getKey(), typed.getValue()})
      addOperand(tensor);
    addOperand(typed.getBias(), /*isBias=*/true);
    addOperand(typed.getSeeds());
    if constexpr (std::is_same_v<Op, prim::AttentionGradOp>)
      for (Value tensor : {typed.getOutput(), typed.getLogarithms(), typed.getOutputGrad()})
        addOperand(tensor);
    SmallVector<Value> replaced = addResults();
    ArrayRef<int64_t> query = shapeOf(typed.getQuery()), value = shapeOf(typed.getValue());
    auto lowered = kernel::AttentionOp::create(
        rewriter, ValueRange(replaced).getTypes(), operands,
        Shape{query[0], query[1], value[1], query[2], value[2], query[3], value[3]},
        rewriter.getArrayAttr(places), typed.getScale(), typed.getDropout(), typed.getWindow(),
        typed.getCausal(), typed.getRelaxed());
    for (auto [before, after] : llvm::zip(replaced, lowered.getResults()))
      before.replaceAllUsesWith(after);
    eraseWithUsers(op);
  }

private:
  Element anyElementOf(Value tensor) {
    point.clear();
    for (int64_t size : shapeOf(tensor))
      point.push_back(space.variable(size));
    return {tensor, point};
  }

  /// Features must be contiguous, and their rows as aligned as in a tensor of their own.
  std::optional<Placed> fit(const Element &element, ArrayRef<int64_t> shape, bool isBias = false) {
    IndexExpr position = space.flatten(element.index, shapeOf(element.tensor));
    if (!space.isLinear(position))
      return std::nullopt;
    Placed placed{element.tensor, {position.constant}};
    Shape dense = rowMajorStrides(shape);
    for (auto [variable, size, usual] : llvm::zip(point, shape, dense))
      placed.numbers.push_back(size == 1 && (!isBias || usual == 1) ? usual
                                                                    : position.scaleOf(variable));
    ArrayRef<int64_t> numbers = placed.numbers;
    if (shape.size() < 4)
      return numbers.drop_front() == ArrayRef(dense) ? std::optional(placed) : std::nullopt;
    int64_t unit = std::gcd<int64_t>(shape.back(), 8), least = isBias ? 0 : shape.back();
    auto isAligned = [&](int64_t number) { return number % unit == 0; };
    bool fits = numbers.back() == 1 && llvm::all_of(numbers.drop_back(), isAligned) &&
                *llvm::min_element(numbers.slice(1, 3)) >= least;
    return fits ? std::optional(placed) : std::nullopt;
  }

  void addPlace(size_t number, Shape numbers) {
    numbers.insert(numbers.begin(), static_cast<int64_t>(number));
    places.push_back(rewriter.getDenseI64ArrayAttr(numbers));
  }

  void addOperand(Value tensor, bool isBias = false) {
    if (!tensor)
      return places.push_back(rewriter.getDenseI64ArrayAttr({}));
    Placed furthest;
    for (std::optional element = anyElementOf(tensor); element;
         element = isFixed ? std::nullopt : stepBack(space, *element))
      furthest = fit(*element, shapeOf(tensor), isBias).value_or(furthest);
    addPlace(operands.size(), furthest.numbers);
    operands.push_back(furthest.tensor);
  }

  /// Returns the values that the new op's results take the place of.
  SmallVector<Value> addResults() {
    SmallVector<Placed> apart, joined;
    for (Value result : op->getResults()) {
      Placed &furthest = apart.emplace_back();
      Element last = anyElementOf(result);
      for (std::optional element = last; element;
           element = isFixed ? std::nullopt : stepForward(space, *element))
        furthest = fit(last = *element, shapeOf(result)).value_or(furthest);
      if (std::optional<Element> inWhole = isFixed ? std::nullopt : stepIntoConcat(last))
        if (std::optional<Placed> placed = fit(*inWhole, shapeOf(result)))
          joined.push_back(*placed);
    }
    // The three gradients of one projection are written side by side.
    bool isJoined = joined.size() == apart.size() &&
                    llvm::all_equal(llvm::map_range(joined, [](Placed &p) { return p.tensor; })) &&
                    joined[0].tensor.getDefiningOp()->getNumOperands() == joined.size();
    SetVector<Value> results;
    for (const Placed &placed : isJoined ? joined : apart) {
      results.insert(placed.tensor);
      addPlace(operands.size() + results.size() - 1, placed.numbers);
    }
    return results.takeVector();
  }

  static std::optional<Element> stepIntoConcat(Element element) {
    auto concat = element.tensor.hasOneUse()
                      ? dyn_cast<tensor::ConcatOp>(*element.tensor.user_begin())
                      : nullptr;
    if (!concat)
      return std::nullopt;
    IndexExpr &coordinate = element.index[concat.getDim()];
    for (Value part : concat.getInputs().take_front(element.tensor.use_begin()->getOperandNumber()))
      coordinate = coordinate + shapeOf(part)[concat.getDim()];
    return Element{concat, element.index};
  }

  static void eraseWithUsers(Operation *dead) {
    while (!dead->use_empty())
      eraseWithUsers(*dead->user_begin());
    dead->erase();
  }

  Operation *op;
  TensorBuilder rewriter;
  bool isFixed;
  IndexSpace space;
  Index point;
  SmallVector<Value> operands;
  SmallVector<Attribute> places;
};

struct LowerAttentionPass : impl::LowerAttentionPassBase<LowerAttentionPass> {
  void runOnOperation() override {
    SmallVector<Operation *> found;
    walkStep(getOperation(), [&](Operation *op) {
      if (isa<prim::AttentionOp, prim::AttentionGradOp>(op))
        found.push_back(op);
    });
    for (Operation *op : found) {
      if (auto forward = dyn_cast<prim::AttentionOp>(op)) {
        if (!keepsOrder(op))
          readOutputRearranged(forward);
        AttentionLowering(op).rewrite(forward);
      } else {
        AttentionLowering(op).rewrite(cast<prim::AttentionGradOp>(op));
      }
    }
  }

  /// The gradient then reads the transposed output, which leaves the plain one a single use.
  static void readOutputRearranged(prim::AttentionOp op) {
    SmallVector<OpOperand *> saved, others;
    for (OpOperand &use : op.getOutput().getUses())
      (isa<prim::AttentionGradOp>(use.getOwner()) ? saved : others).push_back(&use);
    auto copy = others.size() == 1 ? dyn_cast<linalg::GenericOp>(others[0]->getOwner()) : nullptr;
    if (!copy || getCopiedOperand(copy) != others[0] || copy->getBlock() != op->getBlock())
      return;
    AffineMap map = copy.getMatchingIndexingMap(others[0]);
    for (OpOperand *use : map.isPermutation() ? ArrayRef(saved) : ArrayRef<OpOperand *>())
      use->set(TensorBuilder(use->getOwner())
                   .copy(copy.getResult(0), inversePermutation(map), shapeOf(op.getOutput()),
                         elementTypeOf(op.getOutput())));
  }
};

} // namespace
} // namespace shoal::codegen
