#include "../PassSupport.h"
#include "shoal/runtime/CodeFormat.h"
#include "shoal/runtime/Spelling.h"

#include "shoal/Analysis/Dataflow.h"

using namespace mlir;
using shoal::spmd::Placement;

namespace shoal {
#define GEN_PASS_DEF_QUANTIZEPASS
#include "shoal/Transforms/Passes.h.inc"

namespace {

/// Small tensors and vectors, such as biases and gains, are sensitive and save little.
bool isWorthQuantizing(Value value) {
  using runtime::CodeFormat;
  ArrayRef<int64_t> shape = getShape(value);
  return isa<Float32Type, BFloat16Type, Float16Type>(getElementTypeOrSelf(value)) &&
         ShapedType::getNumElements(shape) >= CodeFormat::minElements &&
         llvm::count_if(shape, [](int64_t length) { return length > 1; }) >=
             CodeFormat::minDimensions;
}

/// Loops, barriers and redistributions have no role of their own, but hand one on.
bool comesFrom(Value value, function_ref<bool(Role)> accept) {
  SmallVector<Value> pending = {value};
  DenseSet<Value> seen;
  while (!pending.empty()) {
    value = pending.pop_back_val();
    if (accept(getRole(value)))
      return true;
    if ((Carry::of(value) || value.getDefiningOp<spmd::RedistributeOp>()) &&
        seen.insert(value).second)
      llvm::append_range(pending, getInputs(value));
  }
  return false;
}

bool changesAnAxis(spmd::RedistributeOp op, function_ref<bool(Placement, Placement)> accept) {
  return llvm::any_of(llvm::zip(op.getFrom().getPlacements(), op.getTo().getPlacements()),
                      [&](auto axis) { return std::apply(accept, axis); });
}

bool reducesGradient(spmd::RedistributeOp op) {
  return changesAnAxis(op,
                       [](Placement from, Placement to) {
                         return from == Placement::partial(spmd::Reduction::Sum) && !to.isPartial();
                       }) &&
         comesFrom(op.getInput(), [](Role role) { return role == Role::Gradient; });
}

/// A weight on its way into the state must stay exact, or its error would build up.
bool gathersWeight(spmd::RedistributeOp op) {
  return changesAnAxis(
             op, [](Placement from, Placement to) { return from.isShard() && to.isReplicate(); }) &&
         comesFrom(op.getInput(), isWeight) && llvm::none_of(op->getUsers(), [](Operation *user) {
           return isa<func::ReturnOp>(user) ||
                  (user->getNumResults() > 0 &&
                   getRole(user->getResult(0)) == Role::OptimizerState);
         });
}

struct QuantizePass : impl::QuantizePassBase<QuantizePass> {
  using Base::Base;

  LogicalResult parse(Location location, unsigned &gradientBits, unsigned &weightBits) {
    std::string text = StringRef(quantize).lower();
    for (StringRef entry : llvm::split(text, ',')) {
      auto [what, type] = entry.trim().split('=');
      unsigned bits = type == "int8" ? 8 : type == "int4" && what == "gradients" ? 4 : 0;
      if (bits == 0 || (what != "gradients" && what != "weights"))
        return emitError(location)
               << "cannot quantize '" << entry << "'"
               << runtime::suggestion(entry.str(),
                                      {"gradients=int4", "gradients=int8", "weights=int8"})
               << "; choose from gradients=int4, gradients=int8 and weights=int8";
      (what == "gradients" ? gradientBits : weightBits) = bits;
    }
    return success();
  }

  LogicalResult run(func::FuncOp step) {
    unsigned gradientBits = 0, weightBits = 0;
    if (!quantize.empty() && failed(parse(step.getLoc(), gradientBits, weightBits)))
      return failure();
    if (errorFeedback && gradientBits == 0)
      return emitError(step.getLoc()) << "error feedback needs quantized gradients";
    if (!quantize.empty() && spmd::getVirtualShards(step) > 0)
      return emitError(step.getLoc()) << "a reproducible run cannot quantize, since what is lost "
                                         "depends on the ranks";
    if (!quantize.empty() && isPartitioned(step))
      return emitError(step.getLoc())
             << "the step is already partitioned; quantize the file that it came from";
    step.walk([&](spmd::RedistributeOp op) {
      if (!isWorthQuantizing(op))
        return;
      if (gradientBits > 0 && reducesGradient(op)) {
        op.setBits(gradientBits);
        op.setFeedback(errorFeedback);
      } else if (weightBits > 0 && gathersWeight(op)) {
        op.setBits(weightBits);
      }
    });
    return success();
  }

  void runOnOperation() override {
    if (failed(run(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace shoal
