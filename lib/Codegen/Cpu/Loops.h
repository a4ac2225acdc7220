// The loops in which a CPU visits points: vectors along the innermost run that is contiguous, and a
// scalar loop for what is left of it.
#ifndef SHOAL_LIB_CODEGEN_CPU_LOOPS_H
#define SHOAL_LIB_CODEGEN_CPU_LOOPS_H

#include "Emit/Control.h"
#include "Emit/Elements.h"

namespace shoal::codegen {

/// `count` points as runs of `run`, each visited `lanes` at a time.
struct Tiling {
  int64_t count = 1;
  int64_t run = 1;
  unsigned lanes = 1;
  /// How many runs a work item visits the same part of.
  int64_t runsPerItem = 1;
};

/// The widest vector that leaves few of a run's points to the scalar loop.
unsigned chooseLanes(int64_t run, unsigned maxLanes);

class Loops : public Control {
public:
  /// The builder is in a function with the parameters of a runtime::KernelFunction.
  explicit Loops(Frame &frame);

  /// Runs `body` for the work items that the kernel is called with, out of `count`.
  void forEachItem(int64_t count, function_ref<void(const IndexExpr &)> body);

  /// Tries out `body` with different runs, and returns the tiling that makes it cheapest.
  Tiling chooseTiling(int64_t count, unsigned maxLanes, PointBody body);
  /// Visits all the points.
  void sweep(const Tiling &tiling, PointBody body);
  /// Cuts the points into work items of about `itemPoints`, visits those of the items that the
  /// kernel is called with, and returns how many there are.
  int64_t share(const Tiling &tiling, int64_t itemPoints, PointBody body);

private:
  void sweepVectors(const Tiling &tiling, const IndexExpr &start, Register begin, Register end,
                    PointBody body);
  void sweepRest(const Tiling &tiling, const IndexExpr &start, PointBody body);
  double tryOut(const Tiling &tiling, PointBody body, std::set<int64_t> &runs);

  Register firstItem, endItem;
};

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_CPU_LOOPS_H
