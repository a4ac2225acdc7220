#include "Emit/Elementary.h"

#include "llvm/IR/Module.h"

#include <numbers>

namespace shoal::codegen {
namespace {

/// A floating-point register with operators, so that formulas read as formulas.
struct Real {
  Builder &builder;
  Register value;

  Real like(double number) const { return {builder, Builder::realLike(value, number)}; }
  Real with(Register other) const { return {builder, other}; }

  Real operator+(Real other) const { return with(builder.CreateFAdd(value, other.value)); }
  Real operator-(Real other) const { return with(builder.CreateFSub(value, other.value)); }
  Real operator*(Real other) const { return with(builder.CreateFMul(value, other.value)); }
  Real operator/(Real other) const { return with(builder.CreateFDiv(value, other.value)); }
  Real operator+(double number) const { return *this + like(number); }
  Real operator-(double number) const { return *this - like(number); }
  Real operator*(double number) const { return *this * like(number); }
  Real operator-() const { return with(builder.CreateFNeg(value)); }
  Register operator<(double number) const {
    return builder.CreateFCmpOLT(value, like(number).value);
  }
  Register operator>(double number) const {
    return builder.CreateFCmpOGT(value, like(number).value);
  }
  Register equals(double number) const { return builder.CreateFCmpOEQ(value, like(number).value); }

  Real abs() const { return with(builder.abs(value)); }
  Real withSignOf(Real other) const { return with(builder.copySign(value, other.value)); }
  Register bits() const { return builder.toBits(value); }
  Real widen() const {
    return with(builder.CreateFPExt(value, Builder::typeLike(value, builder.getDoubleTy())));
  }
  Real narrow() const {
    return with(builder.CreateFPTrunc(value, Builder::typeLike(value, builder.getFloatTy())));
  }
};

Real choose(Register condition, Real ifTrue, Real ifFalse) {
  return ifTrue.with(ifTrue.builder.select(condition, ifTrue.value, ifFalse.value));
}

/// These two keep a NaN.
Real atMost(Real x, double bound) { return choose(x > bound, x.like(bound), x); }
Real atLeast(Real x, double bound) { return choose(x < bound, x.like(bound), x); }

/// a * b + c, fused wherever the processor can. No formula here depends on its being fused.
Real multiplyAdd(Real a, Real b, Real c) {
  return a.with(a.builder.CreateIntrinsic(llvm::Intrinsic::fmuladd, {a.value->getType()},
                                          {a.value, b.value, c.value}));
}

/// The coefficients start with the constant one. The lists for f32 are minimax fits, with an error
/// under half a unit in the last place over the range that they are used on.
Real polynomial(Real x, ArrayRef<double> coefficients) {
  Register sum = x.like(coefficients.back()).value;
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = multiplyAdd(x.with(sum), x, x.like(coefficient)).value;
  return x.with(sum);
}

/// ln 2 as a part with few bits, whose small multiples are exact, and the rest.
constexpr double ln2High = 0.693145751953125, ln2Low = std::numbers::ln2 - ln2High;

/// e^x = 2^power * (1 + excess).
struct Exponential {
  Register power;
  Real excess;
};

/// `tail`, if given, is a small addition to x that would be lost in its rounding.
Exponential splitExponential(Real x, std::optional<Real> tail = std::nullopt) {
  // Adding this rounds to an integer, which then is in the low bits.
  Real shifter = x.like(0x1.8p23);
  Real shifted = multiplyAdd(tail ? x + *tail : x, x.like(std::numbers::log2e), shifter);
  Real n = shifted - shifter;
  Real coarse = multiplyAdd(n, x.like(-ln2High), x);
  Real r = multiplyAdd(n, x.like(-ln2Low), tail ? coarse + *tail : coarse);
  Real rest = polynomial(r, {0.5, 0.166665382, 0.0416662672, 0.00836722661, 0.00139475581});
  return {x.builder.CreateSub(shifted.bits(), shifter.bits()), multiplyAdd(r * r, rest, r)};
}

Real powerOfTwo(Builder &b, Register power) {
  return {b, b.fromBits(b.CreateShl(b.CreateAdd(power, Builder::integerLike(power, 127)), 23))};
}

/// Scales in two steps, since 2^power itself may be no f32.
Real scale(Real x, Register power) {
  Builder &b = x.builder;
  Register half = b.CreateAShr(power, 1);
  return x * powerOfTwo(b, half) * powerOfTwo(b, b.CreateSub(power, half));
}

Real exp(Real x) {
  // Masked logits are common, and an underflow takes some processors a hundred cycles.
  Register vanishes = x < -104;
  Exponential e = splitExponential(choose(vanishes, x.like(0), atMost(x, 89)));
  return choose(vanishes, x.like(0), scale(e.excess + 1, e.power));
}

/// Half of e^x - 1, for x in [-20, 89].
Real halfExpm1(Real x) {
  Exponential e = splitExponential(x);
  Real half = powerOfTwo(x.builder, x.builder.CreateSub(e.power, Builder::integerLike(e.power, 1)));
  return multiplyAdd(half, e.excess, half - 0.5);
}

Real expm1(Real x) {
  return choose(x.abs() < 0x1p-25, x, halfExpm1(atMost(atLeast(x, -20), 89)) * 2);
}

Real tanh(Real x) {
  Real half = halfExpm1(atMost(x.abs(), 10) * 2);
  return (half / (half + 1)).withSignOf(x);
}

// With x = 2^n * (1 + f) and s = f / (2 + f), log(1 + f) = 2 atanh(s) = f - s * (f - O(s^2)).
Real log(Real x) {
  Builder &b = x.builder;
  Register isSubnormal = x < 0x1p-126;
  Register bits = choose(isSubnormal, x * 0x1p24, x).bits();
  Register power = b.CreateAShr(b.CreateSub(bits, x.like(std::numbers::sqrt2 / 2).bits()), 23);
  Real f = x.with(b.fromBits(b.CreateSub(bits, b.CreateShl(power, 23)))) - 1;
  Real n = x.with(b.CreateSIToFP(power, x.value->getType())) -
           choose(isSubnormal, x.like(24), x.like(0));
  Real s = f / (f + 2), z = s * s;
  Real correction = s * multiplyAdd(z, polynomial(z, {0.666667771, 0.399774433, 0.298745997}), -f);
  Real result = multiplyAdd(n, x.like(ln2High), f + multiplyAdd(n, x.like(ln2Low), correction));
  Real positive = choose(x < INFINITY, result, x);
  return choose(x > 0, positive, choose(x.equals(0), x.like(-INFINITY), x.like(NAN)));
}

Real log1p(Real x) {
  Real sum = x + 1;
  Real lost = (x - (sum - 1)) / sum;
  Register isOrdinary = x.builder.CreateAnd(sum > 0, x < 0x1p24);
  return choose(sum.equals(1), x, log(sum) + choose(isOrdinary, lost, x.like(0)));
}

// erfc(x) = exp(-x^2) * t * P(t), with t = 2 / (2 + x).
Real erfcOfPositive(Real unbounded) {
  Builder &b = unbounded.builder;
  Register vanishes = unbounded > 10.1;
  Real x = choose(vanishes, unbounded.like(0), unbounded);
  Real t = x.like(2) / (x + 2);
  Real factor = t * polynomial(t - 0.5, {0.510791357, 0.687160925, 0.558943039, 0.145743607,
                                         -0.172022527, -0.102963396, 0.0973734789, 0.0464867704,
                                         -0.0677318405, 0.0119822481});
  // The square of the upper half of x's bits is exact.
  Real high = x.with(b.fromBits(b.CreateAnd(x.bits(), 0xfffff000)));
  Exponential e = splitExponential(-(high * high), (high - x) * (high + x));
  return choose(vanishes, x.like(0), scale(multiplyAdd(factor, e.excess, factor), e.power));
}

Real erfNearZero(Real x) {
  Real rest = polynomial(x * x, {0.128379166, -0.376126271, 0.112836002, -0.0268544446,
                                 0.00518953534, -0.000802084128, 7.88911954e-05});
  return multiplyAdd(x, rest, x);
}

Real erf(Real x) {
  Real far = x.like(1) - erfcOfPositive(atMost(x.abs(), 4));
  return choose(x.abs() < 1, erfNearZero(x), far.withSignOf(x));
}

Real erfc(Real x) {
  Real mirrored = erfcOfPositive(x.abs());
  return choose(x.abs() < 0.5, x.like(1) - erfNearZero(x),
                choose(x < 0, x.like(2) - mirrored, mirrored));
}

Register callLibrary(Builder &b, StringRef name, ArrayRef<Register> operands) {
  llvm::Type *type = operands.front()->getType(), *scalar = type->getScalarType();
  SmallVector<llvm::Type *> parameters(operands.size(), scalar);
  llvm::FunctionCallee callee = b.GetInsertBlock()->getModule()->getOrInsertFunction(
      b.libraryPrefix + name.str() + (scalar->isFloatTy() ? "f" : ""),
      llvm::FunctionType::get(scalar, parameters, false));
  auto *function = cast<llvm::Function>(callee.getCallee());
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  // LLVM would fold or rewrite some calls and not others, and the results could differ.
  function->addFnAttr(llvm::Attribute::NoBuiltin);
  if (type == scalar)
    return b.CreateCall(callee, operands);
  Register result = llvm::PoisonValue::get(type);
  for (uint64_t lane = 0; lane < Builder::lanesOf(result); ++lane) {
    auto arguments = llvm::map_to_vector(
        operands, [&](Register operand) { return b.CreateExtractElement(operand, lane); });
    result = b.CreateInsertElement(result, b.CreateCall(callee, arguments), lane);
  }
  return result;
}

// The functions below take and give f32, and work in f64, where a Taylor series is accurate enough.

/// Adding this to an f64 rounds it to an integer, which then is in the low bits.
constexpr double wideShifter = 0x1.8p52;

/// `count` terms of the series sign^i / (first + step * i)!.
SmallVector<double> inverseFactorials(int first, int step, double sign, int count) {
  SmallVector<double> terms;
  double factorial = 1;
  for (int n = 0; std::ssize(terms) < count; factorial *= ++n)
    if (n >= first && (n - first) % step == 0)
      terms.push_back((terms.size() % 2 == 0 ? 1 : sign) / factorial);
  return terms;
}

/// Replaces the lanes in which `condition` holds with the C library's answer, if there are any.
Real fallBack(Register condition, StringRef name, Real x, Real usual) {
  Builder &b = x.builder;
  llvm::BasicBlock *before = b.GetInsertBlock();
  auto *rare = llvm::BasicBlock::Create(b.getContext(), "", before->getParent());
  auto *after = llvm::BasicBlock::Create(b.getContext(), "", before->getParent());
  b.CreateCondBr(Builder::lanesOf(condition) > 1 ? b.CreateOrReduce(condition) : condition, rare,
                 after);
  b.SetInsertPoint(rare);
  Real mixed = choose(condition, x.with(callLibrary(b, name, x.value)), usual);
  b.CreateBr(after);
  b.SetInsertPoint(after);
  llvm::PHINode *result = b.CreatePHI(x.value->getType(), 2);
  result->addIncoming(usual.value, before);
  result->addIncoming(mixed.value, rare);
  return x.with(result);
}

Real sinOrCos(Real narrow, bool isCos) {
  Builder &b = narrow.builder;
  // The high part of pi / 2 has 31 bits, so its multiples are exact up to the limit.
  constexpr double limit = 0x1p22, high = 0x1.921fb544p0, low = 0x1.0b4611a626331p-34;
  Real x = narrow.widen();
  Real shifted = x * (2 * std::numbers::inv_pi) + wideShifter, n = shifted - wideShifter;
  Real r = x - n * high - n * low;
  Register quarter = b.CreateAdd(shifted.bits(), Builder::integerLike(shifted.bits(), isCos));
  Real value = choose(b.CreateIsNotNull(b.CreateAnd(quarter, 1)),
                      polynomial(r * r, inverseFactorials(0, 2, -1, 6)),
                      r * polynomial(r * r, inverseFactorials(1, 2, -1, 6)));
  Real result = choose(b.CreateIsNotNull(b.CreateAnd(quarter, 2)), -value, value);
  return fallBack(narrow.abs() > limit, isCos ? "cos" : "sin", narrow, result.narrow());
}

Real sin(Real x) { return sinOrCos(x, false); }
Real cos(Real x) { return sinOrCos(x, true); }

Real wideLog(Real narrow) {
  Builder &b = narrow.builder;
  Real x = narrow.widen();
  Register power = b.CreateAShr(b.CreateSub(x.bits(), x.like(std::numbers::sqrt2 / 2).bits()), 52);
  Real m = x.with(b.fromBits(b.CreateSub(x.bits(), b.CreateShl(power, 52))));
  Real n = x.with(b.fromBits(b.CreateAdd(power, x.like(wideShifter).bits()))) - wideShifter;
  Real s = (m - 1) / (m + 1);
  Real series = polynomial(s * s, {2, 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13});
  Real positive = choose(x < INFINITY, multiplyAdd(s, series, n * std::numbers::ln2), x);
  return choose(x > 0, positive, choose(x.equals(0), x.like(-INFINITY), x.like(NAN)));
}

Real expOfWide(Real unbounded) {
  Builder &b = unbounded.builder;
  Real x = atLeast(atMost(unbounded, 110), -110);
  Real shifted = x * std::numbers::log2e + wideShifter;
  Real r = x - (shifted - wideShifter) * std::numbers::ln2;
  Register exponent = b.CreateAdd(shifted.bits(), Builder::integerLike(shifted.bits(), 1023));
  Real power = x.with(b.fromBits(b.CreateShl(exponent, 52)));
  return (polynomial(r, inverseFactorials(0, 1, 1, 10)) * power).narrow();
}

Real exp2(Real x) { return expOfWide(x.widen() * std::numbers::ln2); }
Real log2(Real x) { return (wideLog(x) * std::numbers::log2e).narrow(); }
Real log10(Real x) { return (wideLog(x) * std::numbers::log10e).narrow(); }

Real pow(Real x, Real y) {
  Builder &b = x.builder;
  if (y.value == y.like(2).value)
    return x * x;
  if (y.value == y.like(3).value)
    return (x.widen() * x.widen() * x.widen()).narrow();
  auto isWhole = [&](Real v) {
    return b.CreateFCmpOEQ(v.value, b.CreateUnaryIntrinsic(llvm::Intrinsic::floor, v.value));
  };
  Register isOne = b.CreateOr({y.equals(0), x.equals(1), b.CreateAnd(x.equals(-1), isWhole(y))});
  Real magnitude = choose(isOne, x.like(1), expOfWide(y.widen() * wideLog(x.abs())));
  Register isOdd = b.CreateAnd(isWhole(y), b.CreateNot(isWhole(y * 0.5)));
  Register isComplex = b.CreateAnd({x<0, x> - INFINITY, b.CreateNot(isWhole(y))});
  return choose(isComplex, x.like(NAN), choose(isOdd, magnitude.withSignOf(x), magnitude));
}

} // namespace

Register emitElementary(Builder &builder, StringRef name, ArrayRef<Register> operands) {
  auto *formula = StringSwitch<Real (*)(Real)>(name)
                      .Case("exp", exp)
                      .Case("expm1", expm1)
                      .Case("tanh", tanh)
                      .Case("log", log)
                      .Case("log1p", log1p)
                      .Case("erf", erf)
                      .Case("erfc", erfc)
                      .Case("sin", sin)
                      .Case("cos", cos)
                      .Case("exp2", exp2)
                      .Case("log2", log2)
                      .Case("log10", log10)
                      .Default(nullptr);
  bool isNarrow = operands.front()->getType()->getScalarType()->isFloatTy();
  if (isNarrow && name == "pow")
    return pow({builder, operands[0]}, {builder, operands[1]}).value;
  if (isNarrow && formula)
    return formula({builder, operands.front()}).value;
  return callLibrary(builder, name, operands);
}

} // namespace shoal::codegen
