#include "shoal/Import/Import.h"

#include "Normalize/Steps.h"
#include "StableHlo/Syntax.h"
#include "Support/DeadCode.h"
#include "Support/Entry.h"
#include "shoal/Dialect/Prim/PrimOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace shoal {
#define GEN_PASS_DEF_NORMALIZEPASS
#include "shoal/Import/Passes.h.inc"
} // namespace shoal

namespace shoal::importer {
namespace {

/// Refuses the types that the core form lacks. Tensors of `index` may pass at first, since they
/// often serve only as shapes.
LogicalResult checkTypes(func::FuncOp function, bool allowsIndexTensors) {
  Refusals refusals;
  auto check = [&](Value value) {
    if (isa<BaseMemRefType, VectorType>(value.getType()))
      refusals.add("memrefs and vectors", value.getLoc());
    auto tensor = dyn_cast<TensorType>(value.getType());
    if (tensor &&
        !(allowsIndexTensors && tensor.getElementType().isIndex() && tensor.hasStaticShape()))
      refusals.checkTensor(tensor, value.getLoc());
  };
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isSourceOp(op))
      refusals.add("StableHLO here; run shoal-import-stablehlo first", op->getLoc());
    llvm::for_each(op->getResults(), check);
    for (Region &region : op->getRegions())
      llvm::for_each(region.getArguments(), check);
  });
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(), function.getResultTypes()))
    if (!isa<TensorType, IntegerType, IndexType, FloatType, BaseMemRefType, VectorType>(type))
      refusals.add(llvm::formatv("arguments and results of type {0}", type), function.getLoc());
  return refusals.report();
}

bool makesTensorInBody(Operation *op) {
  return isa<linalg::GenericOp>(op->getParentOp()) &&
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

LogicalResult normalizeOps(func::FuncOp function) {
  Refusals refusals;
  boxSignature(function);
  unboxBodies(function);
  rewriteInOrder(function.front(), [&](TensorBuilder &b, Operation *op) -> Replacement {
    if (makesTensorInBody(op)) {
      refusals.add("tensors that are made in the body of a linalg op", op->getLoc());
      return std::nullopt;
    }
    for (auto rule : {normalizeLinalgOp, normalizeTensorOp, normalizeControlOp})
      if (Replacement replacement = rule(b, op, refusals))
        return replacement;
    return std::nullopt;
  });
  return refusals.report();
}

/// Dead carries go first, since they could keep a loop from being unrolled.
void normalizeLoops(func::FuncOp function) {
  forwardInvariantCarries(function);
  rewriteInOrder(function.front(), raiseCountedWhile);
  rewriteInOrder(function.front(), replaceCounters);
  eraseDeadCode(function);
  rewriteInOrder(function.front(), unrollTinyLoop);
  eraseDeadCode(function);
}

struct Normalize : impl::NormalizePassBase<Normalize> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registry.insert<affine::AffineDialect>();
  }

  void runOnOperation() override {
    if (isPartitioned(getOperation()))
      return;
    FailureOr<func::FuncOp> entry = isolateEntry(getOperation(), function);
    if (failed(entry) || failed(checkTypes(*entry, /*allowsIndexTensors=*/true)) ||
        failed(normalizeOps(*entry)))
      return signalPassFailure();
    normalizeLoops(*entry);
    if (failed(checkTypes(*entry, /*allowsIndexTensors=*/false)))
      signalPassFailure();
  }
};

} // namespace
} // namespace shoal::importer
