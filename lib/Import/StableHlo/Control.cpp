// Loops, branches, and the ops that only pass values along.
#include "StableHlo/Lowerings.h"

#include "shoal/Dialect/Prim/PrimOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace shoal::importer {
namespace {

Values passThrough(SourceOp &op) { return op.inputs; }

Values lowerTupleElement(SourceOp &op) {
  auto tuple = dyn_cast<TupleType>(op.op->getOperand(0).getType());
  int64_t index = op.integer("index");
  if (!op.require(tuple && index >= 0 && std::cmp_less(index, tuple.size()),
                  "needs a tuple with an element {0}", index))
    return {};
  size_t first = flatten(tuple.getTypes().take_front(index)).size();
  return Values(ArrayRef(op.inputs).slice(first, flatten(tuple.getType(index)).size()));
}

Values lowerBarrier(SourceOp &op) {
  if (op.inputs.empty())
    return {};
  return prim::BarrierOp::create(op.b, ValueRange(op.inputs).getTypes(), op.inputs).getResults();
}

Values lowerWhile(SourceOp &op) {
  TensorBuilder &b = op.b;
  SmallVector<Type> written(op.op->getOperandTypes()), types = translatedTypes(written);
  SmallVector<Location> locs(types.size(), b.getLoc());
  auto loop = scf::WhileOp::create(b, types, op.inputs);
  OpBuilder::InsertionGuard guard(b);

  ValueRange carries = b.createBlock(&loop.getBefore(), {}, types, locs)->getArguments();
  Values condition = op.tensorRegion(0, carries, written, RankedTensorType::get({}, b.getI1Type()));
  if (!op.ok())
    return {};
  scf::ConditionOp::create(b, buildUnbox(b, condition[0], b.getI1Type()), carries);

  carries = b.createBlock(&loop.getAfter(), {}, types, locs)->getArguments();
  scf::YieldOp::create(b, op.tensorRegion(1, carries, written, written));
  return loop.getResults();
}

void buildBranch(SourceOp &op, unsigned branch, Region &target) {
  OpBuilder::InsertionGuard guard(op.b);
  op.b.createBlock(&target);
  scf::YieldOp::create(op.b, op.tensorRegion(branch, {}, {}, op.op->getResultTypes()));
}

Values buildIf(SourceOp &op, Value condition, unsigned whenTrue, unsigned whenFalse) {
  auto choice = scf::IfOp::create(op.b, translatedTypes(op.op->getResultTypes()), condition,
                                  /*addThenBlock=*/false, /*addElseBlock=*/false);
  buildBranch(op, whenTrue, choice.getThenRegion());
  buildBranch(op, whenFalse, choice.getElseRegion());
  return choice.getResults();
}

bool requireSelector(SourceOp &op, Type scalar) {
  Type type = RankedTensorType::get({}, scalar);
  return op.require(op.op->getOperand(0).getType() == type, "needs an operand of type {0}", type);
}

Values lowerIf(SourceOp &op) {
  if (!requireSelector(op, op.b.getI1Type()))
    return {};
  return buildIf(op, buildUnbox(op.b, op.inputs[0], op.b.getI1Type()), 0, 1);
}

/// An index that is out of range selects the last branch.
Values lowerCase(SourceOp &op) {
  TensorBuilder &b = op.b;
  unsigned branches = op.op->getNumRegions();
  if (!requireSelector(op, b.getI32Type()) || !op.require(branches > 0, "needs a branch"))
    return {};
  if (branches == 1)
    return op.tensorRegion(0, {}, {}, op.op->getResultTypes());
  if (branches == 2)
    return buildIf(op, equal(Scalar(b, buildUnbox(b, op.inputs[0], b.getI32Type())), 0), 0, 1);
  Shape cases = otherDims(branches - 1, {});
  auto choice = scf::IndexSwitchOp::create(b, translatedTypes(op.op->getResultTypes()),
                                           buildUnbox(b, op.inputs[0], b.getIndexType()), cases,
                                           cases.size());
  for (auto [branch, region] : llvm::enumerate(choice.getCaseRegions()))
    buildBranch(op, branch, region);
  buildBranch(op, branches - 1, choice.getDefaultRegion());
  return choice.getResults();
}

constexpr Lowering lowerings[] = {
    {"@LayoutConstraint", passThrough},
    {"@Sharding", passThrough},
    {"@annotate_device_placement", passThrough},
    {"@xla.sdy.FuncResultSharding", passThrough},
    {"after_all", passThrough, anyCount},
    {"case", lowerCase, 1, anyCount, anyCount},
    {"create_token", passThrough, 0},
    {"get_tuple_element", lowerTupleElement},
    {"if", lowerIf, 1, anyCount, 2},
    {"optimization_barrier", lowerBarrier, anyCount, anyCount},
    {"reshard", passThrough},
    {"sharding_constraint", passThrough},
    {"tuple", passThrough, anyCount},
    {"while", lowerWhile, anyCount, anyCount, 2},
};

} // namespace

ArrayRef<Lowering> controlLowerings() { return lowerings; }

} // namespace shoal::importer
