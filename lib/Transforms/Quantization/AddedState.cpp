#include "AddedState.h"

#include "../PassSupport.h"
#include "shoal/Dialect/Prim/TensorBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace shoal {

bool AddedState::canServe(Operation *op) {
  for (op = op->getParentOp(); !isa<func::FuncOp>(op); op = op->getParentOp())
    if (!isa<scf::ForOp>(op) || !cast<scf::ForOp>(op).getStaticTripCount() || getTripCount(op) == 0)
      return false;
  return true;
}

/// Outermost first.
static SmallVector<scf::ForOp> getLoopsAround(Operation *op) {
  SmallVector<scf::ForOp> loops;
  while ((op = op->getParentOfType<scf::ForOp>()))
    loops.insert(loops.begin(), cast<scf::ForOp>(op));
  return loops;
}

/// Counts the runs of a body inside `loops`.
static Value buildRunIndex(ImplicitLocOpBuilder &builder, MutableArrayRef<scf::ForOp> loops) {
  Value run = arith::ConstantIndexOp::create(builder, 0);
  for (scf::ForOp loop : loops) {
    Value trips = arith::ConstantIndexOp::create(builder, getTripCount(loop));
    Value done = arith::SubIOp::create(builder, loop.getInductionVar(), loop.getLowerBound());
    run = arith::AddIOp::create(builder, arith::MulIOp::create(builder, run, trips),
                                arith::DivUIOp::create(builder, done, loop.getStep()));
  }
  return run;
}

void AddedState::add(Operation *user, TypeRange types,
                     function_ref<SmallVector<Value>(ValueRange)> update) {
  SmallVector<scf::ForOp> loops = getLoopsAround(user);
  int64_t runs = 1;
  for (scf::ForOp loop : loops)
    runs *= getTripCount(loop);
  // Each is a stack with one entry for each run, which the loops carry.
  SmallVector<Value> stacks;
  for (Type type : types) {
    auto tensor = cast<RankedTensorType>(type);
    SmallVector<int64_t> shape = {runs};
    llvm::append_range(shape, tensor.getShape());
    stacks.push_back(step.front().addArgument(tensor.clone(shape), user->getLoc()));
  }
  IRRewriter rewriter(step.getContext());
  for (scf::ForOp &loop : loops) {
    auto carry = [](OpBuilder &, Location, ArrayRef<BlockArgument> values) {
      return SmallVector<Value>(values.begin(), values.end());
    };
    loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(rewriter, stacks, false, carry));
    stacks.assign(loop.getRegionIterArgs().take_back(types.size()).begin(),
                  loop.getRegionIterArgs().end());
  }

  TensorBuilder builder(user->getLoc(), user);
  OpFoldResult run = builder.getIndexAttr(0);
  if (runs > 1)
    run = buildRunIndex(builder, loops);
  SmallVector<Value> old =
      llvm::map_to_vector(stacks, [&](Value stack) { return builder.takeEntry(stack, run); });
  for (auto [stack, value] : llvm::zip_equal(stacks, update(old)))
    stack = builder.putEntry(stack, run, value);
  for (scf::ForOp loop : llvm::reverse(loops)) {
    Operation *yield = loop.getBody()->getTerminator();
    yield->setOperands(yield->getNumOperands() - stacks.size(), stacks.size(), stacks);
    stacks = llvm::to_vector_of<Value>(loop.getResults().take_back(stacks.size()));
  }
  Operation *end = getReturn(step);
  end->insertOperands(end->getNumOperands(), stacks);
}

/// Errors mean something only to the plan that made them, so their names tell plans apart.
static std::string namePlan(func::FuncOp step) {
  std::string plan;
  llvm::raw_string_ostream out(plan);
  out << spmd::getMesh(step);
  for (BlockArgument argument : step.getArguments())
    out << argument.getType();
  return llvm::formatv("error_feedback.{0:x-8}", uint32_t(llvm::xxh3_64bits(plan)));
}

void AddedState::finish() {
  Operation *end = getReturn(step);
  ValueRange newValues = end->getOperands().drop_front(step.getNumResults());
  if (newValues.empty())
    return;
  Builder builder(step);
  spmd::MeshAttr mesh = spmd::getMesh(step);
  auto layout = builder.getAttr<spmd::LayoutAttr>(
      SmallVector<spmd::Placement>(mesh.getNumAxes(), spmd::Placement::shard({0})));
  std::string prefix = namePlan(step);
  SmallVector<DictionaryAttr> arguments, results;
  step.getAllArgAttrs(arguments);
  step.getAllResultAttrs(results);
  for (auto [index, value] : llvm::enumerate(newValues)) {
    SmallVector<int64_t> shape(getShape(value));
    shape[0] *= mesh.getNumRanks();
    NamedAttrList attributes;
    attributes.set(spmd::placementAttrName, layout);
    attributes.set(spmd::globalTypeAttrName,
                   TypeAttr::get(cast<RankedTensorType>(value.getType()).clone(shape)));
    attributes.set(nameAttrName, builder.getStringAttr(prefix + "." + Twine(index)));
    int64_t result = results.size();
    results.push_back(attributes.getDictionary(step.getContext()));
    attributes.set(stateAttrName, builder.getI64IntegerAttr(result));
    attributes.set(roleAttrName, builder.getStringAttr(getRoleName(Role::ErrorFeedback)));
    attributes.set(reasonAttrName, builder.getStringAttr("each rank keeps its own errors"));
    arguments.push_back(attributes.getDictionary(step.getContext()));
  }

  step.setFunctionType(
      builder.getFunctionType(step.front().getArgumentTypes(), end->getOperandTypes()));
  step.setAllArgAttrs(arguments);
  step.setAllResultAttrs(results);
}

} // namespace shoal
