#include "Cpu/Loops.h"

#include <numeric>

namespace shoal::codegen {

using llvm::BasicBlock;

Loops::Loops(Frame &frame)
    : Control(frame), firstItem(b.GetInsertBlock()->getParent()->getArg(2)),
      endItem(b.GetInsertBlock()->getParent()->getArg(3)) {}

void Loops::forEachItem(int64_t count, function_ref<void(const IndexExpr &)> body) {
  repeat(firstItem, endItem, [&](Register item) { body(frame.bind(item, count)); });
}

unsigned chooseLanes(int64_t run, unsigned maxLanes) {
  auto steps = [&](int64_t lanes) { return run / lanes + run % lanes; };
  unsigned best = 1;
  for (unsigned lanes = 4; lanes <= maxLanes && lanes <= run; lanes *= 2)
    if (steps(lanes) <= steps(best))
      best = lanes;
  return best;
}

/// Emits the body into a function that is thrown away, and returns its cost for each point.
double Loops::tryOut(const Tiling &tiling, PointBody body, std::set<int64_t> &runs) {
  llvm::IRBuilderBase::InsertPointGuard guard(b);
  auto *trial =
      llvm::Function::Create(llvm::FunctionType::get(b.getVoidTy(), {b.getInt64Ty()}, false),
                             llvm::Function::PrivateLinkage, "", b.GetInsertBlock()->getModule());
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", trial));
  int64_t vectors = tiling.run / tiling.lanes, rest = tiling.run % tiling.lanes;
  IndexExpr start = frame.bind(trial->getArg(0), tiling.count / tiling.run) * tiling.run;
  IndexExpr vector = frame.bind(trial->getArg(0), vectors);
  Elements elements(frame, tiling.lanes);
  body(elements, start + vector * tiling.lanes + elements.getLane());
  int64_t size = trial->getInstructionCount();
  trial->eraseFromParent();
  for (int64_t divisor : elements.laneDivisors)
    runs.insert(std::gcd(divisor, tiling.run));
  if (elements.extraCost > 0)
    runs.insert(1);
  constexpr int64_t loopCost = 4;
  return static_cast<double>(vectors * (size + elements.extraCost) + rest * size + loopCost) /
         static_cast<double>(tiling.run);
}

Tiling Loops::chooseTiling(int64_t count, unsigned maxLanes, PointBody body) {
  Tiling best;
  double bestCost = INFINITY;
  // Each trial adds only shorter runs.
  for (std::set<int64_t> runs{count}; !runs.empty();) {
    int64_t run = *runs.rbegin();
    Tiling tiling{count, run, chooseLanes(run, maxLanes)};
    if (run == 1)
      tiling.run = count;
    double cost = tryOut(tiling, body, runs);
    runs.erase(run);
    if (cost < bestCost)
      std::tie(best, bestCost) = {tiling, cost};
  }
  return best;
}

void Loops::sweepVectors(const Tiling &tiling, const IndexExpr &start, Register begin, Register end,
                         PointBody body) {
  repeat(begin, end, [&](Register counter) {
    IndexExpr vector = frame.bind(counter, tiling.run / tiling.lanes);
    Elements elements(frame, tiling.lanes);
    body(elements, start + vector * tiling.lanes + elements.getLane());
  });
}

void Loops::sweepRest(const Tiling &tiling, const IndexExpr &start, PointBody body) {
  int64_t rest = tiling.run % tiling.lanes;
  repeat(rest, [&](const IndexExpr &point) {
    Elements elements(frame, 1);
    body(elements, start + (tiling.run - rest) + point);
  });
}

void Loops::sweep(const Tiling &tiling, PointBody body) {
  repeat(tiling.count / tiling.run, [&](const IndexExpr &run) {
    sweepVectors(tiling, run * tiling.run, b.getInt64(0), b.getInt64(tiling.run / tiling.lanes),
                 body);
    sweepRest(tiling, run * tiling.run, body);
  });
}

int64_t Loops::share(const Tiling &tiling, int64_t itemPoints, PointBody body) {
  int64_t vectors = tiling.run / tiling.lanes, runs = tiling.count / tiling.run;
  int64_t itemVectors = std::max<int64_t>(1, itemPoints / tiling.lanes);
  int64_t partsPerRun = llvm::divideCeilSigned(vectors, itemVectors);
  int64_t itemCount = llvm::divideCeilSigned(runs, tiling.runsPerItem) * partsPerRun;
  forEachItem(itemCount, [&](const IndexExpr &item) {
    Addressing addressing(frame, 1);
    Register begin = addressing.emitIndex(frame.space.mod(item, partsPerRun) * itemVectors);
    Register end = b.CreateAdd(begin, b.getInt64(itemVectors));
    Register isLast = b.CreateICmpSGE(end, b.getInt64(vectors));
    end = b.CreateSelect(isLast, b.getInt64(vectors), end);
    auto visitRun = [&](const IndexExpr &run) {
      sweepVectors(tiling, run * tiling.run, begin, end, body);
      if (tiling.run % tiling.lanes != 0)
        when(isLast, [&] { sweepRest(tiling, run * tiling.run, body); });
    };
    IndexExpr firstRun = frame.space.floorDiv(item, partsPerRun) * tiling.runsPerItem;
    if (tiling.runsPerItem == 1)
      return visitRun(firstRun);
    repeat(addressing.emitIndex(firstRun),
           b.clamp(addressing.emitIndex(firstRun + tiling.runsPerItem), runs),
           [&](Register run) { visitRun(frame.bind(run, runs)); });
  });
  return itemCount;
}

} // namespace shoal::codegen
