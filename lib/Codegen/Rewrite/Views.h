// Follows an element through the ops that only rearrange tensors.
#ifndef SHOAL_LIB_CODEGEN_REWRITE_VIEWS_H
#define SHOAL_LIB_CODEGEN_REWRITE_VIEWS_H

#include "IndexExpr.h"

namespace shoal::codegen {

/// An element of a tensor, as a function of some variables.
struct Element {
  Value tensor;
  Index index;
};

/// Where the element comes from, if its tensor only rearranges another.
std::optional<Element> stepBack(IndexSpace &space, const Element &element);

/// Where the element goes, if the only use of its tensor reshapes or transposes it.
std::optional<Element> stepForward(IndexSpace &space, const Element &element);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_REWRITE_VIEWS_H
