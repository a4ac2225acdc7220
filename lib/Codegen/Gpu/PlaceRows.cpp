#include "Fusion/KernelPlan.h"
#include "Gpu/Limits.h"
#include "Rewrite/Rewriting.h"

namespace shoal::codegen {

#define GEN_PASS_DEF_GPUPLACEROWSPASS
#include "shoal/Codegen/Passes.h.inc"

namespace {

/// The temporaries for which shared memory has no room once the smaller ones are in it.
SmallVector<Value> findOversized(const KernelPlan &plan) {
  SmallVector<Value> temporaries(plan.temporaries.getArrayRef());
  llvm::stable_sort(temporaries, [](Value a, Value b) { return bytesOf(a) < bytesOf(b); });
  int64_t cachedBytes = 0;
  auto *first = llvm::find_if(temporaries, [&](Value value) {
    cachedBytes += bytesOf(value) / plan.rows;
    return cachedBytes > gpu::maxCachedBytes;
  });
  return {first, temporaries.end()};
}

struct GpuPlaceRowsPass : impl::GpuPlaceRowsPassBase<GpuPlaceRowsPass> {
  void runOnOperation() override {
    func::FuncOp step = findStep(getOperation());
    DenseMap<StringAttr, func::FuncOp> extended;
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function == step || function.isExternal())
        continue;
      SmallVector<Value> oversized = findOversized(KernelPlan(function));
      if (oversized.empty())
        continue;
      Operation *end = function.front().getTerminator();
      end->insertOperands(end->getNumOperands(), oversized);
      function.setType(
          FunctionType::get(&getContext(), function.getArgumentTypes(), end->getOperandTypes()));
      extended[function.getSymNameAttr()] = function;
    }
    walkStep(getOperation(), [&](Operation *op) {
      auto call = dyn_cast<func::CallOp>(op);
      func::FuncOp callee = call ? extended.lookup(call.getCalleeAttr().getAttr()) : nullptr;
      if (!callee)
        return;
      TensorBuilder rewriter(op);
      auto longer = func::CallOp::create(rewriter, callee, op->getOperands());
      replaceOp(op, longer.getResults().take_front(op->getNumResults()));
    });
  }
};

} // namespace
} // namespace shoal::codegen
