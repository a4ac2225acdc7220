#include "Rewrite/Rewriting.h"
#include "Rewrite/Views.h"

namespace shoal::codegen {

#define GEN_PASS_DEF_GPUFOLDEPILOGUESPASS
#include "shoal/Codegen/Passes.h.inc"

namespace {

/// A matmul, and the ops that rearrange it on the way to its only user.
struct Chain {
  kernel::MatmulOp matmul;
  SmallVector<Operation *> views;
  /// Where the user's element lies in the matmul's result.
  IndexExpr position;
};

class Folder {
public:
  explicit Folder(linalg::GenericOp op) : last(op), rewriter(op) {
    for (int64_t size : shapeOf(op.getResult(0)))
      point.push_back(space.variable(size));
  }

  void fold() {
    OpOperand *rounded = getConvertedOperand<arith::TruncFOp>(last);
    if (!rounded) {
      foldSum(last);
      return;
    }
    auto sum = rounded->get().getDefiningOp<linalg::GenericOp>();
    if (sum && sum->hasOneUse() && isElementwise(sum) && foldSum(sum))
      return;
    if (std::optional<Chain> chain = findChain(last, rounded))
      replace(*chain, chain->matmul.getBias());
  }

private:
  Element elementOf(linalg::GenericOp user, OpOperand *operand) {
    return {operand->get(), space.apply(user.getMatchingIndexingMap(operand), point)};
  }

  /// The library writes either its operands' type or the sum's, and adds a bias only in the former.
  std::optional<Chain> findChain(linalg::GenericOp user, OpOperand *operand) {
    if (!user.getMatchingIndexingMap(operand).isIdentity())
      return std::nullopt;
    Chain chain;
    for (std::optional<Element> element = elementOf(user, operand); element;
         element = stepBack(space, *element)) {
      Operation *producer = element->tensor.getDefiningOp();
      if (!producer || !producer->hasOneUse() || producer->getBlock() != last->getBlock())
        break;
      chain.matmul = dyn_cast<kernel::MatmulOp>(producer);
      if (!chain.matmul) {
        chain.views.push_back(producer);
        continue;
      }
      chain.position = space.flatten(element->index, shapeOf(element->tensor));
      if (!chain.matmul.getAddend() && elementTypeOf(chain.matmul.getLhs()) == resultType())
        return chain;
      break;
    }
    return std::nullopt;
  }

  bool foldSum(linalg::GenericOp sum) {
    auto terms = matchSum(*sum.getBody());
    for (int first = 0; terms && first < 2; ++first) {
      auto operand = [&](int side) { return &sum->getOpOperand((*terms)[side].getArgNumber()); };
      std::optional<Chain> chain = findChain(sum, operand(first));
      if (Value bias = chain ? findBias(*chain, elementOf(sum, operand(1 - first))) : Value()) {
        replace(*chain, bias);
        return true;
      }
    }
    return false;
  }

  /// A tensor of the result's type whose element j is added to all of column j.
  Value findBias(const Chain &chain, Element element) {
    kernel::MatmulOp matmul = chain.matmul;
    int64_t n = matmul.getSizes().end()[-2];
    if (matmul.getBias() || !matmul.getResultStrides().equals({n, 1}))
      return {};
    Value found;
    while (true) {
      Value tensor = element.tensor;
      if (elementTypeOf(tensor) == resultType() && countOf(tensor) <= n &&
          space.flatten(element.index, shapeOf(tensor)) == space.mod(chain.position, n))
        found = tensor;
      if (OpOperand *narrow = getConvertedOperand<arith::ExtFOp>(tensor.getDefiningOp()))
        element.tensor = narrow->get();
      else if (std::optional<Element> source = stepBack(space, element))
        element = *source;
      else
        return found ? rewriter.resize(rewriter.reshape(found, countOf(found)), n) : Value();
    }
  }

  /// With a new bias, the product moves to its user, where that exists. A weight's gradient must
  /// not: it would keep its operands until the update.
  void replace(const Chain &chain, Value bias) {
    auto matmul = cast<kernel::MatmulOp>(rewriter.clone(*chain.matmul));
    if (bias == matmul.getBias())
      matmul->moveBefore(chain.matmul);
    if (bias)
      matmul.getBiasMutable().assign(bias);
    Value value = matmul;
    value.setType(matmul.getType().clone(resultType()));
    for (Operation *view : llvm::reverse(chain.views)) {
      ArrayRef<int64_t> shape = shapeOf(view->getResult(0));
      if (auto copy = dyn_cast<linalg::GenericOp>(view)) {
        value = rewriter.copy(value, copy.getMatchingIndexingMap(getCopiedOperand(copy)), shape,
                              resultType());
        continue;
      }
      Operation *moved = rewriter.clone(*view);
      moved->setOperand(0, value);
      value = moved->getResult(0);
      value.setType(RankedTensorType::get(shape, resultType()));
    }
    Operation *user = *(chain.views.empty() ? chain.matmul : chain.views.front())->user_begin();
    bool isThroughSum = user != last;
    replaceOp(last, value);
    if (isThroughSum)
      user->erase();
    for (Operation *view : chain.views)
      view->erase();
    chain.matmul->erase();
  }

  Type resultType() { return elementTypeOf(last.getResult(0)); }

  linalg::GenericOp last;
  TensorBuilder rewriter;
  IndexSpace space;
  Index point;
};

struct GpuFoldEpiloguesPass : impl::GpuFoldEpiloguesPassBase<GpuFoldEpiloguesPass> {
  void runOnOperation() override {
    if (keepsOrder(getOperation()))
      return;
    walkStep(getOperation(), [](Operation *op) {
      auto generic = dyn_cast<linalg::GenericOp>(op);
      if (generic && isElementwise(generic) && countOf(op->getResult(0)) > 0 &&
          (matchSum(*generic.getBody()) || getConvertedOperand<arith::TruncFOp>(op)))
        Folder(generic).fold();
    });
  }
};

} // namespace
} // namespace shoal::codegen
