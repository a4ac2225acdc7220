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
  if (getBias() && (getBias().getType().getNumElements() != n ||
                    getBias().getType().getElementType() != getType().getElementType()))
    return emitOpError("needs a bias with n elements of its result's type");
  return success(
      succeeded(verifyMatrix(*this, "lhs", getLhs(), getLhsOffset(), getLhsStrides(), m, k)) &&
      succeeded(verifyMatrix(*this, "rhs", getRhs(), getRhsOffset(), getRhsStrides(), k, n)) &&
      succeeded(verifyMatrix(*this, "result", getResult(), 0, getResultStrides(), m, n)));
}

LogicalResult ConvolutionPassOp::verify() {
  if (getSought() > 2)
    return emitOpError("must seek the image (0), the filter (1) or the features (2)");
  size_t spatial = getStrides().size();
  auto fits = [&](Value tensor) {
    return cast<ShapedType>(tensor.getType()).getShape().size() == spatial + 2;
  };
  if (spatial < 2 || spatial > 3 || !llvm::all_of(getOperands(), fits) || !fits(getResult()) ||
      !llvm::all_equal({spatial, getLow().size(), getHigh().size(), getDilations().size()}))
    return emitOpError("needs two or three spatial dimensions, in its tensors and its lists");
  return success();
}

LogicalResult AttentionOp::verify() {
  auto isInATensor = [&](DenseI64ArrayAttr place) {
    return place.empty() ||
           (place.size() > 2 && place[0] >= 0 && place[0] < getNumOperands() + getNumResults());
  };
  if (getSizes().size() != 7 || (getPlaces().size() != 7 && getPlaces().size() != 11) ||
      !llvm::all_of(getPlaces().getAsRange<DenseI64ArrayAttr>(), isInATensor))
    return emitOpError("needs 7 sizes, and 7 or 11 places in its tensors");
  return success();
}
