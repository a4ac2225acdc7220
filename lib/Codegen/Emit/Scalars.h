// The ops of the arith and math dialects. None traps or has an undefined result, whatever its
// operands hold.
#ifndef SHOAL_LIB_CODEGEN_EMIT_SCALARS_H
#define SHOAL_LIB_CODEGEN_EMIT_SCALARS_H

#include "Emit/Builder.h"

namespace shoal::codegen {

/// Returns no registers for an op that it does not know.
SmallVector<Register, 2> emitScalarOp(Builder &builder, Operation *op,
                                      MutableArrayRef<Register> operands);

/// One step of a kernel.reduce, which does not round to a 16-bit type.
Register emitCombine(Builder &builder, arith::AtomicRMWKind kind, Register lhs, Register rhs);

/// The value that a kernel.reduce starts from.
Register emitIdentity(arith::AtomicRMWKind kind, llvm::Type *type);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_EMIT_SCALARS_H
