#include "StableHlo/Lowerings.h"

#include <cmath>

using namespace mlir;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace shoal::importer {
namespace {

using Args = ArrayRef<Scalar>;

Kinds kindOf(Type element) {
  if (element.isInteger())
    return element.isInteger(1) ? Bools : Integers;
  return Floats;
}

/// Booleans order as unsigned integers do.
bool isUnsigned(const SourceOp &op) {
  return op.element(0).isUnsignedInteger() || op.element(0).isInteger(1);
}

template <typename Op>
Scalar unary(SourceOp &, Args x) {
  return x[0].apply<Op>();
}

template <typename Op>
Scalar binary(SourceOp &, Args x) {
  return x[0].apply<Op>(x[1]);
}

Scalar add(SourceOp &, Args x) { return x[0].width() == 1 ? x[0] | x[1] : x[0] + x[1]; }
Scalar multiply(SourceOp &, Args x) { return x[0].width() == 1 ? x[0] & x[1] : x[0] * x[1]; }

Scalar maximum(SourceOp &op, Args x) {
  if (x[0].isFloat())
    return binary<arith::MaximumFOp>(op, x);
  if (x[0].width() == 1)
    return x[0] | x[1];
  return isUnsigned(op) ? binary<arith::MaxUIOp>(op, x) : binary<arith::MaxSIOp>(op, x);
}

Scalar minimum(SourceOp &op, Args x) {
  if (x[0].isFloat())
    return binary<arith::MinimumFOp>(op, x);
  if (x[0].width() == 1)
    return x[0] & x[1];
  return isUnsigned(op) ? binary<arith::MinUIOp>(op, x) : binary<arith::MinSIOp>(op, x);
}

Scalar clamp(SourceOp &op, Args x) { return minimum(op, {maximum(op, {x[1], x[0]}), x[2]}); }

/// The divisor, or 1 where dividing would trap. For MIN / -1, that also gives the answer.
Scalar safeDivisor(SourceOp &op, Args x) {
  Scalar traps = equal(x[1], 0);
  if (!isUnsigned(op))
    traps =
        traps | (equal(x[0], x[0].like(APInt::getSignedMinValue(x[0].width()))) & equal(x[1], -1));
  return select(traps, 1, x[1]);
}

Scalar divide(SourceOp &op, Args x) {
  if (x[0].isFloat())
    return x[0] / x[1];
  Scalar divisor = safeDivisor(op, x);
  return select(equal(x[1], 0), -1,
                isUnsigned(op) ? x[0].apply<arith::DivUIOp>(divisor) : x[0] / divisor);
}

Scalar remainder(SourceOp &op, Args x) {
  if (x[0].isFloat())
    return binary<arith::RemFOp>(op, x);
  Scalar divisor = safeDivisor(op, x);
  return select(equal(x[1], 0), x[0],
                isUnsigned(op) ? x[0].apply<arith::RemUIOp>(divisor)
                               : x[0].apply<arith::RemSIOp>(divisor));
}

Scalar power(SourceOp &op, Args x) {
  if (x[0].isFloat())
    return binary<math::PowFOp>(op, x);
  Scalar result = x[0].like(1), base = x[0];
  for (unsigned bit = 0; bit < x[0].width(); ++bit) {
    result = select(equal((x[1] >> bit) & 1, 0), result, result * base);
    base = base * base;
  }
  if (isUnsigned(op))
    return result;
  // A negative power truncates to zero, but for the bases 1 and -1, whose powers only alternate.
  return select((x[1] >= 0) | equal(x[0], 1) | equal(x[0], -1), result, 0);
}

Scalar multiplyHigh(SourceOp &op, Args x) {
  Value high = isUnsigned(op) ? arith::MulUIExtendedOp::create(op.b, x[0], x[1]).getHigh()
                              : arith::MulSIExtendedOp::create(op.b, x[0], x[1]).getHigh();
  return {op.b, high};
}

Scalar isShiftInRange(Args x) { return x[1].compare(CmpIPredicate::ult, x[1].like(x[1].width())); }
Scalar shiftLeft(SourceOp &, Args x) { return select(isShiftInRange(x), x[0] << x[1], 0); }
Scalar shiftRight(SourceOp &, Args x) { return select(isShiftInRange(x), x[0] >> x[1], 0); }

Scalar shiftRightArithmetic(SourceOp &, Args x) {
  return x[0].apply<arith::ShRSIOp>(x[1].apply<arith::MinUIOp>(x[1].like(x[1].width() - 1)));
}

Scalar absolute(SourceOp &op, Args x) {
  if (x[0].isFloat())
    return abs(x[0]);
  return isUnsigned(op) ? x[0] : select(x[0] < 0, -x[0], x[0]);
}

/// Zeros and NaN are their own signs.
Scalar sign(SourceOp &op, Args x) {
  if (isUnsigned(op))
    return minimum(op, {x[0], x[0].like(1)});
  return select(x[0] > 0, 1, select(x[0] < 0, -1, x[0]));
}

struct Comparison {
  StringRef direction;
  CmpFPredicate onFloats;
  CmpIPredicate onSigned, onUnsigned;
};

constexpr Comparison comparisons[] = {
    {"EQ", CmpFPredicate::OEQ, CmpIPredicate::eq, CmpIPredicate::eq},
    {"NE", CmpFPredicate::UNE, CmpIPredicate::ne, CmpIPredicate::ne},
    {"LT", CmpFPredicate::OLT, CmpIPredicate::slt, CmpIPredicate::ult},
    {"LE", CmpFPredicate::OLE, CmpIPredicate::sle, CmpIPredicate::ule},
    {"GT", CmpFPredicate::OGT, CmpIPredicate::sgt, CmpIPredicate::ugt},
    {"GE", CmpFPredicate::OGE, CmpIPredicate::sge, CmpIPredicate::uge},
};

Scalar compare(SourceOp &op, Args x) {
  StringRef direction = op.word("comparison_direction"), type = op.word("compare_type");
  const Comparison *found = llvm::find_if(
      comparisons, [&](const Comparison &comparison) { return comparison.direction == direction; });
  if (!op.require(found != std::end(comparisons),
                  "needs a direction of EQ, NE, LT, LE, GT or GE, but has '{0}'", direction) ||
      !op.require(
          llvm::is_contained({"", "NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"}, type),
          "has the unknown comparison type '{0}'", type))
    return x[0];
  if (!x[0].isFloat())
    return x[0].compare(isUnsigned(op) ? found->onUnsigned : found->onSigned, x[1]);
  if (type == "TOTALORDER")
    return totalOrderKey(x[0]).compare(found->onSigned, totalOrderKey(x[1]));
  return x[0].compare(found->onFloats, x[1]);
}

Scalar convert(SourceOp &op, Args x) {
  return {op.b, convertScalar(op.b, x[0], op.element(0), op.resultElement())};
}

/// Rounds to nearest even in a narrower format, whose subnormal numbers become zero.
Scalar reducePrecision(SourceOp &op, Args x) {
  int64_t exponentBits = op.integer("exponent_bits"), mantissaBits = op.integer("mantissa_bits");
  if (!op.require(exponentBits >= 1 && mantissaBits >= 0,
                  "needs at least 1 exponent bit and 0 mantissa bits"))
    return x[0];
  unsigned width = x[0].width();
  unsigned ownMantissa = cast<FloatType>(x[0].type()).getFPMantissaWidth() - 1;
  unsigned ownExponent = width - ownMantissa - 1;
  Scalar bits = x[0].bits();
  if (mantissaBits < ownMantissa) {
    auto dropped = static_cast<unsigned>(ownMantissa - mantissaBits);
    Scalar bias = ((bits >> dropped) & 1) + bits.like(APInt::getLowBitsSet(width, dropped - 1));
    bits = (bits + bias) & bits.like(APInt::getBitsSetFrom(width, dropped));
  }
  if (exponentBits < ownExponent) {
    uint64_t ownBias = (1ULL << (ownExponent - 1)) - 1, bias = (1ULL << (exponentBits - 1)) - 1;
    Scalar mask = bits.like(APInt::getBitsSet(width, ownMantissa, width - 1));
    Scalar exponent = bits & mask, zero = bits & bits.like(APInt::getSignMask(width));
    bits = select(exponent > bits.like(APInt(width, (ownBias + bias) << ownMantissa)), zero | mask,
                  bits);
    bits = select(exponent <= bits.like(APInt(width, (ownBias - bias) << ownMantissa)), zero, bits);
  }
  return select(x[0].isNaN(), x[0], bits.bitcast(x[0].type()));
}

Scalar nextAfter(SourceOp &, Args x) {
  Scalar bits = x[0].bits();
  Scalar towardZero = ((x[0] > x[1]) & (x[0] > 0)) | ((x[0] < x[1]) & (x[0] < 0));
  Scalar smallest = (x[1].bits() & bits.like(APInt::getSignMask(bits.width()))) | 1;
  Scalar next = select(equal(x[0], 0), smallest, select(towardZero, bits - 1, bits + 1));
  return select(x[0].isNaN() | x[1].isNaN(), NAN,
                select(equal(x[0], x[1]), x[1], next.bitcast(x[0].type())));
}

constexpr ElementwiseLowering lowerings[] = {
    {"@mhlo.erf", 1, Floats, unary<math::ErfOp>},
    {"@mhlo.tan", 1, Floats, unary<math::TanOp>},
    {"abs", 1, Numbers, absolute},
    {"acos", 1, Floats, unary<math::AcosOp>},
    {"acosh", 1, Floats, unary<math::AcoshOp>},
    {"add", 2, AllKinds, add},
    {"and", 2, Logical, binary<arith::AndIOp>},
    {"asin", 1, Floats, unary<math::AsinOp>},
    {"asinh", 1, Floats, unary<math::AsinhOp>},
    {"atan", 1, Floats, unary<math::AtanOp>},
    {"atan2", 2, Floats, binary<math::Atan2Op>},
    {"atanh", 1, Floats, unary<math::AtanhOp>},
    {"cbrt", 1, Floats, unary<math::CbrtOp>},
    {"ceil", 1, Floats, unary<math::CeilOp>},
    {"clamp", 3, AllKinds, clamp},
    {"compare", 2, AllKinds, compare},
    {"convert", 1, AllKinds, convert},
    {"cosh", 1, Floats, unary<math::CoshOp>},
    {"cosine", 1, Floats, unary<math::CosOp>},
    {"count_leading_zeros", 1, Integers, unary<math::CountLeadingZerosOp>},
    {"divide", 2, Numbers, divide},
    {"erf", 1, Floats, unary<math::ErfOp>},
    {"erfc", 1, Floats, unary<math::ErfcOp>},
    {"exp2", 1, Floats, unary<math::Exp2Op>},
    {"exponential", 1, Floats, unary<math::ExpOp>},
    {"exponential_minus_one", 1, Floats, unary<math::ExpM1Op>},
    {"floor", 1, Floats, unary<math::FloorOp>},
    {"fma", 3, Floats, [](SourceOp &, Args x) { return x[0].apply<math::FmaOp>(x[1], x[2]); }},
    {"imag", 1, Floats, [](SourceOp &, Args x) { return x[0].like(0); }},
    {"is_finite", 1, Floats, [](SourceOp &, Args x) { return abs(x[0]) < INFINITY; }},
    {"is_inf", 1, Floats, [](SourceOp &, Args x) { return equal(abs(x[0]), INFINITY); }},
    {"is_neg_inf", 1, Floats, [](SourceOp &, Args x) { return equal(x[0], -INFINITY); }},
    {"is_pos_inf", 1, Floats, [](SourceOp &, Args x) { return equal(x[0], INFINITY); }},
    {"log", 1, Floats, unary<math::LogOp>},
    {"log2", 1, Floats, unary<math::Log2Op>},
    {"log_plus_one", 1, Floats, unary<math::Log1pOp>},
    {"maximum", 2, AllKinds, maximum},
    {"minimum", 2, AllKinds, minimum},
    {"mulhi", 2, Integers, multiplyHigh},
    {"multiply", 2, AllKinds, multiply},
    {"negate", 1, Numbers, [](SourceOp &, Args x) { return -x[0]; }},
    {"next_after", 2, Floats, nextAfter},
    {"not", 1, Logical, [](SourceOp &, Args x) { return ~x[0]; }},
    {"or", 2, Logical, binary<arith::OrIOp>},
    {"popcnt", 1, Integers, unary<math::CtPopOp>},
    {"power", 2, Numbers, power},
    {"real", 1, Floats, [](SourceOp &, Args x) { return x[0]; }},
    {"reduce_precision", 1, Floats, reducePrecision},
    {"remainder", 2, Numbers, remainder},
    {"round_nearest_afz", 1, Floats, unary<math::RoundOp>},
    {"round_nearest_even", 1, Floats, unary<math::RoundEvenOp>},
    {"rsqrt", 1, Floats, unary<math::RsqrtOp>},
    {"select", 3, AllKinds, [](SourceOp &, Args x) { return select(x[0], x[1], x[2]); }},
    {"shift_left", 2, Integers, shiftLeft},
    {"shift_right_arithmetic", 2, Integers, shiftRightArithmetic},
    {"shift_right_logical", 2, Integers, shiftRight},
    {"sign", 1, Numbers, sign},
    {"sine", 1, Floats, unary<math::SinOp>},
    {"sinh", 1, Floats, unary<math::SinhOp>},
    {"sqrt", 1, Floats, unary<math::SqrtOp>},
    {"square", 1, Numbers, [](SourceOp &, Args x) { return x[0] * x[0]; }},
    {"subtract", 2, Numbers, [](SourceOp &, Args x) { return x[0] - x[1]; }},
    {"tan", 1, Floats, unary<math::TanOp>},
    {"tanh", 1, Floats, unary<math::TanhOp>},
    {"xor", 2, Logical, binary<arith::XOrIOp>},
};

bool checkOperands(SourceOp &op, const ElementwiseLowering &lowering) {
  bool isSelect = lowering.name == "select";
  Type element = op.element(lowering.operands - 1);
  op.require((kindOf(element) & lowering.kinds) != 0, "does not apply to {0}", element);
  for (auto [i, operand] : llvm::enumerate(op.op->getOperands())) {
    Type expected = isSelect && i == 0 ? op.b.getI1Type() : element;
    op.require(elementOf(operand) == expected, "needs elements of {0} in operand {1}, but has {2}",
               expected, i, elementOf(operand));
    bool mayBroadcast = (isSelect && i == 0) || (lowering.name == "clamp" && i != 1);
    if (!mayBroadcast || rankOf(operand) > 0)
      op.requireShape(operand, op.resultShape(), "operand");
  }
  return op.ok();
}

} // namespace

ArrayRef<ElementwiseLowering> elementwiseLowerings() { return lowerings; }

Scalar totalOrderKey(Scalar x) {
  Scalar bits = x.bits();
  return select(bits < 0, bits ^ bits.like(APInt::getSignedMaxValue(bits.width())), bits);
}

Values lowerElementwise(SourceOp &op, const ElementwiseLowering &lowering) {
  if (!checkOperands(op, lowering))
    return {};
  Type element = signless(op.resultElement());
  auto body = [&](ValueRange arguments) -> Value {
    Scalar result = lowering.lower(
        op, llvm::map_to_vector<3>(arguments, [&](Value value) { return Scalar(op.b, value); }));
    op.require(result.type() == element, "gives elements of {0}, but is declared to give {1}",
               result.type(), op.resultElement());
    return result;
  };
  if (!isa<TensorType>(op.inputs[0].getType()))
    return {body(op.inputs)};
  return {op.b.map(op.inputs, op.resultShape(), element, body)};
}

} // namespace shoal::importer
