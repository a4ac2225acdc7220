#ifndef SHOAL_PIPELINES_PASSES_TD
#define SHOAL_PIPELINES_PASSES_TD

include "mlir/Pass/PassBase.td"

def FitMemoryPass : Pass<"shoal-fit-memory", "::mlir::ModuleOp"> {
  let summary = "Choose the fastest plan whose peak fits the memory budget";
  let description = [{
    Expects roles, and does nothing unless the strategy is `auto` or there is a budget. Plans copies
    of the step down to their arenas, so that the peaks are exact, and predicts their times.

    Under `auto`, gives each weight a `shoal.strategy`. Under any strategy that shards weights, marks
    as many as the budget has room for with `shoal.keep_gathered`, so that the backward pass need not
    gather them again. Where whole weights and accumulators do not fit beside a loop over
    micro-batches, sets `shoal.shard_in_loops`. If nothing fits, the error gives the least budget
    that would, the largest tensors alive at the peak, and a rank count that fits.

    {{example test/Pipelines/fit-memory.mlir}}
  }];
  let options = [
    Option<"ranks", "ranks", "std::string", "", "The number of ranks">,
    Option<"mesh", "mesh", "std::string", "", "The mesh's shape, such as 2x4">,
    Option<"strategy", "strategy", "std::string", "", "The strategy">,
    Option<"bucketBytes", "bucket-bytes", "int64_t", "0", "As for shoal-schedule-collectives">,
    Option<"overlap", "overlap", "bool", "true", "As for shoal-schedule-collectives">,
    Option<"memoryBudget", "memory-budget", "std::string", "",
           "The most that a rank may use, such as 2GiB. For auto, the default is the machine's">,
    Option<"machine", "machine", "std::string", "", "A built-in profile's name, or a file">,
    Option<"target", "target", "std::string", "\"cpu\"", "What the step will be compiled for">,
    Option<"secondaryShards", "secondary-shards", "bool", "false", "As for shoal-select-strategy">,
    Option<"quantize", "quantize", "std::string", "", "As for shoal-quantize">,
    Option<"errorFeedback", "error-feedback", "bool", "false", "As for shoal-quantize">,
    Option<"feedbackDecay", "feedback-decay", "double", "0.8", "As for shoal-expand-quantization">,
    Option<"feedbackReset", "feedback-reset", "int64_t", "1024", "As for shoal-expand-quantization">,
  ];
}

#endif // SHOAL_PIPELINES_PASSES_TD
