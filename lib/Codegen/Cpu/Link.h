#ifndef SHOAL_LIB_CODEGEN_CPU_LINK_H
#define SHOAL_LIB_CODEGEN_CPU_LINK_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"

namespace shoal::codegen {

using ObjectCode = llvm::SmallString<0>;

/// Runs the system's linker, and returns the shared object that it makes.
llvm::Expected<std::vector<uint8_t>> linkSharedObject(llvm::ArrayRef<ObjectCode> objects);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_CPU_LINK_H
