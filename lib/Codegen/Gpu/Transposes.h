#ifndef SHOAL_LIB_CODEGEN_GPU_TRANSPOSES_H
#define SHOAL_LIB_CODEGEN_GPU_TRANSPOSES_H

#include "Emit/Elements.h"

namespace shoal::codegen::gpu {

/// A tensor whose neighbouring elements are read by points that lie `rowLength` apart.
struct TransposedRead {
  int64_t rowLength = 0;
  int64_t elementBytes = 0;
};

/// Tries out `body` on `count` points, and returns the first such read of a large argument.
std::optional<TransposedRead> findTransposedRead(Frame &frame, func::FuncOp function, int64_t count,
                                                 PointBody body);

} // namespace shoal::codegen::gpu

#endif // SHOAL_LIB_CODEGEN_GPU_TRANSPOSES_H
