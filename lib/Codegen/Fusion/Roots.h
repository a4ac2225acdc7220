// The first half of fusion: which values are computed once, and which wherever they are needed.
#ifndef SHOAL_LIB_CODEGEN_FUSION_ROOTS_H
#define SHOAL_LIB_CODEGEN_FUSION_ROOTS_H

#include "Fusion/Access.h"

namespace shoal::codegen {

enum class Role : uint8_t {
  /// Stays in the step: a library call, collective, control flow, constant or view.
  Anchor,
  /// Computed by one kernel.
  Root,
  /// Computed by each kernel that needs it.
  Inlined,
};

/// The role and place of each op of a step.
struct Roles {
  struct Entry {
    Role role = Role::Anchor;
    int64_t position = 0;
    /// Numbers the stretches between barriers and the edges of blocks, and those that library calls
    /// cut these into.
    int64_t section = 0, phase = 0;
  };

  bool isInlined(Operation *op) const { return entries.lookup(op).role == Role::Inlined; }

  /// Every op, each before those that it holds.
  SmallVector<Operation *> ops;
  DenseMap<Operation *, Entry> entries;
};

/// Also gives each use that needs memory its own copy of the views and fills that it reads, so that
/// they neither tie a kernel down nor live long.
Roles chooseRoots(func::FuncOp step, bool isForGpu);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_FUSION_ROOTS_H
