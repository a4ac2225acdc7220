#include "shoal/Analysis/BatchAnalysis.h"

#include "shoal/Analysis/Carries.h"

using namespace mlir;

namespace shoal {
namespace {

struct Candidate {
  DimensionClass dimensions;
  /// The members that are arguments but not state, in the order of the arguments.
  SmallVector<ValuePart> inputs;
  bool touchesState = false;
  double elements = 0;

  /// More is better. Lengths are never compared: batch, sequence and hidden size may all be 8.
  auto getMerit() const {
    double work = dimensions.isIndexedByLoop ? dimensions.flops / 2 : dimensions.flops;
    bool hasInputs = !inputs.empty();
    spmd::Shard shard = hasInputs ? inputs.front().shard : spmd::Shard();
    return std::tuple(work, !touchesState, hasInputs, work > 0 ? 0 : elements,
                      -dimensions.sentBytes, -shard.dim, -shard.outer);
  }
};

unsigned getArgumentNumber(const ValuePart &part) {
  return cast<BlockArgument>(part.value).getArgNumber();
}

Candidate describe(func::FuncOp step, DimensionClass dimensions, const DenseSet<Value> &state) {
  Candidate candidate{std::move(dimensions), {}};
  for (ValuePart member : candidate.dimensions.members) {
    candidate.elements += ShapedType::getNumElements(getShape(member.value));
    if (state.contains(member.value))
      candidate.touchesState = true;
    else if (isa<BlockArgument>(member.value) && member.value.getParentBlock() == &step.front())
      candidate.inputs.push_back(member);
  }
  llvm::sort(candidate.inputs, [](const ValuePart &a, const ValuePart &b) {
    return std::pair(getArgumentNumber(a), a.shard.dim) <
           std::pair(getArgumentNumber(b), b.shard.dim);
  });
  return candidate;
}

/// The classes of `named`, of every argument's dimensions, and of every contraction's. The last
/// find a batch that is only part of an argument's dimension, as with micro-batches.
std::vector<Candidate> listCandidates(func::FuncOp step, ArrayRef<ValuePart> named,
                                      RuleCache &rules) {
  DenseSet<Value> state;
  SmallVector<Value> seeds;
  for (BlockArgument argument : step.getArguments()) {
    if (std::optional<unsigned> result = getStateResult(step, argument.getArgNumber()))
      state.insert_range(ArrayRef<Value>{argument, step.front().back().getOperand(*result)});
    else
      seeds.push_back(argument);
  }
  // An input that becomes state, such as the last batch seen, is still an input.
  for (Value input : seeds)
    state.erase(input);
  for (Operation *op : listOps(step.front()))
    if (rules[op].flops > 0)
      llvm::append_range(seeds, op->getOperands());

  std::vector<Candidate> candidates;
  DimensionTracer tracer(rules);
  auto trace = [&](ValuePart seed) {
    if (std::optional<DimensionClass> dimensions = tracer.trace(seed))
      candidates.push_back(describe(step, std::move(*dimensions), state));
  };
  llvm::for_each(named, trace);
  for (Value seed : seeds)
    for (auto [dim, length] : llvm::enumerate(getShape(seed)))
      if (length > 1)
        trace({seed, {int64_t(dim)}});
  return candidates;
}

bool contains(const ValuePart &whole, const ValuePart &part) {
  return whole.value == part.value && whole.shard.dim == part.shard.dim &&
         part.shard.outer % whole.shard.outer == 0 && part.shard.inner % whole.shard.inner == 0;
}

/// Drops a class that is part of a longer one that covers as much: it would keep fewer ranks busy.
void dropNarrower(std::vector<Candidate> &candidates) {
  DenseMap<Value, SmallVector<std::pair<ValuePart, double>>> usable;
  for (const Candidate &candidate : candidates)
    if (!candidate.dimensions.isIndexedByLoop)
      for (const ValuePart &input : candidate.inputs)
        usable[input.value].push_back({input, candidate.dimensions.flops});
  llvm::erase_if(candidates, [&](const Candidate &candidate) {
    return llvm::any_of(candidate.inputs, [&](const ValuePart &input) {
      return llvm::any_of(usable[input.value], [&](const auto &other) {
        return contains(other.first, input) && other.first.shard != input.shard &&
               other.second >= candidate.dimensions.flops;
      });
    });
  });
}

/// Keeps the classes that the user's choice allows, and that could be a batch.
void dropUnfit(std::vector<Candidate> &candidates, ArrayRef<ValuePart> named) {
  if (!named.empty()) {
    llvm::erase_if(candidates, [&](const Candidate &candidate) {
      return llvm::none_of(candidate.inputs, [&](const ValuePart &input) {
        return llvm::any_of(named, [&](const ValuePart &part) { return contains(part, input); });
      });
    });
    return;
  }
  // State has a batch dimension only rarely, as when a recurrent state outlives the step.
  bool hasCleanChoice = llvm::any_of(candidates, [](const Candidate &candidate) {
    return !candidate.touchesState && !candidate.inputs.empty() && candidate.dimensions.flops > 0;
  });
  llvm::erase_if(candidates, [&](const Candidate &candidate) {
    if (candidate.touchesState)
      return hasCleanChoice || candidate.inputs.empty();
    return candidate.inputs.empty() && candidate.dimensions.flops == 0;
  });
}

} // namespace

std::vector<DimensionClass> findBatch(func::FuncOp step, ArrayRef<ValuePart> named,
                                      RuleCache &rules) {
  std::vector<Candidate> candidates = listCandidates(step, named, rules);
  dropUnfit(candidates, named);
  dropNarrower(candidates);
  llvm::stable_sort(candidates, [](const Candidate &a, const Candidate &b) {
    return a.getMerit() > b.getMerit();
  });

  std::vector<DimensionClass> batch;
  DenseSet<Operation *> divided;
  DenseSet<Value> taken;
  for (Candidate &candidate : candidates) {
    double newFlops = 0;
    for (Operation *op : candidate.dimensions.ops)
      if (!divided.contains(op))
        newFlops += countRuns(op) * rules[op].flops;
    // In a mixture of experts, the experts' slots may have more work than the inputs' rows do.
    bool bringsInputs = taken.empty() && !candidate.inputs.empty();
    bool addsWork =
        newFlops > (bringsInputs ? 0 : candidate.dimensions.flops / 2) && !candidate.touchesState;
    bool isFree = llvm::none_of(
        candidate.inputs, [&](const ValuePart &input) { return taken.contains(input.value); });
    if (!batch.empty() && !(isFree && (addsWork || !named.empty())))
      continue;
    divided.insert_range(candidate.dimensions.ops);
    for (const ValuePart &input : candidate.inputs)
      taken.insert(input.value);
    batch.push_back(std::move(candidate.dimensions));
  }
  return batch;
}

} // namespace shoal
