#include "Attention/Weights.h"

namespace shoal::codegen {
namespace {

using Monomial = std::map<int, int>;
using Polynomial = std::map<Monomial, double>;

/// The mask of step i is factor firstMask + i.
constexpr int exponential = 0, gradient = 1, firstMask = 2;

Polynomial constant(double value) { return value == 0 ? Polynomial() : Polynomial{{{}, value}}; }
Polynomial factor(int number) { return {{{{number, 1}}, 1}}; }

Polynomial operator+(Polynomial sum, const Polynomial &other) {
  for (const auto &[monomial, scale] : other) {
    sum[monomial] += scale;
    if (sum[monomial] == 0)
      sum.erase(monomial);
  }
  return sum;
}

Polynomial operator*(const Polynomial &first, const Polynomial &second) {
  Polynomial product;
  for (const auto &[left, leftScale] : first)
    for (const auto &[right, rightScale] : second) {
      Monomial both = left;
      for (auto [number, exponent] : right) {
        both[number] = number >= firstMask ? 1 : both[number] + exponent;
        if (both[number] == 0)
          both.erase(number);
      }
      product = product + Polynomial{{both, leftScale * rightScale}};
    }
  return product;
}

/// Of a constant times sums.
std::optional<Polynomial> reciprocal(const Polynomial &divisor) {
  if (divisor.size() != 1)
    return std::nullopt;
  Monomial inverse;
  for (auto [number, exponent] : divisor.begin()->first) {
    if (number >= 0)
      return std::nullopt;
    inverse[number] = -exponent;
  }
  return Polynomial{{inverse, 1 / divisor.begin()->second}};
}

/// A gradient may multiply by the rounded reciprocal of what the scores were divided by.
bool isClose(const Polynomial &first, const Polynomial &second, Type type) {
  double tolerance = type.isF64() ? 1e-15 : 2e-7;
  return llvm::equal(first, second, [&](const auto &left, const auto &right) {
    return left.first == right.first && std::abs(left.second / right.second - 1) <= tolerance;
  });
}

} // namespace

WeightAlgebra::Meaning WeightAlgebra::classify(const Element &element) {
  patience = 2000;
  std::optional<Polynomial> given = read(element);
  Polynomial weights =
      factor(exponential) * reciprocal(sumAlongKeys(factor(exponential))).value_or(Polynomial());
  if (!given || *given == weights)
    return given ? Meaning::Weights : Meaning::Other;
  Polynomial mean = sumAlongKeys(weights * factor(gradient));
  Polynomial wanted =
      weights * (factor(gradient) + mean * constant(-1)) * constant(attention.scale);
  for (auto [number, step] : llvm::enumerate(attention.steps))
    if (step.selects)
      wanted = wanted * factor(firstMask + static_cast<int>(number));
  return isClose(*given, wanted, attention.type) ? Meaning::ScoreGrad : Meaning::Other;
}

Polynomial WeightAlgebra::sumAlongKeys(const Polynomial &terms) {
  Polynomial sum;
  for (const auto &[monomial, scale] : terms) {
    Monomial ofRow(monomial.begin(), monomial.lower_bound(0));
    Monomial ofKey(monomial.lower_bound(0), monomial.end());
    int number = sums.try_emplace(ofKey, -1 - std::ssize(sums)).first->second;
    sum = sum + Polynomial{{ofRow, scale}} * factor(number);
  }
  return sum;
}

std::optional<Polynomial> WeightAlgebra::read(const Element &element) {
  if (std::optional<double> number = getNumber(element.tensor))
    return constant(*number);
  if (--patience < 0)
    return std::nullopt;
  if (element.tensor == powers.tensor)
    return space.isSame(element, powers) ? std::optional(factor(exponential)) : std::nullopt;
  if (std::optional<Element> inner = space.stepInto(element))
    return read(*inner);
  Operation *op = element.tensor.getDefiningOp();
  if (auto generic = dyn_cast_or_null<linalg::GenericOp>(op))
    return readReduction(generic, element);
  if (!op || !isa<linalg::GenericOp>(op->getParentOp()))
    return std::nullopt;
  auto select = dyn_cast<arith::SelectOp>(op);
  return select ? readSelect(select, element.index) : readScalar(op, element.index);
}

std::optional<Polynomial> WeightAlgebra::readScalar(Operation *op, const Index &index) {
  using namespace arith;
  if (!isa<ExtFOp, TruncFOp, NegFOp, AddFOp, SubFOp, MulFOp, DivFOp>(op) ||
      !attention.mayRoundTo(op->getResult(0).getType()))
    return std::nullopt;
  std::optional<Polynomial> first = read({op->getOperand(0), index});
  if (!first || isa<ExtFOp, TruncFOp>(op))
    return first;
  if (isa<NegFOp>(op))
    return *first * constant(-1);
  std::optional<Polynomial> second = read({op->getOperand(1), index});
  if (second && isa<DivFOp>(op))
    second = reciprocal(*second);
  if (!second || first->size() * second->size() > 16)
    return std::nullopt;
  if (isa<MulFOp, DivFOp>(op))
    return *first * *second;
  return *first + *second * constant(isa<SubFOp>(op) ? -1 : 1);
}

std::optional<Polynomial> WeightAlgebra::readSelect(arith::SelectOp op, const Index &index) {
  bool wanted = getNumber(op.getFalseValue()) == 0;
  if (!wanted && getNumber(op.getTrueValue()) != 0)
    return std::nullopt;
  std::optional<Polynomial> kept = read({op.getOperand(wanted ? 1 : 2), index});
  for (auto [number, step] : llvm::enumerate(attention.steps))
    if (kept && step.selects && step.wanted == wanted &&
        space.isSame(step.element, {op.getCondition(), index}))
      return *kept * factor(firstMask + static_cast<int>(number));
  return std::nullopt;
}

std::optional<Polynomial> WeightAlgebra::readReduction(linalg::GenericOp op,
                                                       const Element &element) {
  auto follows = [&](Value input) { return following.contains(input); };
  if (llvm::none_of(op.getInputs(), follows) && isProduct(op)) {
    if (weightGrad && !space.isSame(*weightGrad, element))
      return std::nullopt;
    weightGrad = element;
    return factor(gradient);
  }
  std::optional term = findTerm(space, element, arith::AtomicRMWKind::addf, attention.key);
  std::optional<Polynomial> terms = term ? read(*term) : std::nullopt;
  return terms ? std::optional(sumAlongKeys(*terms)) : std::nullopt;
}

} // namespace shoal::codegen
