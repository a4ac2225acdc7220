// Chooses which tensors of a block to drop and make again, by playing it under a limit.
#ifndef SHOAL_LIB_CODEGEN_BUDGET_EVICTION_H
#define SHOAL_LIB_CODEGEN_BUDGET_EVICTION_H

#include "Budget/Timeline.h"

namespace shoal::codegen {

struct EvictionRule {
  /// Whether a gathered weight waits for the backward pass while there is room, and whether
  /// anything else may be made twice.
  bool keepsGathers = false, mayRepeat = false;
  /// What counts of a recipe that has to run again anyway, but only later.
  double laterShare = 1;
  /// A tensor that is needed again within this many ops frees its memory for too short a time.
  double patience = 1;
};

struct Repeats {
  struct Repeat {
    int recipe = 0;
    /// The outputs that were missing.
    SmallVector<int> made;
  };

  /// All by time: what runs again before an op; the transfers that it can leave out, since their
  /// tensors were kept; and the plans of its blocks.
  std::vector<SmallVector<Repeat, 0>> before;
  std::vector<SmallVector<unsigned, 0>> spared;
  std::vector<std::vector<Repeats>> blocks;
  int64_t peakBytes = 0;
  /// Added to the block's time, which spared transfers shorten.
  double seconds = 0;
};

/// The peak exceeds the limit where nothing more can be dropped.
Repeats planRepeats(const Timeline &timeline, int64_t limitBytes, const EvictionRule &rule);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_BUDGET_EVICTION_H
