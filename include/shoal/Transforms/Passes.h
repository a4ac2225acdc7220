#ifndef SHOAL_TRANSFORMS_PASSES_H
#define SHOAL_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace shoal {

#define GEN_PASS_DECL
#include "shoal/Transforms/Passes.h.inc"

void registerTransformPasses();

} // namespace shoal

#endif // SHOAL_TRANSFORMS_PASSES_H
