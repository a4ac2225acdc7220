#ifndef SHOAL_PIPELINES_PASSES_TD
#define SHOAL_PIPELINES_PASSES_TD

include "mlir/Pass/PassBase.td"

def FitMemoryPass : Pass<"shoal-fit-memory", "::mlir::ModuleOp"> {
  let summary = "Choose the fastest plan whose peak fits the memory budget";
  let constructor = "::shoal::createFitMemoryPass()";
  let description = [{
    Expects roles, and does nothing unless the strategy is `auto` or there is a budget. It takes the
    options of `shoal-parallelize`. Plans copies of the step down to their arenas, so that the peaks
    are exact, and predicts their times. The winner is left in attributes.

    | Attribute | Says |
    |---|---|
    | `shoal.memory_budget` | how far lowering may keep gathered weights for the backward pass |
    | `shoal.shard_in_loops` | that each iteration or micro-batch gathers and scatters for itself |
    | `shoal.strategy`, on each weight | where it lies; this and the rest only under `auto` |
    | `shoal.recompute` | that lowering may recompute to meet the budget |
    | `shoal.micro_batches`, `shoal.bucket_bytes` | the chunks of a rank's batch, and how far ahead weights are fetched |
    | `spmd.mesh`, `shoal.split_sequence` | tensor and sequence parallelism |

    If nothing fits, the error gives the least peak that was found, the largest tensors alive at it,
    and a rank count that fits.

    {{example test/Pipelines/fit-memory.mlir}}
  }];
}

#endif // SHOAL_PIPELINES_PASSES_TD
