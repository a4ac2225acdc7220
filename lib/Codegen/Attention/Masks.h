// Takes a mask of attention apart into bands along the diagonal, and tensors of truth values.
#ifndef SHOAL_LIB_CODEGEN_ATTENTION_MASKS_H
#define SHOAL_LIB_CODEGEN_ATTENTION_MASKS_H

#include "Attention/Axes.h"

namespace shoal::codegen {

/// A query sees a key if all of this holds.
struct Mask {
  struct Term {
    Element element;
    bool wanted = true;
  };

  Mask(Axes query, Axes key) : query(std::move(query)), key(std::move(key)) {}

  Axes query, key;
  /// Bounds on the query's position less the key's.
  std::optional<int64_t> least, most;
  std::vector<Term> terms;

  bool hasBand() const { return least || most; }
  bool isEmpty() const { return !hasBand() && terms.empty(); }
  void intersect(const Mask &other);
  /// Fails unless it has one condition.
  bool negate();
  bool mayHideWholeRows(const AxisSpace &space) const;

  Axes getAxes(AxisSpace &space) const;
  SmallVector<Element, 2> getInputs() const;
  /// For a body whose first elements are those of the inputs.
  Value evaluate(AxisBuilder &builder, ValueRange elements) const;
  /// 0 where it holds, and else -inf.
  Element toBias(AxisSpace &space, AxisBuilder &builder, Type type) const;
};

/// Where a truth value is `wanted`.
std::optional<Mask> findMask(AxisSpace &space, const Element &condition, bool wanted,
                             const Axes &query, const Axes &key);

/// For a float that is either 0 or one other number: where it is 0, and that number.
std::optional<std::pair<Mask, double>> findZeros(AxisSpace &space, const Element &bias,
                                                 const Axes &query, const Axes &key);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_ATTENTION_MASKS_H
