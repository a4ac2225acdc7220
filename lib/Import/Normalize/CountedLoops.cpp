#include "Normalize/Steps.h"

#include "Support/Constants.h"
#include "Support/Scalar.h"
#include "shoal/Dialect/Prim/PrimOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace shoal::importer {
namespace {

constexpr int64_t maxUnrolledTrips = 8;
constexpr int64_t maxUnrolledOps = 1024;

/// Holds any 64-bit integer, signed or not, and their sums.
using Wide = __int128;

std::optional<APInt> integerValue(Value value) {
  if (auto number = dyn_cast_if_present<IntegerAttr>(Evaluator().evaluate(value)))
    return number.getValue();
  return std::nullopt;
}

/// Follows a scalar back through the casts that stand for boxing an `index`.
Value traceInteger(Value value) {
  value = traceScalar(value);
  while (auto cast = value.getDefiningOp<arith::IndexCastOp>()) {
    if (!cast.getIn().getType().isInteger(64) && !cast.getType().isInteger(64))
      break;
    value = traceScalar(cast.getIn());
  }
  return value;
}

/// An integer carry that starts at a constant and moves by a constant.
struct Counter {
  APInt start, step;
};

std::optional<Counter> matchCounter(Value initial, Value carry, Value next) {
  auto type = dyn_cast<RankedTensorType>(carry.getType());
  if (!type || type.getRank() != 0)
    return std::nullopt;
  Operation *update = traceInteger(next).getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::SubIOp>(update))
    return std::nullopt;
  Value moved = update->getOperand(0), amount = update->getOperand(1);
  if (isa<arith::AddIOp>(update) && traceInteger(amount) == carry)
    std::swap(moved, amount);
  if (traceInteger(moved) != carry)
    return std::nullopt;
  std::optional<APInt> start = integerValue(initial), step = integerValue(amount);
  if (!start || !step)
    return std::nullopt;
  return Counter{*start, isa<arith::AddIOp>(update) ? *step : -*step};
}

/// How often `counter predicate bound` holds before it first fails; nothing if the counter would
/// wrap around first.
std::optional<int64_t> countTrips(const Counter &counter, CmpIPredicate predicate,
                                  const APInt &bound) {
  if (!arith::applyCmpPredicate(predicate, counter.start, bound))
    return 0;
  using enum CmpIPredicate;
  bool isUnsigned = llvm::is_contained({ult, ule, ugt, uge}, predicate);
  auto widen = [&](const APInt &x) -> Wide {
    return isUnsigned ? Wide(x.getZExtValue()) : Wide(x.getSExtValue());
  };
  Wide start = widen(counter.start), step = counter.step.getSExtValue();
  Wide distance = widen(bound) - start;
  bool rises =
      llvm::is_contained({slt, sle, ult, ule}, predicate) || (predicate == ne && distance > 0);
  if (predicate == eq || step == 0 || rises != (step > 0) ||
      (predicate == ne && distance % step != 0))
    return std::nullopt;
  bool isInclusive = llvm::is_contained({sle, ule, sge, uge}, predicate);
  Wide trips = (distance / step) + (isInclusive || distance % step != 0 ? 1 : 0);
  Wide end = start + (trips * step);
  if (trips > INT64_MAX ||
      widen(APInt(64, static_cast<uint64_t>(end)).trunc(bound.getBitWidth())) != end)
    return std::nullopt;
  return static_cast<int64_t>(trips);
}

/// The predicate that holds with the operands swapped.
CmpIPredicate mirrored(CmpIPredicate predicate) {
  using enum CmpIPredicate;
  for (auto [less, greater] : {std::pair(slt, sgt), {sle, sge}, {ult, ugt}, {ule, uge}})
    if (predicate == less || predicate == greater)
      return predicate == less ? greater : less;
  return predicate;
}

/// Whether the loop's first region only computes the condition.
bool forwardsCarries(scf::WhileOp loop) {
  if (!llvm::equal(loop.getInits().getTypes(), loop.getResultTypes()))
    return false;
  for (auto [carry, forwarded, result, used] :
       llvm::zip_equal(loop.getBeforeArguments(), loop.getConditionOp().getArgs(),
                       loop.getResults(), loop.getAfterArguments()))
    if (carry != forwarded && !(result.use_empty() && used.use_empty()))
      return false;
  return llvm::all_of(loop.getBeforeBody()->without_terminator(),
                      [](Operation &op) { return isMemoryEffectFree(&op); });
}

std::optional<int64_t> countTrips(scf::WhileOp loop) {
  auto test = traceScalar(loop.getConditionOp().getCondition()).getDefiningOp<arith::CmpIOp>();
  if (!test || !forwardsCarries(loop))
    return std::nullopt;
  for (unsigned side : {0, 1}) {
    auto carry = dyn_cast<BlockArgument>(traceInteger(test->getOperand(side)));
    std::optional<APInt> bound = integerValue(test->getOperand(1 - side));
    if (!carry || carry.getOwner() != loop.getBeforeBody() || !bound)
      continue;
    unsigned i = carry.getArgNumber();
    if (auto counter = matchCounter(loop.getInits()[i], loop.getAfterArguments()[i],
                                    loop.getYieldOp().getOperand(i)))
      return countTrips(*counter, side == 0 ? test.getPredicate() : mirrored(test.getPredicate()),
                        *bound);
  }
  return std::nullopt;
}

/// The bounds of a loop in the core form.
struct Bounds {
  int64_t lower, step, trips;

  explicit Bounds(scf::ForOp loop)
      : lower(getConstantIntValue(loop.getLowerBound()).value()),
        step(getConstantIntValue(loop.getStep()).value()) {
    Wide distance = Wide(getConstantIntValue(loop.getUpperBound()).value()) - lower;
    trips = static_cast<int64_t>(std::clamp<Wide>((distance + step - 1) / step, 0, INT64_MAX));
  }
};

Value buildCounter(TensorBuilder &b, scf::ForOp loop, const Counter &counter) {
  Bounds bounds(loop);
  Value trip = loop.getInductionVar();
  if (bounds.lower != 0)
    trip = arith::SubIOp::create(b, trip, loop.getLowerBound());
  if (bounds.step != 1)
    trip = arith::DivSIOp::create(b, trip, loop.getStep());
  Scalar value(b,
               arith::IndexCastOp::create(b, b.getIntegerType(counter.step.getBitWidth()), trip));
  if (!counter.step.isOne())
    value = value * value.like(counter.step);
  return buildBox(b, counter.start.isZero() ? value : value + value.like(counter.start));
}

/// Whether unrolled copies of `op` can become part of one kernel.
bool fuses(Operation &op) {
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return generic.getNumReductionLoops() == 0;
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return slice.getOffsets().empty() && slice.getType().getNumElements() == 1;
  if (auto reshape = dyn_cast<prim::ReshapeOp>(op))
    return reshape.getType().getNumElements() == 1;
  return isa<tensor::EmptyOp, tensor::FromElementsOp, scf::YieldOp>(op) ||
         isa_and_present<arith::ArithDialect>(op.getDialect());
}

} // namespace

Replacement raiseCountedWhile(TensorBuilder &b, Operation *op) {
  auto loop = dyn_cast<scf::WhileOp>(op);
  std::optional<int64_t> trips = loop ? countTrips(loop) : std::nullopt;
  if (!trips)
    return std::nullopt;
  Value zero = arith::ConstantIndexOp::create(b, 0),
        end = arith::ConstantIndexOp::create(b, *trips);
  auto counted =
      scf::ForOp::create(b, zero, end, arith::ConstantIndexOp::create(b, 1), loop.getInits());
  counted.getRegion().takeBody(loop.getAfter());
  counted.getBody()->insertArgument(0U, b.getIndexType(), b.getLoc());
  return counted.getResults();
}

Replacement replaceCounters(TensorBuilder &b, Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop)
    return std::nullopt;
  for (auto [initial, carry, next, result] : llvm::zip_equal(
           loop.getInits(), loop.getRegionIterArgs(), loop.getYieldedValues(), loop.getResults())) {
    std::optional<Counter> counter = matchCounter(initial, carry, next);
    if (!counter)
      continue;
    APInt end = counter->start + counter->step * Bounds(loop).trips;
    b.setInsertionPoint(loop);
    result.replaceAllUsesWith(b.splat({}, b.getIntegerAttr(elementOf(carry), end)));
    b.setInsertionPointToStart(loop.getBody());
    carry.replaceAllUsesWith(buildCounter(b, loop, *counter));
  }
  return std::nullopt;
}

Replacement unrollTinyLoop(TensorBuilder &b, Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop)
    return std::nullopt;
  Bounds bounds(loop);
  Block &body = *loop.getBody();
  if (bounds.trips > 1 && (bounds.trips > maxUnrolledTrips || !llvm::all_of(body, fuses) ||
                           bounds.trips * std::ssize(body.getOperations()) > maxUnrolledOps))
    return std::nullopt;
  Values carries = loop.getInits();
  for (int64_t trip = 0; trip < bounds.trips; ++trip) {
    carries.insert(carries.begin(),
                   arith::ConstantIndexOp::create(b, bounds.lower + (trip * bounds.step)));
    carries = b.inlineBlock(body, carries);
  }
  return carries;
}

} // namespace shoal::importer
