#ifndef SHOAL_LIB_CODEGEN_GPU_KERNELEMITTER_H
#define SHOAL_LIB_CODEGEN_GPU_KERNELEMITTER_H

#include "Emit/KernelBody.h"
#include "Gpu/Grid.h"
#include "Gpu/Transposes.h"

namespace shoal::codegen::gpu {

/// What a thread may spend on the values of its points. Of its 255, that leaves room for addresses
/// and for the steps in between.
constexpr int64_t valueRegisters = 96;

/// Emits what one thread of a kernel does, and sets the kernel's grid and shared memory.
class KernelEmitter : KernelBody {
public:
  KernelEmitter(Frame &frame, const KernelPlan &plan, Thread &thread, ArrayRef<BufferFacts> facts,
                runtime::Kernel &kernel);

  void emit();

private:
  void bindBuffers(ArrayRef<BufferFacts> facts);
  void emitPointwise();
  void emitRows();
  void emitColumns();
  void emitFold(linalg::GenericOp op);
  void emitInsertSlice(tensor::InsertSliceOp op);
  void emitScatter(prim::ScatterOp op);
  void emitSortedScatter(prim::ScatterOp op);
  void emitScan(prim::ScanOp op);
  void emitSort(prim::SortOp op);

  /// Gives each thread `lanes` consecutive points, or one of those that are left over.
  void spread(int64_t count, unsigned lanes, PointBody body);
  void spreadInPatches(int64_t count, const TransposedRead &read, PointBody body);
  /// Gives the members of a team the points of a row of this length.
  void sweepRow(const Team &team, int64_t length, PointBody body);
  /// The most lanes that divide `run`.
  unsigned getLanes(int64_t run) const;

  /// For each column sum of a row-wise kernel, a member's accumulator in each round of a row.
  using ColumnSums = llvm::MapVector<Operation *, SmallVector<llvm::AllocaInst *>>;

  Team formRowTeams(int64_t items, int64_t summedColumns);
  /// As `sweepRow`, unrolled, so that each round can have registers of its own.
  void sweepInRounds(const Team &team, int64_t length,
                     function_ref<void(Elements &, const IndexExpr &, int64_t round)> body);
  void emitRow(const Team &team, const IndexExpr &row, const ColumnSums &sums);
  void emitStage(const Stage &stage, const Team &team, const IndexExpr &row,
                 const ColumnSums &sums);
  void reduceAcross(const Team &team, kernel::ReduceOp op, Register partial, Elements &elements,
                    const IndexExpr &position);

  Register getWindowStart(prim::ScatterOp op, Register window);
  Register findEndOfRun(prim::ScatterOp op, Register window, Register start);
  void scanWithWarp(prim::ScanOp op, const Team &team, const IndexExpr &line);

  Thread &thread;
  Grid grid;
  /// Roughly how many registers one point takes.
  int64_t pointRegisters;
  unsigned maxLanes;
};

} // namespace shoal::codegen::gpu

#endif // SHOAL_LIB_CODEGEN_GPU_KERNELEMITTER_H
