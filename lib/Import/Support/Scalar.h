#ifndef SHOAL_IMPORT_SUPPORT_SCALAR_H
#define SHOAL_IMPORT_SUPPORT_SCALAR_H

#include "Support/Builders.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace shoal::importer {

/// Converts as XLA does: floats saturate to integers, and all but zero is true. The types'
/// signedness says how to read and write integers.
mlir::Value convertScalar(TensorBuilder &b, mlir::Value value, mlir::Type from, mlir::Type to);

/// A scalar under construction, so that formulas read as formulas. Operators mean the float or the
/// signed integer op; `>>` shifts in zeros.
class Scalar {
public:
  Scalar(TensorBuilder &b, mlir::Value value) : b(&b), value(value) {}

  operator mlir::Value() const { return value; }
  mlir::Type type() const { return value.getType(); }
  unsigned width() const { return type().getIntOrFloatBitWidth(); }
  bool isFloat() const { return mlir::isa<mlir::FloatType>(type()); }
  TensorBuilder &builder() const { return *b; }

  /// Constants of this scalar's type.
  Scalar like(double number) const;
  Scalar like(const llvm::APInt &bits) const;

  template <typename Op, typename... Others>
  Scalar apply(Others... others) const {
    return {*b, Op::create(*b, value, mlir::Value(others)...)};
  }

  Scalar compare(mlir::arith::CmpFPredicate predicate, Scalar other) const;
  Scalar compare(mlir::arith::CmpIPredicate predicate, Scalar other) const;
  Scalar to(mlir::Type target) const;
  Scalar bitcast(mlir::Type target) const;
  Scalar bits() const { return bitcast(b->getIntegerType(width())); }
  Scalar isNaN() const { return compare(mlir::arith::CmpFPredicate::UNO, *this); }
  Scalar operator-() const;
  Scalar operator~() const;

private:
  TensorBuilder *b;
  mlir::Value value;
};

/// The other operand of a scalar: a scalar, or a number that takes the first one's type.
class Operand {
public:
  Operand(Scalar scalar) : scalar(scalar) {}
  Operand(double number) : number(number) {}

  Scalar beside(const Operand &other) const {
    return scalar ? *scalar : other.scalar.value().like(number);
  }

private:
  std::optional<Scalar> scalar;
  double number = 0;
};

Scalar operator+(Operand x, Operand y);
Scalar operator-(Operand x, Operand y);
Scalar operator*(Operand x, Operand y);
Scalar operator/(Operand x, Operand y);
Scalar operator&(Operand x, Operand y);
Scalar operator|(Operand x, Operand y);
Scalar operator^(Operand x, Operand y);
Scalar operator<<(Operand x, Operand y);
Scalar operator>>(Operand x, Operand y);
Scalar operator<(Operand x, Operand y);
Scalar operator<=(Operand x, Operand y);
Scalar operator>(Operand x, Operand y);
Scalar operator>=(Operand x, Operand y);
Scalar equal(Operand x, Operand y);
Scalar select(Scalar condition, Operand x, Operand y);

inline Scalar abs(Scalar x) { return x.apply<mlir::math::AbsFOp>(); }
inline Scalar exp(Scalar x) { return x.apply<mlir::math::ExpOp>(); }
inline Scalar floor(Scalar x) { return x.apply<mlir::math::FloorOp>(); }
inline Scalar log(Scalar x) { return x.apply<mlir::math::LogOp>(); }
inline Scalar sqrt(Scalar x) { return x.apply<mlir::math::SqrtOp>(); }

} // namespace shoal::importer

#endif // SHOAL_IMPORT_SUPPORT_SCALAR_H
