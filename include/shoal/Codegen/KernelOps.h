#ifndef SHOAL_CODEGEN_KERNELOPS_H
#define SHOAL_CODEGEN_KERNELOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "shoal/Codegen/KernelDialect.h.inc"

#define GET_OP_CLASSES
#include "shoal/Codegen/KernelOps.h.inc"

#endif // SHOAL_CODEGEN_KERNELOPS_H
