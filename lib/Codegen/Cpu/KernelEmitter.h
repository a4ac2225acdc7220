#ifndef SHOAL_LIB_CODEGEN_CPU_KERNELEMITTER_H
#define SHOAL_LIB_CODEGEN_CPU_KERNELEMITTER_H

#include "Cpu/Loops.h"
#include "Emit/KernelBody.h"
#include "shoal/runtime/Program.h"

namespace shoal::codegen {

/// Emits the body of a runtime::KernelFunction, and sets the kernel's work items and scratch size.
class KernelEmitter : KernelBody {
public:
  /// `lanes` is how many f32 fill one of the processor's vectors.
  KernelEmitter(Frame &frame, const KernelPlan &plan, unsigned lanes, runtime::Kernel &kernel);

  void emit();

private:
  // Each returns the number of work items.
  int64_t emitPointwise();
  int64_t emitRows();
  int64_t emitColumns();
  int64_t emitFold(linalg::GenericOp op);
  int64_t emitInsertSlice(tensor::InsertSliceOp op);
  int64_t emitScatter(prim::ScatterOp op);
  int64_t emitScan(prim::ScanOp op);
  int64_t emitSort(prim::SortOp op);

  void emitStage(const Stage &stage, const IndexExpr &row);
  Register combineLanes(kernel::ReduceOp op, Register vector);

  int64_t share(int64_t count, unsigned maxLanes, int64_t workPerPoint, PointBody body);
  Register allocateScratch(int64_t sizeBytes);

  Loops loops;
  unsigned lanes;
  runtime::Kernel &kernel;
  Register scratch;
};

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_CPU_KERNELEMITTER_H
