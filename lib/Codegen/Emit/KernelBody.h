#ifndef SHOAL_LIB_CODEGEN_EMIT_KERNELBODY_H
#define SHOAL_LIB_CODEGEN_EMIT_KERNELBODY_H

#include "Emit/Control.h"
#include "Emit/Elements.h"
#include "Fusion/KernelPlan.h"
#include "shoal/Codegen/KernelOps.h"

namespace shoal::codegen {

/// What each kind of kernel does at one point or line, for any target. A target's emitter decides
/// who visits the points.
class KernelBody {
protected:
  /// A sum in f64 stays accurate at any length. A GPU is slow at that, and shares each long sum
  /// among many threads.
  KernelBody(Frame &frame, const KernelPlan &plan, bool sumsInF64)
      : frame(frame), b(frame.builder), control(frame), plan(plan), sumsInF64(sumsInF64) {}

  /// Buffers are numbered as a launch lists them.
  Storage &bindBuffer(unsigned number, Register pointer);

  void store(Elements &elements, Value root, const IndexExpr &position, Register value);
  void storeElementalRoots(const Stage &stage, Elements &elements, const IndexExpr &position);
  /// Lets later stages load what this one has stored.
  void publish(const Stage &stage);

  llvm::AllocaInst *startAccumulator(kernel::ReduceOp op, unsigned accumulatorLanes);
  void accumulate(kernel::ReduceOp op, llvm::AllocaInst *accumulator, Register element);
  Register finish(kernel::ReduceOp op, Register total);

  /// `position` is in the last result.
  void foldAt(linalg::GenericOp op, Elements &elements, const IndexExpr &position);
  /// `position` is in the slice.
  void insertAt(tensor::InsertSliceOp op, Elements &elements, const IndexExpr &position);
  void applyUpdate(prim::ScatterOp op, Elements &elements, ArrayRef<IndexExpr> index);
  void scanLine(prim::ScanOp op, Elements &elements, const IndexExpr &line);

  /// The index of element `step` along `dim`, in the line that has this number among all such
  /// lines.
  Index getLineElement(ArrayRef<int64_t> shape, int64_t dim, const IndexExpr &line,
                       const IndexExpr &step);
  /// The same, with steps counted in the scan's direction.
  Index getScanElement(prim::ScanOp op, const IndexExpr &line, const IndexExpr &step);

  Frame &frame;
  Builder &b;
  Control control;
  const KernelPlan &plan;
  bool sumsInF64;
  /// Where roots are stored.
  DenseMap<Value, Storage> outputs;
};

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_EMIT_KERNELBODY_H
