#include "shoal/Import/Import.h"

#include "StableHlo/Syntax.h"
#include "shoal/Dialect/Prim/PrimOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace shoal::generated {
#define GEN_PASS_REGISTRATION
#include "shoal/Import/Passes.h.inc"
} // namespace shoal::generated

void shoal::registerImportPasses() { generated::registerImportPasses(); }

void shoal::registerImportDialects(DialectRegistry &registry) {
  registry
      .insert<affine::AffineDialect, arith::ArithDialect, func::FuncDialect, linalg::LinalgDialect,
              math::MathDialect, scf::SCFDialect, tensor::TensorDialect, prim::PrimDialect>();
  importer::registerSourceDialects(registry);
}

void shoal::buildImportPipeline(OpPassManager &passes, StringRef function) {
  passes.addPass(createImportStableHloPass({function.str()}));
  passes.addPass(createNormalizePass());
  passes.addPass(createSimplifyPass());
}
