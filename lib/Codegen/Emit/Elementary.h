// Elementary functions. A scalar and a lane of a vector get the same bits.
#ifndef SHOAL_LIB_CODEGEN_EMIT_ELEMENTARY_H
#define SHOAL_LIB_CODEGEN_EMIT_ELEMENTARY_H

#include "Emit/Builder.h"

namespace shoal::codegen {

/// The function that C calls `name` for a double, on f32 or f64 operands with equally many lanes.
/// The common ones are inline in f32; the rest call the C library for each lane.
Register emitElementary(Builder &builder, StringRef name, ArrayRef<Register> operands);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_EMIT_ELEMENTARY_H
