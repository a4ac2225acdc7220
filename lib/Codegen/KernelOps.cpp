#include "shoal/Codegen/KernelOps.h"

using namespace mlir;
using namespace shoal::kernel;

#include "shoal/Codegen/KernelDialect.cpp.inc"

#define GET_OP_CLASSES
#include "shoal/Codegen/KernelOps.cpp.inc"

void KernelDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "shoal/Codegen/KernelOps.cpp.inc"
      >();
}

LogicalResult ReduceOp::verify() {
  if (getInput().getType().getRank() != 3 || !getType().getShape().equals({getOuter(), getInner()}))
    return emitOpError("must take outer x length x inner to outer x inner");
  return success();
}

static LogicalResult verifyMatrix(MatmulOp op, StringRef name, Value tensor, int64_t offset,
                                  ArrayRef<int64_t> strides, int64_t rows, int64_t columns) {
  SmallVector<int64_t> sizes(op.getSizes().drop_back(3));
  sizes.append({rows, columns});
  if (strides.size() != sizes.size())
    return op.emitOpError() << "needs " << sizes.size() << " strides for its " << name;
  int64_t last = offset;
  for (auto [size, stride] : llvm::zip(sizes, strides))
    last += (size - 1) * stride;
  if (offset < 0 || *llvm::min_element(strides) < 0 ||
      last >= cast<ShapedType>(tensor.getType()).getNumElements())
    return op.emitOpError() << "reaches outside its " << name;
  return success();
}

LogicalResult MatmulOp::verify() {
  if (getSizes().size() < 3)
    return emitOpError("needs the sizes m, n and k");
  if (getAddend() && getAddend().getType() != getType())
    return emitOpError("needs an addend of its result's type");
  ArrayRef<int64_t> sizes = getSizes().take_back(3);
  int64_t m = sizes[0], n = sizes[1], k = sizes[2];
  return success(
      succeeded(verifyMatrix(*this, "lhs", getLhs(), getLhsOffset(), getLhsStrides(), m, k)) &&
      succeeded(verifyMatrix(*this, "rhs", getRhs(), getRhsOffset(), getRhsStrides(), k, n)) &&
      succeeded(verifyMatrix(*this, "result", getResult(), 0, getResultStrides(), m, n)));
}
