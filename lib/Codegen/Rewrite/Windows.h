// Sliding windows as generics over a padded input. Each function replaces and erases its op.
#ifndef SHOAL_LIB_CODEGEN_REWRITE_WINDOWS_H
#define SHOAL_LIB_CODEGEN_REWRITE_WINDOWS_H

#include "shoal/Dialect/Prim/PrimOps.h"

namespace shoal::codegen {

void decomposeReduceWindow(prim::ReduceWindowOp op);
/// If it `gathers`, each element looks through its windows: more work, but all of it parallel.
void decomposeSelectAndScatter(prim::SelectAndScatterOp op, bool gathers);
/// Leaves a floating-point convolution for the library, unless an operand has no elements.
void decomposeConvolution(prim::ConvolutionOp op);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_REWRITE_WINDOWS_H
