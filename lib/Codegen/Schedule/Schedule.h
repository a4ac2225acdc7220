#ifndef SHOAL_LIB_CODEGEN_SCHEDULE_SCHEDULE_H
#define SHOAL_LIB_CODEGEN_SCHEDULE_SCHEDULE_H

#include "Schedule/BufferPlan.h"
#include "shoal/Codegen/Codegen.h"
#include "shoal/Dialect/Spmd/SpmdOps.h"

namespace shoal::codegen {

/// Just enough of a signature to schedule a step: which results its `shoal.state` marks name.
runtime::Signature getBareSignature(func::FuncOp step);

/// Without a ticket.
runtime::Collective describeCollective(spmd::CollectiveOpInterface op, const BufferPlan &plan);

/// Plans the arena of a fused step and lists its instructions. The program lacks only code, and
/// the kernels' work items and scratch memory.
FailureOr<runtime::Program> schedule(func::FuncOp step, const Kernels &kernels,
                                     runtime::Signature signature, bool isForGpu = false,
                                     std::vector<ArenaBuffer> *buffers = nullptr);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_SCHEDULE_SCHEDULE_H
