// The arithmetic of collectives on host memory.
#ifndef SHOAL_RUNTIME_COLLECTIVES_COMBINE_H
#define SHOAL_RUNTIME_COLLECTIVES_COMBINE_H

#include "shoal/runtime/Program.h"

#include <cstddef>
#include <span>

namespace shoal::runtime {

/// Equally spaced rows of elements.
struct Rows {
  std::byte *data = nullptr;
  int64_t strideBytes = 0;
};

struct Combination {
  Reduction reduction = Reduction::Sum;
  /// The two are equal, or one is F32 and the other a 16-bit float.
  ElementType sourceType = ElementType::F32, targetType = ElementType::F32;
  int64_t rows = 1, columns = 0;
  /// Divides the result; this, and not `reduction`, makes an average.
  int64_t divisor = 1;
};

/// Combines the sources in order, and stores the result in every target, in one pass over memory.
/// No sources make zeros. A target may be one of the sources.
void combine(const Combination &how, std::span<const Rows> sources, std::span<const Rows> targets);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_COLLECTIVES_COMBINE_H
