// How each element type is held. In a register, a bf16 or f16 is the f32 of the same value, so no
// processor needs instructions or a support library for it. In memory, an i1 is a byte.
#ifndef SHOAL_LIB_CODEGEN_EMIT_FORMATS_H
#define SHOAL_LIB_CODEGEN_EMIT_FORMATS_H

#include "Emit/Builder.h"

namespace shoal::codegen {

llvm::Type *getRegisterType(Builder &builder, Type type);
llvm::Type *getMemoryType(Builder &builder, Type type);

Register fromMemory(Builder &builder, Register stored, Type type);
Register toMemory(Builder &builder, Register value, Type type);

/// Rounds an f32 or f64 to the nearest value of a floating-point type, ties to even.
Register roundTo(Builder &builder, Register real, Type type);

Register emitConstant(Builder &builder, TypedAttr value);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_EMIT_FORMATS_H
