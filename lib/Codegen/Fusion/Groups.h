// The second half of fusion: which roots share a kernel.
#ifndef SHOAL_LIB_CODEGEN_FUSION_GROUPS_H
#define SHOAL_LIB_CODEGEN_FUSION_GROUPS_H

#include "Fusion/Roots.h"

namespace shoal::codegen {

struct Group {
  /// In the step's order.
  SmallVector<Operation *> roots;
  /// The roots' results that something outside the group reads.
  SmallVector<Value> results;
  /// The root in whose place the kernel runs.
  Operation *place = nullptr;
};

/// Returns the groups in the order in which they run.
std::vector<Group> groupRoots(const Roles &roles, bool isForGpu);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_FUSION_GROUPS_H
