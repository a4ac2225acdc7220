#ifndef SHOAL_DIALECT_PRIM_PRIMOPS_H
#define SHOAL_DIALECT_PRIM_PRIMOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "shoal/Dialect/Prim/PrimDialect.h.inc"

#define GET_OP_CLASSES
#include "shoal/Dialect/Prim/PrimOps.h.inc"

#endif // SHOAL_DIALECT_PRIM_PRIMOPS_H
