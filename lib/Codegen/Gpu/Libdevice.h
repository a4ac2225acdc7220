#ifndef SHOAL_LIB_CODEGEN_GPU_LIBDEVICE_H
#define SHOAL_LIB_CODEGEN_GPU_LIBDEVICE_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace shoal::codegen::gpu {

/// What the names of the functions in CUDA's math library start with.
constexpr llvm::StringLiteral libdevicePrefix = "__nv_";

/// Links in the functions of CUDA's math library that the module calls, if it calls any.
llvm::Error linkLibdevice(llvm::Module &module);

} // namespace shoal::codegen::gpu

#endif // SHOAL_LIB_CODEGEN_GPU_LIBDEVICE_H
