// What a kernel computes at one point, for any target. How the points are visited is not decided
// here.
#ifndef SHOAL_LIB_CODEGEN_EMIT_ELEMENTS_H
#define SHOAL_LIB_CODEGEN_EMIT_ELEMENTS_H

#include "Emit/Addressing.h"
#include "shoal/Dialect/Prim/PrimOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace shoal::codegen {

using Registers = SmallVector<Register, 2>;

/// Emits each element once, so like Addressing it belongs to one loop body or branch.
class Elements : public Addressing {
public:
  using Addressing::Addressing;

  /// Loads an element if the frame has storage for the value, and computes it otherwise. Where
  /// `condition` is given and false, the index may be outside, and the lane gets anything.
  Register get(Value value, ArrayRef<IndexExpr> index, Register condition = nullptr);
  /// The element at a row-major position.
  Register getAt(Value value, const IndexExpr &position);

  /// Runs a scalar region. An argument that it does not read may be null.
  Registers call(Region &region, ArrayRef<Register> arguments, ArrayRef<IndexExpr> loops = {});
  /// What a generic yields at one point of its loops.
  Registers callGeneric(linalg::GenericOp op, ArrayRef<IndexExpr> loops,
                        ArrayRef<Register> accumulators, Register condition = nullptr);

  /// Where an element of a slice lies in the whole tensor.
  Index locateInWhole(OffsetSizeAndStrideOpInterface slice, ArrayRef<int64_t> wholeShape,
                      ArrayRef<IndexExpr> index);

  struct ScatterTarget {
    /// Row-major in the inputs, and always within them.
    IndexExpr position;
    /// Whether the update applies; null if it always does.
    Register isInside = nullptr;
  };
  ScatterTarget locateUpdate(prim::ScatterOp op, ArrayRef<IndexExpr> index);

private:
  Register compute(OpResult value, ArrayRef<IndexExpr> index, Register condition);
  Register computeGather(prim::GatherOp op, ArrayRef<IndexExpr> index, Register condition);
  Register computePad(prim::PadOp op, ArrayRef<IndexExpr> index, Register condition);
  Register computeConcat(tensor::ConcatOp op, ArrayRef<IndexExpr> index, Register condition);
  Registers computeScalars(Operation *op, function_ref<Register(Value)> getOperand,
                           ArrayRef<IndexExpr> loops);
  Register getZero(Value value);
};

/// Emits the work for the points at `position`, one for each lane.
using PointBody = function_ref<void(Elements &, const IndexExpr &position)>;

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_EMIT_ELEMENTS_H
