// From the ops that libraries run to their calls.
#ifndef SHOAL_LIB_CODEGEN_SCHEDULE_LIBRARYCALLS_H
#define SHOAL_LIB_CODEGEN_SCHEDULE_LIBRARYCALLS_H

#include "Support.h"
#include "shoal/runtime/Program.h"

namespace shoal::codegen {

runtime::ElementType toElementType(Type type, bool isUnsigned = false);

/// The call, without its workspace.
runtime::LibraryCall buildLibraryCall(Operation *op, function_ref<runtime::Address(Value)> locate);

/// What the op's library may use on a GPU. It then takes its best algorithm that fits.
int64_t getGpuWorkspaceBytes(Operation *op);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_SCHEDULE_LIBRARYCALLS_H
