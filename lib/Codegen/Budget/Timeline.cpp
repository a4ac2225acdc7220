#include "Budget/Timeline.h"

#include "Schedule/LibraryCalls.h"
#include "Schedule/Liveness.h"
#include "Schedule/Schedule.h"
#include "shoal/Dialect/Prim/PrimOps.h"
#include "shoal/Dialect/Spmd/SpmdOps.h"
#include "shoal/runtime/Prediction.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"

namespace shoal::codegen {

static Value getOwner(Value value) {
  while (Value viewed = getViewedValue(value))
    value = viewed;
  return value;
}

namespace {

/// What the blocks of one step share.
struct Surroundings {
  const runtime::Signature &signature;
  const runtime::Machine &machine;
  const Kernels &kernels;
  const BufferPlan &plan;
  /// For a value that is made of one weight alone: that weight.
  DenseMap<Value, unsigned> weights = DenseMap<Value, unsigned>();
  std::optional<unsigned> lastWeight = std::nullopt;
};

class TimelineBuilder {
public:
  TimelineBuilder(Block &block, Surroundings &around) : block(block), around(around) {}

  Timeline run() {
    timeline.exposedShare = around.machine.overlaps ? 0.1 : 1;
    for (Operation &op : block)
      if (!isa<prim::ReshapeOp, tensor::ExtractSliceOp>(op))
        add(&op);
    return std::move(timeline);
  }

private:
  int now() const { return static_cast<int>(timeline.moments.size()); }

  int addTensor(Value value) {
    int number = timeline.numbers[value] = static_cast<int>(timeline.tensors.size());
    Timeline::Tensor &tensor = timeline.tensors.emplace_back();
    Value first = around.plan.firstOccupants.lookup(around.plan.places.lookup(value).buffer);
    if (first && isMadeWithin(first) && isMadeWithin(value))
      tensor.sizeBytes = bytesOf(value);
    return number;
  }

  bool isMadeWithin(Value value) const {
    Operation *maker =
        isa<OpResult>(value) ? value.getDefiningOp() : value.getParentBlock()->getParentOp();
    return block.findAncestorOpInBlock(*maker) != nullptr;
  }

  /// Notes that a tensor now lies in a value's buffer, and returns the one that did.
  int occupy(Value value, int tensor) {
    int64_t buffer = around.plan.places.lookup(value).buffer;
    if (buffer == Place::constants)
      return Timeline::none;
    auto [entry, isNew] = occupants.try_emplace(buffer, tensor);
    return isNew ? Timeline::none : std::exchange(entry->second, tensor);
  }

  int use(Value value) {
    Value owner = getOwner(value);
    if (!timeline.numbers.contains(owner))
      occupy(owner, addTensor(owner));
    int number = timeline.numbers[owner];
    timeline.tensors[number].usedAt.push_back(now());
    return number;
  }

  /// A weight's gather for the backward pass makes the tensor that its first gather made.
  int addResult(OpResult result) {
    auto gather = dyn_cast<spmd::AllGatherOp>(result.getOwner());
    Value shard = gather ? gather->getOperand(result.getResultNumber()) : Value();
    while (shard && shard.getDefiningOp<prim::ReshapeOp>())
      shard = getViewedValue(shard);
    int number = addTensor(result);
    if (!gather || timeline.tensors[number].sizeBytes == 0)
      return number;
    auto [first, isNew] = gathers.try_emplace(
        {shard, gather.getAxes(), result.getType(), gather.getDims()[result.getResultNumber()]},
        number);
    return timeline.numbers[result] = first->second;
  }

  void add(Operation *op) {
    Timeline::Moment moment;
    moment.op = op;
    if (isa<spmd::WaitOp>(op)) {
      moment.startedAt = times.at(op->getOperand(0).getDefiningOp());
      timeline.moments[moment.startedAt].endsAt = now();
      return timeline.moments.push_back(std::move(moment));
    }
    times[op] = now();
    for (Value operand : op->getOperands())
      moment.inputs.push_back(use(operand));
    visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *captured) {
      moment.inputs.push_back(use(captured->get()));
    });
    for (OpResult result : op->getResults()) {
      int output = moment.outputs.emplace_back(addResult(result));
      timeline.tensors[output].madeAt.push_back(now());
      int evicted = occupy(result, output);
      if (evicted != Timeline::none && timeline.tensors[evicted].sizeBytes == 0)
        timeline.tensors[evicted].overwrittenAt = now();
      moment.reused.push_back(llvm::is_contained(moment.inputs, evicted) ? evicted
                                                                         : Timeline::none);
    }
    if (auto workspace = around.plan.workspaces.find(op); workspace != around.plan.workspaces.end())
      moment.scratchBytes = around.plan.buffers[workspace->second].sizeBytes;
    for (Region &region : op->getRegions())
      moment.blocks.push_back(TimelineBuilder(region.front(), around).run());
    addRecipes(moment);
    timeline.moments.push_back(std::move(moment));
  }

  std::optional<unsigned> followWeights(ValueRange operands, ValueRange results) {
    std::optional<unsigned> weight;
    bool isOfWeights = true;
    for (Value operand : operands) {
      if (auto found = around.weights.find(getOwner(operand)); found != around.weights.end())
        weight = found->second;
      else
        isOfWeights &= countOf(operand) <= 1;
    }
    if (weight && isOfWeights) {
      for (Value result : results)
        around.weights[result] = *weight;
      return weight;
    }
    return around.lastWeight = weight ? weight : around.lastWeight;
  }

  void addRecipes(const Timeline::Moment &moment) {
    Operation *op = moment.op;
    if (auto collective = dyn_cast<spmd::CollectiveOpInterface>(op)) {
      runtime::Collective all = describeCollective(collective, around.plan), one = all;
      for (unsigned index : llvm::seq(op->getNumResults())) {
        one.transfers = {all.transfers[index]};
        addRecipe({op,
                   index,
                   {moment.inputs[index]},
                   {moment.outputs[index]},
                   0,
                   runtime::sendSeconds(one, around.signature.mesh, around.machine),
                   followWeights(op->getOperand(index), op->getResult(index))});
      }
      return;
    }
    double seconds = 0;
    if (auto call = dyn_cast<func::CallOp>(op))
      seconds =
          runtime::kernelSeconds(around.kernels.getPlan(call).getTrafficBytes(), around.machine);
    else if (isLibraryCall(op))
      seconds = runtime::callSeconds(buildLibraryCall(op, [](Value) { return runtime::Address(); }),
                                     around.machine);
    else if (!isa<tensor::EmptyOp>(op))
      return;
    addRecipe({op, std::nullopt, moment.inputs, moment.outputs, moment.scratchBytes, seconds,
               followWeights(op->getOperands(), op->getResults())});
  }

  void addRecipe(Timeline::Recipe recipe) {
    if (llvm::any_of(recipe.outputs,
                     [&](int output) { return timeline.tensors[output].recipe != Timeline::none; }))
      return;
    auto number = static_cast<int>(timeline.recipes.size());
    for (int input : recipe.inputs)
      timeline.tensors[input].readers.push_back(number);
    for (int output : recipe.outputs)
      timeline.tensors[output].recipe = number;
    timeline.recipes.push_back(std::move(recipe));
  }

  Block &block;
  Surroundings &around;
  Timeline timeline;
  DenseMap<Operation *, int> times;
  DenseMap<int64_t, int> occupants;
  DenseMap<std::tuple<Value, Attribute, Type, int64_t>, int> gathers;
};

} // namespace

Timeline buildTimeline(func::FuncOp step, const runtime::Signature &signature,
                       const runtime::Machine &machine, bool isForGpu) {
  Kernels kernels(step->getParentOfType<ModuleOp>());
  BufferPlan plan = planBuffers(
      step, kernels,
      llvm::map_to_vector(signature.arguments, [](const auto &each) { return each.stateResult; }),
      isForGpu);
  Surroundings around{signature, machine, kernels, plan};
  for (auto [number, argument] : llvm::enumerate(signature.arguments))
    if (argument.role == runtime::Role::Parameter || argument.role == runtime::Role::FrozenWeight)
      around.weights[step.getArgument(number)] = number;
  return TimelineBuilder(step.front(), around).run();
}

} // namespace shoal::codegen
