// The stages of lowering that rewrite IR.
#ifndef SHOAL_CODEGEN_PASSES_H
#define SHOAL_CODEGEN_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace shoal {

namespace codegen {
#define GEN_PASS_DECL
#include "shoal/Codegen/Passes.h.inc"
} // namespace codegen

/// The first of the lowering passes, which leave the IR in core form.
void buildAttentionPipeline(mlir::OpPassManager &passes);

/// Adds the passes that take per-rank IR in core form to fused kernels.
void buildLoweringPipeline(mlir::OpPassManager &passes, bool isForGpu = false);

/// Registers each pass, and the pipeline as `shoal-lower` and `shoal-lower-for-gpu`.
void registerCodegenPasses();

} // namespace shoal

#endif // SHOAL_CODEGEN_PASSES_H
