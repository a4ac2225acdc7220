// Attention that a step spells out in products and a softmax, with its gradients.
#ifndef SHOAL_LIB_CODEGEN_ATTENTION_WRITTENOUT_H
#define SHOAL_LIB_CODEGEN_ATTENTION_WRITTENOUT_H

#include "Attention/Axes.h"

namespace shoal::codegen {

struct WrittenOut {
  /// What happens to the scores before the softmax, besides scaling.
  struct Step {
    /// If so, the element is a condition, and a score becomes `fill` unless that is `wanted`.
    /// Otherwise it is added.
    bool selects = false;
    Element element;
    bool wanted = true;
    double fill = 0;
    /// All later scaling.
    double factor = 1;
  };
  /// A product that the op's result takes the place of.
  struct Exit {
    Operation *product = nullptr;
    Element result;
  };

  bool mayRoundTo(Type other) const {
    return other == type || elementBytes(other) > elementBytes(type);
  }

  /// `sharers` are the heads that share keys and values.
  Axes batch, heads, sharers, query, key, keyFeature, valueFeature;
  Type type;
  bool isRelaxed = false;
  double scale = 1;
  /// In the order in which they apply.
  std::vector<Step> steps;
  Element queries, keys, values, outputGrad;
  Exit output, queryGrad, keyGrad, valueGrad;
  /// Where each op can stand. There is no second if no gradient is taken.
  Operation *forwardPlace = nullptr, *backwardPlace = nullptr;
};

/// The attention whose softmax has these exponentials, if nothing else needs its weights.
std::optional<WrittenOut> findAttention(AxisSpace &space, Value powers, int64_t leastKeys);

/// Whether it sums the product of its two inputs, each perhaps widened, from zero.
bool isProduct(linalg::GenericOp op);

/// What a reduction over nothing but `axis` combines to give `element`.
std::optional<Element> findTerm(AxisSpace &space, const Element &element, arith::AtomicRMWKind kind,
                                const Axes &axis);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_ATTENTION_WRITTENOUT_H
