#include "Support/Scalar.h"

#include <cmath>

using namespace mlir;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace shoal::importer {
namespace {

Value convertFloat(TensorBuilder &b, Value value, Type to) {
  if (value.getType() == to)
    return value;
  if (isHalf(value.getType()) && isHalf(to))
    value = convertFloat(b, value, b.getF32Type());
  if (value.getType().getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(b, to, value);
  return arith::TruncFOp::create(b, to, value);
}

Value convertInteger(TensorBuilder &b, Value value, bool isUnsigned, Type to) {
  if (isa<FloatType>(to)) {
    Type wide = accumulatorOf(to);
    return convertFloat(b,
                        isUnsigned ? arith::UIToFPOp::create(b, wide, value).getResult()
                                   : arith::SIToFPOp::create(b, wide, value).getResult(),
                        to);
  }
  if (value.getType().getIntOrFloatBitWidth() > to.getIntOrFloatBitWidth())
    return arith::TruncIOp::create(b, to, value);
  if (isUnsigned)
    return arith::ExtUIOp::create(b, to, value);
  return arith::ExtSIOp::create(b, to, value);
}

Value saturate(Scalar x, Type to) {
  TensorBuilder &b = x.builder();
  x = x.to(accumulatorOf(x.type()));
  unsigned width = to.getIntOrFloatBitWidth();
  double range = std::ldexp(1.0, static_cast<int>(width));
  if (to.isUnsignedInteger()) {
    Scalar plain(b, arith::FPToUIOp::create(b, signless(to), x));
    return select(x >= range, plain.like(APInt::getMaxValue(width)), select(x > 0, plain, 0));
  }
  Scalar plain(b, arith::FPToSIOp::create(b, signless(to), x));
  Scalar result = select(x >= range / 2, plain.like(APInt::getSignedMaxValue(width)), plain);
  result = select(x <= -range / 2, plain.like(APInt::getSignedMinValue(width)), result);
  return select(x.isNaN(), 0, result);
}

template <typename FloatOp, typename IntegerOp = FloatOp>
Scalar binary(const Operand &x, const Operand &y) {
  Scalar left = x.beside(y), right = y.beside(x);
  return left.isFloat() ? left.apply<FloatOp>(right) : left.apply<IntegerOp>(right);
}

Scalar compare(const Operand &x, const Operand &y, CmpFPredicate floats, CmpIPredicate integers) {
  Scalar left = x.beside(y), right = y.beside(x);
  return left.isFloat() ? left.compare(floats, right) : left.compare(integers, right);
}

} // namespace

Value convertScalar(TensorBuilder &b, Value value, Type from, Type to) {
  if (signless(from) == signless(to))
    return value;
  Scalar x(b, value);
  if (to.isInteger(1))
    return compare(x, 0, CmpFPredicate::UNE, CmpIPredicate::ne);
  if (from.isInteger())
    return convertInteger(b, value, from.isUnsignedInteger() || from.isInteger(1), signless(to));
  return to.isInteger() ? saturate(x, to) : convertFloat(b, value, to);
}

Scalar Scalar::like(double number) const {
  if (isFloat())
    return {*b, b->constant(b->getFloatAttr(type(), number))};
  return like(APInt(64, static_cast<int64_t>(number), /*isSigned=*/true).trunc(width()));
}

Scalar Scalar::like(const APInt &bits) const {
  return {*b, b->constant(b->getIntegerAttr(type(), bits))};
}

Scalar Scalar::compare(CmpFPredicate predicate, Scalar other) const {
  return {*b, arith::CmpFOp::create(*b, predicate, value, other)};
}

Scalar Scalar::compare(CmpIPredicate predicate, Scalar other) const {
  return {*b, arith::CmpIOp::create(*b, predicate, value, other)};
}

Scalar Scalar::to(Type target) const { return {*b, convertScalar(*b, value, type(), target)}; }

Scalar Scalar::bitcast(Type target) const {
  return target == type() ? *this : Scalar(*b, arith::BitcastOp::create(*b, target, value));
}

Scalar Scalar::operator-() const { return isFloat() ? apply<arith::NegFOp>() : like(0) - *this; }
Scalar Scalar::operator~() const { return *this ^ like(-1); }

Scalar operator+(Operand x, Operand y) { return binary<arith::AddFOp, arith::AddIOp>(x, y); }
Scalar operator-(Operand x, Operand y) { return binary<arith::SubFOp, arith::SubIOp>(x, y); }
Scalar operator*(Operand x, Operand y) { return binary<arith::MulFOp, arith::MulIOp>(x, y); }
Scalar operator/(Operand x, Operand y) { return binary<arith::DivFOp, arith::DivSIOp>(x, y); }
Scalar operator&(Operand x, Operand y) { return binary<arith::AndIOp>(x, y); }
Scalar operator|(Operand x, Operand y) { return binary<arith::OrIOp>(x, y); }
Scalar operator^(Operand x, Operand y) { return binary<arith::XOrIOp>(x, y); }
Scalar operator<<(Operand x, Operand y) { return binary<arith::ShLIOp>(x, y); }
Scalar operator>>(Operand x, Operand y) { return binary<arith::ShRUIOp>(x, y); }

Scalar operator<(Operand x, Operand y) {
  return compare(x, y, CmpFPredicate::OLT, CmpIPredicate::slt);
}
Scalar operator<=(Operand x, Operand y) {
  return compare(x, y, CmpFPredicate::OLE, CmpIPredicate::sle);
}
Scalar operator>(Operand x, Operand y) {
  return compare(x, y, CmpFPredicate::OGT, CmpIPredicate::sgt);
}
Scalar operator>=(Operand x, Operand y) {
  return compare(x, y, CmpFPredicate::OGE, CmpIPredicate::sge);
}
Scalar equal(Operand x, Operand y) { return compare(x, y, CmpFPredicate::OEQ, CmpIPredicate::eq); }

Scalar select(Scalar condition, Operand x, Operand y) {
  Scalar chosen = x.beside(y), otherwise = y.beside(x);
  return condition.apply<arith::SelectOp>(chosen, otherwise);
}

} // namespace shoal::importer
