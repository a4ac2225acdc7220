// The algebra that tells whether a value is a softmax or its gradient, however it is spelled.
#ifndef SHOAL_LIB_CODEGEN_ATTENTION_WEIGHTS_H
#define SHOAL_LIB_CODEGEN_ATTENTION_WEIGHTS_H

#include "Attention/WrittenOut.h"

namespace shoal::codegen {

/// Reads each value as a polynomial in the exponentials, the weights' gradient, the masks, and sums
/// of these along the keys.
class WeightAlgebra {
public:
  /// `following` holds the values of the scores' size that come from `powers`.
  WeightAlgebra(AxisSpace &space, const WrittenOut &attention, Element powers,
                const DenseSet<Value> &following)
      : space(space), attention(attention), powers(std::move(powers)), following(following) {}

  enum class Meaning : uint8_t { Other, Weights, ScoreGrad };
  Meaning classify(const Element &element);

  /// The product that a ScoreGrad takes for the weights' gradient.
  std::optional<Element> weightGrad;

private:
  /// From each factor to its exponent.
  using Monomial = std::map<int, int>;
  using Polynomial = std::map<Monomial, double>;

  std::optional<Polynomial> read(const Element &element);
  std::optional<Polynomial> readScalar(Operation *op, const Index &index);
  std::optional<Polynomial> readSelect(arith::SelectOp op, const Index &index);
  std::optional<Polynomial> readReduction(linalg::GenericOp op, const Element &element);
  Polynomial sumAlongKeys(const Polynomial &terms);

  AxisSpace &space;
  const WrittenOut &attention;
  Element powers;
  const DenseSet<Value> &following;
  /// Each sum along the keys is a factor with a negative number.
  std::map<Monomial, int> sums;
  int patience = 0;
};

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_ATTENTION_WEIGHTS_H
