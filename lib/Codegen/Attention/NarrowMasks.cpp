#include "Attention/Masks.h"

namespace shoal::codegen {

#define GEN_PASS_DEF_NARROWMASKSPASS
#include "shoal/Codegen/Passes.h.inc"

namespace {

template <typename Op>
void narrow(Op op) {
  if (!op.getBias() || op.getCausal())
    return;
  AxisSpace space;
  Layout layout = space.addLayout(op.getBias());
  auto zeros = findZeros(space, space.elementOf(op.getBias(), layout), layout[2], layout[3]);
  if (!zeros || !(zeros->second == -INFINITY || zeros->first.isEmpty()))
    return;
  Mask &mask = zeros->first;
  int64_t queries = space.sizeOf(layout[2]);
  if (mask.least == 0) {
    op.setCausal(true);
    mask.least.reset();
    if (mask.most && *mask.most >= 0 && queries <= space.sizeOf(layout[3])) {
      op.setWindow(*mask.most + 1 < queries ? *mask.most + 1 : 0);
      mask.most.reset();
    }
  }
  if (mask.isEmpty())
    return op.getBiasMutable().clear();
  AxisBuilder builder(space, op);
  Element bias = mask.toBias(space, builder, elementTypeOf(op.getBias()));
  op.getBiasMutable().assign(builder.arrange(bias, layout));
}

struct NarrowMasksPass : impl::NarrowMasksPassBase<NarrowMasksPass> {
  void runOnOperation() override {
    walkStep(getOperation(), [](Operation *op) {
      if (auto forward = dyn_cast<prim::AttentionOp>(op))
        narrow(forward);
      else if (auto backward = dyn_cast<prim::AttentionGradOp>(op))
        narrow(backward);
    });
  }
};

} // namespace
} // namespace shoal::codegen
