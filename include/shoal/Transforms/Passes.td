#ifndef SHOAL_TRANSFORMS_PASSES_TD
#define SHOAL_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class StepPass<string name, string op = "::mlir::func::FuncOp"> : Pass<name, op> {
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
                           "::mlir::tensor::TensorDialect", "::shoal::prim::PrimDialect",
                           "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
                           "::shoal::spmd::SpmdDialect"];
}

def BatchArgsOption : Option<"batchArguments", "batch-args", "std::string", "",
    "The batch arguments, as argument:dimension,...">;

def InferStatePass : StepPass<"shoal-infer-state"> {
  let summary = "Find the arguments that results replace";
  let description = [{
    Marks each such argument with `shoal.state`. The first of these that applies decides:

    1. the `state` option;
    2. `shoal.state` marks that are already there;
    3. `tf.aliasing_output`, and then `jax.buffer_donor` arguments, which are paired with the
       remaining results by type and order;
    4. the leading arguments whose types match the leading results, if other arguments remain.

    An argument that the user names as a batch is never state.

    {{example test/Transforms/infer-state.mlir}}
  }];
  let options = [
    Option<"state", "state", "std::string", "", "The state, as argument:result,... or none">,
    BatchArgsOption,
  ];
}

def FindBatchPass : StepPass<"shoal-find-batch"> {
  let summary = "Find the dimension of each value that carries the batch";
  let description = [{
    Expects core form, with state marked. Joins the dimensions that ops and loop carries tie
    together into classes, and picks the class that covers the most contraction work and does not
    touch state; on a tie, the one that sends least, and then the lowest dimension. Further classes
    join if most of their work is new, or if they bring the first argument. Arguments that the user names, by the option or by
    `shoal.batch`, are the only batch arguments, and decide the classes.

    Marks arguments with `shoal.batch`, ops with a list for each result, and ops that reduce over
    the batch with `shoal.batch_reduction`.

    {{example test/Transforms/find-batch.mlir}}
  }];
  let options = [BatchArgsOption];
}

def AssignRolesPass : StepPass<"shoal-assign-roles"> {
  let summary = "Give every argument and op a role";
  let description = [{
    Expects state and batch marks, and sets `shoal.role` where an argument has none.

    | Role | Arguments | Ops |
    |---|---|---|
    | `batch` | carry the batch | |
    | `parameter` | float state on which a batch-carrying value depends | computed from weights, without the batch |
    | `frozen_weight` | the same, but not state | |
    | `optimizer_state` | all other state | the rest of what state is computed from |
    | `gradient` | | a reduction over the batch that feeds a parameter's update and no batch-carrying value, and what is made of it before it meets state |
    | `activation` | | carry the batch, or are otherwise computed from it |
    | `non_tensor` | scalars | have no tensor result |
    | `other` | the rest, such as masks | the rest |

    Integer arguments that index a table also get its length, as `shoal.index_limit`.

    {{example test/Transforms/assign-roles.mlir}}
  }];
}

def WidenPartialSumsPass : StepPass<"shoal-widen-partial-sums"> {
  let summary = "Add up 16-bit gradients in f32, and round them once";
  let description = [{
    Expects batch marks. A sum over the batch that is rounded to `bf16` or `f16` and then added to
    another, as for a tied weight or over micro-batches, could not stay partial: ranks would have to
    reduce each term, or round their own parts. This pass moves the rounding after the last
    addition. It runs for every rank count, so that all agree.

    {{example test/Transforms/widen-partial-sums.mlir}}
  }];
}

def SelectStrategyPass : Pass<"shoal-select-strategy", "::mlir::ModuleOp"> {
  let summary = "Choose the mesh, and the placements of arguments and state results";
  let description = [{
    Expects roles. Sets `spmd.mesh` on the module, and `spmd.placement` and `shoal.reason` on each
    argument. What the user has pinned stays, and the optimizer state of a pinned parameter follows
    it. An argument's own `shoal.strategy` holds for it and its optimizer state; `auto` expects
    `shoal-fit-memory` to have set those, and shards the rest fully.

    An axis splits the model if it is named `model`, `tensor`, `tp` or `mp`, or if a weight is pinned
    as a shard along it while the pin leaves another axis open. Along a named one, weights without
    pins are split by heads, hidden units or vocabulary. All other axes split the batch. Along those,
    a weight is sharded on its first dimension that the ranks divide evenly and that no loop indexes,
    or else padded on the longest.

    {{example test/Transforms/select-strategy.mlir}}
  }];
  let dependentDialects = ["::shoal::spmd::SpmdDialect"];
  let options = [
    Option<"ranks", "ranks", "std::string", "", "The number of ranks">,
    Option<"mesh", "mesh", "std::string", "", "The mesh, such as 2x4 or data=4,model=2">,
    Option<"strategy", "strategy", "std::string", "",
           "default, ddp, zero1, zero2, fsdp, hsdp or auto">,
    Option<"secondaryShards", "secondary-shards", "bool", "false",
           "Keep a copy of each weight that is sharded along the last axis only">,
    Option<"shardsRows", "shard-rows", "bool", "false",
           "Shard a long first dimension even if that pads it">,
  ];
}

def CutChunksPass : StepPass<"shoal-cut-chunks", "::mlir::ModuleOp"> {
  let summary = "Give the mesh an axis whose places a rank takes one after another";
  let description = [{
    Expects placed arguments. The chunk axis splits the batch further, so the passes that follow cut
    micro-batches as they cut shards. Without an option, a step's `shoal.micro_batches` gives its size.

    For a reproducible run, the batch is cut into the same virtual shards on any mesh, and each rank
    has its share of them as chunks. Pins on values are dropped, and a reduction over a whole
    parameter takes its rows first, which no layout then has to split.
  }];
  let options = [
    Option<"microBatches", "micro-batches", "int64_t", "0", "The chunks of a rank's batch">,
    Option<"reproducible", "reproducible", "std::string", "", "The number of virtual shards">,
  ];
}

def PropagatePlacementsPass : StepPass<"shoal-propagate-placements"> {
  let summary = "Give every value a layout, and redistribute where two differ";
  let description = [{
    Expects a mesh and placed arguments. Sets `spmd.placements` on every op. An op that the batch
    can divide is divided so; any other takes the division that sends least. A partial sum stays
    partial through linear ops and loop accumulators where that merges it with another or shrinks
    it, and is otherwise reduced where it is made. A weight is gathered at most once for the forward
    pass and once for the backward pass, outside any loop that does not change it; one with
    `shoal.keep_gathered` only once. A function
    with `shoal.shard_in_loops` trades traffic for memory: it gathers and reduces in every
    iteration.

    An op that cannot be divided runs whole on every rank. Each gather of the batch gets a remark
    with its cost.

    {{example test/Transforms/propagate-placements.mlir}}
  }];
}

def AdvanceUpdatesPass : StepPass<"shoal-advance-updates"> {
  let summary = "Update each parameter as soon as its gradient is final";
  let description = [{
    Expects layouts. Gathers the ops that update one weight and its optimizer state, and puts them
    where their gradients exist and nothing else reads the old values, so that the gradient's memory
    is free for the rest of the backward pass. A clip by the global norm keeps all of them at the
    end. A large gradient that comes just before the last use of its gathered weight moves after it.

    {{example test/Transforms/advance-updates.mlir}}
  }];
}

def QuantizePass : StepPass<"shoal-quantize"> {
  let summary = "Send gradients and weights in a few bits";
  let description = [{
    Expects roles and layouts. Gives `bits` to each `spmd.redistribute` that sums a gradient or
    gathers a weight, which partitioning turns into quantized collectives. Tensors of under 1,024
    elements or with one dimension, activations, and all that goes into the state stay exact. This
    changes the step's answer.

    {{example test/Transforms/quantize.mlir}}
  }];
  let options = [
    Option<"quantize", "quantize", "std::string", "", "gradients=int4|int8,weights=int8">,
    Option<"errorFeedback", "error-feedback", "bool", "false", "Feed gradients' errors back">,
  ];
}

def PartitionPass : StepPass<"shoal-partition"> {
  let summary = "Cut the step into the program of one rank";
  let description = [{
    Expects a layout on every value, and checks them against the ops' rules. Gives every tensor its
    local shape, turns each `spmd.redistribute` into collectives, adds the rank's offset to
    `linalg.index`, and keeps padding out of reductions.

    {{example test/Transforms/partition.mlir}}
  }];
}

def SerializeChunksPass : StepPass<"shoal-serialize-chunks", "::mlir::ModuleOp"> {
  let summary = "Turn the chunk axis into loops";
  let description = [{
    Expects partitioned IR. Ops that differ from chunk to chunk go into a loop, in which a reduction
    along the axis is a running total. Where a chunk needs such a total, as for BatchNorm, the loop
    ends, and what the next one needs is kept for all chunks. A loop or branch of the step in which
    chunks meet gets the loops over chunks inside it. With `shoal.shard_in_loops`, each chunk gathers
    the weights for itself.

    {{example test/Transforms/serialize-chunks.mlir}}
  }];
}

def ExpandQuantizationPass : StepPass<"shoal-expand-quantization"> {
  let summary = "Write quantized collectives as kernels around plain ones";
  let description = [{
    Expects partitioned IR. Encoding and decoding become ordinary ops, so they fuse with their
    neighbours, run on every target, and count in the plan. Error feedback becomes further state,
    after the step's own arguments and results, with one buffer for each run of a counted loop.
  }];
  let options = [
    Option<"decay", "feedback-decay", "double", "0.8", "The share of an error that a step keeps">,
    Option<"resetPeriod", "feedback-reset", "int64_t", "1024",
           "Errors start from zero once in this many steps">,
  ];
}

def ScheduleCollectivesPass : StepPass<"shoal-schedule-collectives"> {
  let summary = "Bucket collectives, and overlap them with computation";
  let description = [{
    Expects partitioned IR, and works on each block. Collectives of one kind, axes and element type
    share a bucket, which is one op over their separate buffers and closes once it reaches the size.

    Gathers of weights are bucketed in the order of their use, and each bucket starts when the one
    before it is needed. Other collectives are bucketed in the order in which their inputs are made;
    a full bucket starts at once, and is awaited when the next one starts or a contraction needs it.
    So at most one bucket of each kind is in flight.

    {{example test/Transforms/schedule-collectives.mlir}}
  }];
  let options = [
    Option<"bucketBytes", "bucket-bytes", "int64_t", "0",
           "The size at which a bucket closes. The default is a twelfth of the weights, from 16 KiB to 32 MiB">,
    Option<"overlap", "overlap", "bool", "true", "Split collectives into start and wait">,
  ];
}

#endif // SHOAL_TRANSFORMS_PASSES_TD
