#ifndef SHOAL_LIB_CODEGEN_CPU_KERNELEMITTER_H
#define SHOAL_LIB_CODEGEN_CPU_KERNELEMITTER_H

#include "Cpu/Loops.h"
#include "Fusion/KernelPlan.h"
#include "shoal/Codegen/KernelOps.h"
#include "shoal/runtime/Program.h"

namespace shoal::codegen {

/// Emits the body of a runtime::KernelFunction, and sets the kernel's work items and scratch size.
class KernelEmitter {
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
  void storeElementalRoots(const Stage &stage, Elements &elements, const IndexExpr &position);
  void store(Elements &elements, Value root, const IndexExpr &position, Register value);
  void applyUpdate(prim::ScatterOp op, Elements &elements, ArrayRef<IndexExpr> index);

  llvm::AllocaInst *startAccumulator(kernel::ReduceOp op, unsigned accumulatorLanes);
  void accumulate(kernel::ReduceOp op, llvm::AllocaInst *accumulator, Register element);
  Register combineLanes(kernel::ReduceOp op, Register vector);
  Register finish(kernel::ReduceOp op, Register total);

  int64_t share(int64_t count, unsigned maxLanes, int64_t workPerPoint, PointBody body);
  Register allocateScratch(int64_t sizeBytes);

  Frame &frame;
  Builder &b;
  Loops loops;
  const KernelPlan &plan;
  unsigned lanes;
  runtime::Kernel &kernel;
  Register scratch;
  /// Where roots are stored. One joins the frame's storage once its stage is done.
  DenseMap<Value, Storage> outputs;
};

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_CPU_KERNELEMITTER_H
