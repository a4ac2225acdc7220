#include "shoal/Dialect/Prim/PrimOps.h"

#include "shoal/Dialect/Prim/PrimDialect.cpp.inc"

#define GET_OP_CLASSES
#include "shoal/Dialect/Prim/PrimOps.cpp.inc"

void shoal::prim::PrimDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "shoal/Dialect/Prim/PrimOps.cpp.inc"
      >();
}
