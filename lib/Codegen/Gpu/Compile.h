#ifndef SHOAL_LIB_CODEGEN_GPU_COMPILE_H
#define SHOAL_LIB_CODEGEN_GPU_COMPILE_H

#include "Fusion/KernelPlan.h"
#include "shoal/runtime/Program.h"

namespace shoal::codegen {

/// The architectures that PTX is made for. The driver compiles it for any later one too.
constexpr std::array<StringRef, 2> gpuTargets = {"sm_80", "sm_90"};

/// Gives `program`, whose kernels are `plans` and whose target is set, its grids and its PTX.
LogicalResult compileForGpu(ArrayRef<KernelPlan> plans, runtime::Program &program);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_GPU_COMPILE_H
