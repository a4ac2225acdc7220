#include "shoal/Dialect/Prim/Constraints.h"
#include "shoal/Dialect/Prim/PrimOps.h"

#include "shoal/Dialect/Prim/PrimDialect.cpp.inc"

static llvm::LogicalResult verifyConstraints(mlir::Operation *op) {
  if (shoal::prim::Violation violation = shoal::prim::findViolation(op))
    return op->emitOpError(*violation);
  return llvm::success();
}

#define GET_OP_CLASSES
#include "shoal/Dialect/Prim/PrimOps.cpp.inc"

void shoal::prim::PrimDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "shoal/Dialect/Prim/PrimOps.cpp.inc"
      >();
}
