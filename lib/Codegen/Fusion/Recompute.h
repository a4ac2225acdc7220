// Computes an activation again in the backward pass, where that costs no traffic.
#ifndef SHOAL_LIB_CODEGEN_FUSION_RECOMPUTE_H
#define SHOAL_LIB_CODEGEN_FUSION_RECOMPUTE_H

#include "Fusion/Roots.h"

namespace shoal::codegen {

/// For a cheap function of one tensor that the late kernels read anyway, such as a ReLU of a
/// BatchNorm. Returns whether it has changed the step, which then needs new roles.
bool recomputeLateUses(const Roles &roles);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_FUSION_RECOMPUTE_H
