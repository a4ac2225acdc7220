// CodeFormat, as ops in core form.
#ifndef SHOAL_LIB_TRANSFORMS_QUANTIZATION_CODEC_H
#define SHOAL_LIB_TRANSFORMS_QUANTIZATION_CODEC_H

#include "shoal/Dialect/Prim/TensorBuilder.h"
#include "shoal/runtime/CodeFormat.h"

namespace shoal {

/// A matrix whose rows are the groups.
struct Encoded {
  /// Of i8. With 4 bits a byte holds element j of a group's first half above that of its second,
  /// so that both sides use whole vectors.
  mlir::Value codes;
  /// The largest magnitude of each group, in f32.
  mlir::Value peaks;
  unsigned bits = 8;
};

/// `groups` is an f32 matrix with an even number of columns.
Encoded encode(TensorBuilder &builder, mlir::Value groups, unsigned bits);

/// A group that held an infinity or a NaN comes back as NaN.
mlir::Value decode(TensorBuilder &builder, const Encoded &encoded);

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_QUANTIZATION_CODEC_H
