// Questions about values that every stage of lowering asks. A scalar counts as a tensor with no
// dimensions.
#ifndef SHOAL_LIB_CODEGEN_SUPPORT_H
#define SHOAL_LIB_CODEGEN_SUPPORT_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

namespace shoal::codegen {

using namespace mlir;

using Shape = SmallVector<int64_t, 6>;

ArrayRef<int64_t> shapeOf(Value value);
int64_t product(ArrayRef<int64_t> sizes);
inline int64_t countOf(Value value) { return product(shapeOf(value)); }
inline Type elementTypeOf(Value value) { return getElementTypeOrSelf(value.getType()); }
int64_t elementBytes(Type elementType);
inline int64_t bytesOf(Value value) { return countOf(value) * elementBytes(elementTypeOf(value)); }
Shape rowMajorStrides(ArrayRef<int64_t> shape);

/// The value of a scalar constant, or of every element of a splat; otherwise null.
TypedAttr getSplatValue(Value value);

/// Whether each point of the generic's loops has its own element of the results.
bool isElementwise(linalg::GenericOp op);

/// The operand that an elementwise generic only copies, transposes or broadcasts; otherwise null.
OpOperand *getCopiedOperand(linalg::GenericOp op);

/// The function that is the step, as opposed to a kernel; null if there is none.
func::FuncOp findStep(ModuleOp module);

/// Visits the ops of a block and of the control flow in it, each before those that it holds, but
/// not the bodies of generics and their kin. `visit` may erase an op that is not control flow.
void walkStep(Block &block, function_ref<void(Operation *)> visit);
void walkStep(ModuleOp module, function_ref<void(Operation *)> visit);

/// Whether the module is reproducible. The order of each sum, and the operands of each library
/// call, must then follow from that op's shapes alone, whatever lies around it.
bool keepsOrder(Operation *op);

bool isControlFlow(Operation *op);
/// Whether the op becomes a LibraryCall.
bool isLibraryCall(Operation *op);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_SUPPORT_H
