#include "../PassSupport.h"
#include "Bucket.h"

using namespace mlir;

namespace shoal {
#define GEN_PASS_DEF_SCHEDULECOLLECTIVESPASS
#include "shoal/Transforms/Passes.h.inc"

namespace {

constexpr StringLiteral scheduledAttrName = "shoal.scheduled";

/// Large enough to hide the latency, yet small enough that a small model has several to overlap.
int64_t getDefaultBucketBytes(func::FuncOp step) {
  constexpr int64_t bucketsPerModel = 12, least = 16 << 10, most = 32 << 20;
  if (auto chosen = step->getAttrOfType<IntegerAttr>(bucketBytesAttrName))
    return chosen.getInt();
  int64_t weightBytes = 0;
  for (BlockArgument argument : step.getArguments())
    if (isWeight(getRole(argument)))
      weightBytes += spmd::getSizeBytes(
          step.getArgAttrOfType<TypeAttr>(argument.getArgNumber(), spmd::globalTypeAttrName)
              .getValue());
  return std::clamp(weightBytes / bucketsPerModel, least, most);
}

/// A collective that is awaited at once need not be split.
void joinIfAdjacent(spmd::WaitOp wait) {
  auto started = wait.getInputs().front().getDefiningOp<spmd::CollectiveOpInterface>();
  if (started->getNextNode() != wait)
    return;
  started.setStart(false);
  wait.replaceAllUsesWith(started->getResults());
  wait.erase();
}

struct ScheduleCollectivesPass : impl::ScheduleCollectivesPassBase<ScheduleCollectivesPass> {
  using Base::Base;

  LogicalResult run(func::FuncOp step) {
    if (step.isExternal() || step->hasAttr(scheduledAttrName))
      return success();
    if (!isPartitioned(step))
      return emitError(step.getLoc()) << "the step is not partitioned; run shoal-partition first";
    if (bucketBytes < 0)
      return emitError(step.getLoc()) << "bucket-bytes may not be negative";
    if (failed(verifyStep(step)))
      return failure();

    BucketOptions options{bucketBytes > 0 ? bucketBytes : getDefaultBucketBytes(step), overlap};
    llvm::SetVector<Block *> blocks;
    for (Operation *op : listOps(step.front()))
      if (Bucket::getKey(op))
        blocks.insert(op->getBlock());
    for (Block *block : blocks) {
      prefetchGathers(*block, options);
      deferCollectives(*block, options);
    }
    step.walk(joinIfAdjacent);
    step->setAttr(scheduledAttrName, UnitAttr::get(&getContext()));
    return success();
  }

  void runOnOperation() override {
    if (failed(run(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace shoal
