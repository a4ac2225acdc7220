#include "PassSupport.h"

#include <deque>

using namespace mlir;

namespace shoal {
#define GEN_PASS_DEF_INFERSTATEPASS
#include "shoal/Transforms/Passes.h.inc"

namespace {

using StateMap = std::map<unsigned, unsigned>;
constexpr StringLiteral aliasAttrName = "tf.aliasing_output";
constexpr StringLiteral donorAttrName = "jax.buffer_donor";

/// Signedness is part of the user's type, though not of ours.
using UserType = std::pair<Type, unsigned>;

UserType getArgumentType(func::FuncOp step, unsigned index) {
  return {step.getArgumentTypes()[index], bool(step.getArgAttr(index, unsignedAttrName))};
}

UserType getResultType(func::FuncOp step, unsigned index) {
  return {step.getResultTypes()[index], bool(step.getResultAttr(index, unsignedAttrName))};
}

bool anyArgumentHas(func::FuncOp step, StringRef name) {
  return llvm::any_of(llvm::seq(step.getNumArguments()),
                      [&](unsigned argument) { return bool(step.getArgAttr(argument, name)); });
}

StateMap readMarks(func::FuncOp step) {
  StateMap state;
  for (unsigned argument : llvm::seq(step.getNumArguments()))
    if (std::optional<unsigned> result = getStateResult(step, argument))
      state[argument] = *result;
  return state;
}

StateMap readDonations(func::FuncOp step, const llvm::BitVector &isBatch) {
  StateMap state;
  llvm::SmallDenseSet<uint64_t> taken;
  for (unsigned argument : llvm::seq(step.getNumArguments())) {
    auto alias = step.getArgAttrOfType<IntegerAttr>(argument, aliasAttrName);
    if (!alias || isBatch[argument])
      continue;
    unsigned result = alias.getValue().getLimitedValue(INT32_MAX);
    // An alias only lends a buffer, so it may be of another type that is as large.
    if (result < step.getNumResults() &&
        getArgumentType(step, argument) != getResultType(step, result))
      continue;
    state[argument] = result;
    taken.insert(result);
  }
  DenseMap<UserType, std::deque<unsigned>> unclaimed;
  for (unsigned result : llvm::seq(step.getNumResults()))
    if (!taken.contains(result))
      unclaimed[getResultType(step, result)].push_back(result);
  for (unsigned argument : llvm::seq(step.getNumArguments())) {
    auto donor = step.getArgAttrOfType<BoolAttr>(argument, donorAttrName);
    std::deque<unsigned> &results = unclaimed[getArgumentType(step, argument)];
    if (!donor || !donor.getValue() || isBatch[argument] || results.empty() ||
        state.contains(argument))
      continue;
    state[argument] = results.front();
    results.pop_front();
  }
  return state;
}

StateMap matchLeading(func::FuncOp step, const llvm::BitVector &isBatch) {
  StateMap state;
  for (unsigned index : llvm::seq(std::min(step.getNumArguments(), step.getNumResults()))) {
    if (isBatch[index] || getArgumentType(step, index) != getResultType(step, index))
      break;
    state[index] = index;
  }
  return state.size() < step.getNumArguments() ? state : StateMap();
}

struct InferStatePass : impl::InferStatePassBase<InferStatePass> {
  using Base::Base;

  FailureOr<StateMap> infer(func::FuncOp step, const llvm::BitVector &isBatch) {
    if (StringRef(state).equals_insensitive("none"))
      return StateMap();
    if (!state.empty())
      return parseArgumentMap(step, "state", "argument:result", state);
    if (anyArgumentHas(step, stateAttrName))
      return readMarks(step);
    if (anyArgumentHas(step, aliasAttrName) || anyArgumentHas(step, donorAttrName))
      return readDonations(step, isBatch);
    return matchLeading(step, isBatch);
  }

  LogicalResult run(func::FuncOp step) {
    auto named = parseBatchArguments(step, batchArguments);
    if (failed(named))
      return failure();
    llvm::BitVector isBatch(step.getNumArguments());
    for (unsigned argument : llvm::seq(step.getNumArguments()))
      isBatch[argument] = named->contains(argument) || (step.getArgAttr(argument, batchAttrName) &&
                                                        !getStateResult(step, argument));
    FailureOr<StateMap> found = infer(step, isBatch);
    if (failed(found))
      return failure();

    auto attributes = BoundaryAttributes::ofArguments(step);
    for (unsigned argument : llvm::seq(step.getNumArguments()))
      attributes[argument].erase(stateAttrName);
    for (auto [argument, result] : *found) {
      if (isBatch[argument])
        return emitError(step.getArgument(argument).getLoc())
               << describeArgument(step, argument)
               << " is named both as state and as a batch; it can be only one";
      attributes[argument].set(stateAttrName, Builder(step).getI64IntegerAttr(result));
    }
    attributes.apply();
    return verifyStep(step);
  }

  void runOnOperation() override {
    if (failed(transformStep(getOperation(), [&] { return run(getOperation()); })))
      signalPassFailure();
  }
};

} // namespace
} // namespace shoal
