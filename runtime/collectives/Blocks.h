// Which side of a collective is a whole of several pieces.
#ifndef SHOAL_RUNTIME_COLLECTIVES_BLOCKS_H
#define SHOAL_RUNTIME_COLLECTIVES_BLOCKS_H

#include "shoal/runtime/Program.h"

namespace shoal::runtime {

inline int64_t sourceBlocks(CollectiveKind kind, int64_t members) {
  using enum CollectiveKind;
  return kind == ReduceScatter || kind == Scatter || kind == AllToAll ? members : 1;
}

inline int64_t targetBlocks(CollectiveKind kind, int64_t members) {
  using enum CollectiveKind;
  return kind == AllGather || kind == Gather || kind == AllToAll ? members : 1;
}

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_COLLECTIVES_BLOCKS_H
