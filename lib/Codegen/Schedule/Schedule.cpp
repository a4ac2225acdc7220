#include "Schedule/Schedule.h"

#include "Schedule/BufferPlan.h"
#include "Schedule/LibraryCalls.h"
#include "shoal/Dialect/Prim/PrimOps.h"
#include "shoal/Dialect/Spmd/SpmdOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace shoal::codegen {
namespace {

using runtime::CollectiveKind;

runtime::Reduction toReduction(spmd::Reduction reduction) {
  switch (reduction) {
  case spmd::Reduction::Sum:
    return runtime::Reduction::Sum;
  case spmd::Reduction::Avg:
    return runtime::Reduction::Avg;
  case spmd::Reduction::Prod:
    return runtime::Reduction::Prod;
  case spmd::Reduction::Max:
  case spmd::Reduction::UnsignedMax:
    return runtime::Reduction::Max;
  default:
    return runtime::Reduction::Min;
  }
}

CollectiveKind getCollectiveKind(Operation *op) {
  return TypeSwitch<Operation *, CollectiveKind>(op)
      .Case([](spmd::AllReduceOp) { return CollectiveKind::AllReduce; })
      .Case([](spmd::AllGatherOp) { return CollectiveKind::AllGather; })
      .Case([](spmd::ReduceScatterOp) { return CollectiveKind::ReduceScatter; })
      .Case([](spmd::AllToAllOp) { return CollectiveKind::AllToAll; })
      .Case([](spmd::BroadcastOp) { return CollectiveKind::Broadcast; })
      .Case([](spmd::ReduceOp) { return CollectiveKind::Reduce; })
      .Case([](spmd::ScatterOp) { return CollectiveKind::Scatter; })
      .Case([](spmd::GatherOp) { return CollectiveKind::Gather; })
      .Default([](Operation *) { return CollectiveKind::Permute; });
}

std::vector<int64_t> getAxes(Operation *op, ArrayAttr names) {
  SmallVector<unsigned> axes = spmd::getAxisIndices(spmd::getMesh(op), names);
  return {axes.begin(), axes.end()};
}

std::string describeLocation(Operation *op) {
  auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
  if (!place)
    return {};
  return llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(), place.getLine(),
                       place.getColumn());
}

/// Whether a fused step may hold the op.
bool isSchedulable(Operation *op, const Kernels &kernels) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return kernels.contains(call);
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return isa<IntegerAttr, FloatAttr, DenseElementsAttr>(constant.getValue());
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return getConstantIntValue(loop.getLowerBound()) && getConstantIntValue(loop.getUpperBound()) &&
           getConstantIntValue(loop.getStep()) && loop.getInductionVar().getType().isIndex();
  return isLibraryCall(op) ||
         isa<prim::ReshapeOp, prim::BarrierOp, tensor::ExtractSliceOp, tensor::EmptyOp,
             spmd::CollectiveOpInterface, spmd::WaitOp, spmd::RankIndexOp, scf::WhileOp,
             scf::IndexSwitchOp, scf::YieldOp, scf::ConditionOp, func::ReturnOp>(op);
}

class InstructionBuilder {
public:
  InstructionBuilder(const Kernels &kernels, const BufferPlan &plan)
      : kernels(kernels), plan(plan) {}

  runtime::Block build(Block &block) {
    runtime::Block instructions;
    for (Operation &op : block) {
      auto add = [&](auto instruction) {
        instructions.push_back({std::move(instruction), describeLocation(&op)});
      };
      for (const Move &move : plan.movesBefore.lookup(&op))
        add(runtime::Copy{plan.getAddress(move.source), plan.getAddress(move.target),
                          move.sizeBytes});
      if (isLibraryCall(&op))
        add(convertCall(&op));
      TypeSwitch<Operation *>(&op)
          .Case<func::CallOp, spmd::CollectiveOpInterface, spmd::WaitOp, spmd::RankIndexOp,
                scf::ForOp, scf::WhileOp, scf::IndexSwitchOp>(
              [&](auto typed) { add(convert(typed)); });
    }
    return instructions;
  }

private:
  runtime::Launch convert(func::CallOp op) {
    runtime::Launch launch{static_cast<int64_t>(kernels.getNumber(op)), {}};
    for (ValueRange values : {ValueRange(op.getOperands()), ValueRange(op.getResults())})
      for (Value value : values)
        launch.buffers.push_back(plan.getAddress(value));
    return launch;
  }

  runtime::LibraryCall convertCall(Operation *op) {
    runtime::LibraryCall call =
        buildLibraryCall(op, [&](Value value) { return plan.getAddress(value); });
    if (auto workspace = plan.workspaces.find(op); workspace != plan.workspaces.end()) {
      call.workspace = plan.getAddress(Place{workspace->second});
      call.workspaceBytes = plan.buffers[workspace->second].sizeBytes;
    }
    return call;
  }

  runtime::Collective convert(spmd::CollectiveOpInterface op) {
    runtime::Collective collective = describeCollective(op, plan);
    if (op.getStart())
      collective.ticket = tickets.try_emplace(op, tickets.size()).first->second;
    return collective;
  }

  runtime::Wait convert(spmd::WaitOp op) { return {tickets.at(op.getOperand(0).getDefiningOp())}; }

  runtime::RankIndex convert(spmd::RankIndexOp op) {
    return {getAxes(op, op.getAxes()), plan.getAddress(op.getResult())};
  }

  runtime::For convert(scf::ForOp op) {
    return {*getConstantIntValue(op.getLowerBound()), *getConstantIntValue(op.getUpperBound()),
            *getConstantIntValue(op.getStep()), plan.getAddress(op.getInductionVar()),
            build(*op.getBody())};
  }

  runtime::While convert(scf::WhileOp op) {
    return {build(*op.getBeforeBody()), plan.getAddress(op.getConditionOp().getCondition()),
            build(*op.getAfterBody())};
  }

  runtime::Case convert(scf::IndexSwitchOp op) {
    runtime::Case choice{plan.getAddress(op.getArg()), {}};
    for (Region &region : op.getCaseRegions())
      choice.branches.push_back(build(region.front()));
    choice.branches.push_back(build(op.getDefaultBlock()));
    return choice;
  }

  const Kernels &kernels;
  const BufferPlan &plan;
  DenseMap<Operation *, int64_t> tickets;
};

std::vector<ArenaBuffer> describeBuffers(const BufferPlan &plan) {
  std::vector<ArenaBuffer> buffers;
  for (auto [index, lifetime] : llvm::enumerate(plan.buffers)) {
    Value value = plan.firstOccupants.lookup(index);
    if (!value)
      continue;
    auto argument = dyn_cast<BlockArgument>(value);
    bool isOfStep = argument && isa<func::FuncOp>(argument.getOwner()->getParentOp());
    buffers.push_back({lifetime.sizeBytes, lifetime.begin, lifetime.end, value.getType(),
                       value.getLoc(),
                       isOfStep ? std::optional(argument.getArgNumber()) : std::nullopt,
                       isa_and_nonnull<spmd::AllGatherOp>(value.getDefiningOp())});
  }
  return buffers;
}

LogicalResult checkSignature(func::FuncOp step, const runtime::Signature &signature) {
  if (signature.arguments.size() != step.getNumArguments() ||
      signature.results.size() != step.getNumResults())
    return step.emitError("the signature does not list this step's arguments and results");
  DenseSet<int64_t> taken;
  for (auto [number, argument] : llvm::enumerate(signature.arguments)) {
    std::optional<int64_t> result = argument.stateResult;
    if (result &&
        (*result < 0 || *result >= step.getNumResults() || !taken.insert(*result).second ||
         step.getResultTypes()[*result] != step.getArgumentTypes()[number]))
      return emitError(step.getLoc())
             << "result " << *result << " cannot replace argument " << number
             << "; state needs a result of its own, of the same type";
  }
  return success();
}

} // namespace

runtime::Collective describeCollective(spmd::CollectiveOpInterface op, const BufferPlan &plan) {
  runtime::Collective collective;
  collective.kind = getCollectiveKind(op);
  collective.axes = getAxes(op, op.getAxes());
  auto reduction = TypeSwitch<Operation *, spmd::Reduction>(op)
                       .Case<spmd::AllReduceOp, spmd::ReduceScatterOp, spmd::ReduceOp>(
                           [](auto typed) { return typed.getReduction(); })
                       .Default([](Operation *) { return spmd::Reduction::Sum; });
  collective.reduction = toReduction(reduction);
  bool isUnsigned =
      reduction == spmd::Reduction::UnsignedMax || reduction == spmd::Reduction::UnsignedMin;
  auto dims = op->getAttrOfType<DenseI64ArrayAttr>("dims");
  for (auto [number, source, result] : llvm::enumerate(op->getOperands(), op->getResults())) {
    runtime::Transfer &transfer = collective.transfers.emplace_back(
        runtime::Transfer{plan.getAddress(source), plan.getAddress(result),
                          toElementType(elementTypeOf(source), isUnsigned), 1, countOf(source)});
    if (!dims || countOf(source) == 0)
      continue;
    int64_t wholeCount = std::max(countOf(source), countOf(result));
    transfer.rows = product(shapeOf(source).take_front(dims[number]));
    transfer.columns = wholeCount / transfer.rows / spmd::getGroupSize(op, op.getAxes());
  }
  if (auto root = op->getAttrOfType<IntegerAttr>("root"))
    collective.root = root.getInt();
  if (auto permute = dyn_cast<spmd::PermuteOp>(*op))
    collective.sources = permute.getSources();
  return collective;
}

runtime::Signature getBareSignature(func::FuncOp step) {
  runtime::Signature signature;
  signature.arguments.resize(step.getNumArguments());
  signature.results.resize(step.getNumResults());
  for (auto [number, argument] : llvm::enumerate(signature.arguments))
    if (auto result = step.getArgAttrOfType<IntegerAttr>(number, "shoal.state"))
      argument.stateResult = result.getInt();
  return signature;
}

FailureOr<runtime::Program> schedule(func::FuncOp step, const Kernels &kernels,
                                     runtime::Signature signature, bool isForGpu,
                                     std::vector<ArenaBuffer> *buffers) {
  Operation *stranger = nullptr;
  walkStep(step.front(), [&](Operation *op) {
    if (!stranger && !isSchedulable(op, kernels))
      stranger = op;
  });
  if (stranger)
    return emitError(stranger->getLoc())
           << "cannot generate code for this '" << stranger->getName()
           << "'; lowering needs partitioned IR in core form, as --shoal-parallelize prints it";
  if (failed(checkSignature(step, signature)))
    return failure();

  auto stateResults = llvm::map_to_vector(
      signature.arguments, [](const runtime::Argument &argument) { return argument.stateResult; });
  BufferPlan plan = planBuffers(step, kernels, stateResults, isForGpu);
  for (auto [argument, value] : llvm::zip(signature.arguments, step.getArguments()))
    argument.tensor.offsetBytes = plan.getAddress(value).offsetBytes;
  for (auto [result, place] : llvm::zip(signature.results, plan.results))
    result.offsetBytes = plan.getAddress(place).offsetBytes;

  if (buffers)
    *buffers = describeBuffers(plan);

  runtime::Program program;
  program.signature = std::move(signature);
  program.arenaBytes = plan.arenaBytes;
  program.step = InstructionBuilder(kernels, plan).build(step.front());
  program.constants = std::move(plan.constants);
  for (const KernelPlan &kernel : kernels.getPlans())
    program.kernels.push_back({kernel.entry.getSymName().str(), 1, 0, kernel.getTrafficBytes()});
  return program;
}

} // namespace shoal::codegen
