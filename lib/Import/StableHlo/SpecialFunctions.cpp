// Functions that the math dialect lacks, written out from their series and expansions.
#include "StableHlo/Lowerings.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace shoal::importer {
namespace {

using Args = ArrayRef<Scalar>;
using std::numbers::pi;

/// The Bernoulli numbers B2, B4, ..., which the asymptotic series below share.
constexpr std::array bernoulli = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                  5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};

/// How far an argument is moved up, by a recurrence, before such a series is accurate.
constexpr int shift = 10;

/// The sum of `coefficient(k) * x^k` for `k` below `count`.
Scalar polynomial(Scalar x, int count, llvm::function_ref<double(int)> coefficient) {
  Scalar sum = x.like(coefficient(count - 1));
  for (int k = count - 2; k >= 0; --k)
    sum = (sum * x) + coefficient(k);
  return sum;
}

/// `x` less the nearest integer, so that multiplying by pi loses nothing.
Scalar fraction(Scalar x) { return x - x.apply<math::RoundEvenOp>(); }

Scalar logistic(Args x) { return 1 / (1 + exp(-x[0])); }

/// Stirling's series, with the reflection formula below zero.
Scalar lgamma(Args args) {
  Scalar x = args[0], reflects = x < 0;
  Scalar z = select(reflects, 1 - x, x), isSmall = z < shift, product = z;
  for (int k = 1; k < shift; ++k)
    product = product * (z + k);
  Scalar w = select(isSmall, z + shift, z);
  Scalar series = polynomial(1 / (w * w), bernoulli.size(),
                             [](int k) { return bernoulli[k] / (((2 * k) + 2) * ((2 * k) + 1)); });
  Scalar result = ((w - 0.5) * log(w)) - w + (0.5 * std::log(2 * pi)) + (series / w) -
                  log(select(isSmall, product, 1));
  result = select(equal(z, 1) | equal(z, 2), 0, result);
  Scalar reflected = std::log(pi) - log(abs((fraction(x) * pi).apply<math::SinOp>())) - result;
  return select(equal(abs(x), INFINITY), INFINITY, select(reflects, reflected, result));
}

Scalar digamma(Args args) {
  Scalar x = args[0], reflects = x < 0;
  Scalar z = select(reflects, 1 - x, x), w = z + shift, inverseSquare = 1 / (w * w);
  Scalar series = polynomial(inverseSquare, bernoulli.size(),
                             [](int k) { return bernoulli[k] / ((2 * k) + 2); });
  Scalar result = log(w) - (0.5 / w) - (series * inverseSquare);
  for (int k = shift - 1; k >= 0; --k)
    result = result - (1 / (z + k));
  result = select(reflects, result - (pi / (fraction(x) * pi).apply<math::TanOp>()), result);
  return select((x <= 0) & equal(x, floor(x)), NAN, result);
}

/// Hurwitz's zeta function, by Euler-Maclaurin summation.
Scalar zeta(Args args) {
  Scalar s = args[0], q = args[1], w = q + shift, sum = q.apply<math::PowFOp>(-s);
  for (int k = 1; k < shift; ++k)
    sum = sum + (q + k).apply<math::PowFOp>(-s);
  Scalar tail = (w / (s - 1)) + 0.5, factor = s / (2 * w);
  for (auto [k, number] : llvm::enumerate(bernoulli)) {
    tail = tail + (factor * number);
    double order = (2.0 * static_cast<double>(k)) + 2;
    factor = factor * (s + (order - 1)) * (s + order) / (w * w * ((order + 1) * (order + 2)));
  }
  Scalar result = sum + (tail * w.apply<math::PowFOp>(-s));
  Scalar atPole = (q <= 0) & equal(q, floor(q)), isEven = equal(s / 2, floor(s / 2));
  result = select(atPole, select(isEven, s.like(INFINITY), NAN), result);
  result = select((s < 1) | ((q <= 0) & ~equal(s, floor(s))), NAN, result);
  return select(equal(s, 1), INFINITY, result);
}

Scalar polygamma(Args args) {
  Scalar n = args[0], x = args[1];
  Scalar magnitude = exp(lgamma(n + 1)) * zeta({n + 1, x});
  Scalar result = select(equal(n / 2, floor(n / 2)), -magnitude, magnitude);
  return select((n < 0) | ~equal(n, floor(n)), NAN, select(equal(n, 0), digamma(x), result));
}

/// Winitzki's estimate, good to 0.2%, refined by Halley's method.
Scalar inverseErf(Args args) {
  constexpr double fit = 0.147;
  Scalar x = abs(args[0]), isCentral = x < 0.5;
  Scalar logGap = select(isCentral, (-(x * x)).apply<math::Log1pOp>(), log((1 - x) * (1 + x)));
  Scalar middle = (2 / (pi * fit)) + (logGap / 2), excess = logGap / -fit;
  Scalar y = sqrt(excess / (sqrt((middle * middle) + excess) + middle));
  for (int step = 0; step < (x.width() == 64 ? 3 : 2); ++step) {
    Scalar error = select(isCentral, y.apply<math::ErfOp>() - x, (1 - x) - y.apply<math::ErfcOp>());
    Scalar newton = error * exp(y * y) * (std::sqrt(pi) / 2);
    y = y - (newton / (1 + (y * newton)));
  }
  return select(equal(x, 1), INFINITY, y).apply<math::CopySignOp>(args[0]);
}

/// exp(-|x|) I1(x), from the power series for small arguments and Hankel's expansion for large.
Scalar besselI1e(Args args) {
  constexpr double crossover = 18;
  Scalar x = abs(args[0]);
  Scalar series = polynomial(x * x / 4, 38,
                             [](int k) { return 1 / (std::tgamma(k + 1) * std::tgamma(k + 2)); });
  Scalar expansion = polynomial(1 / x, 24, [](int k) {
    double coefficient = 1;
    for (int i = 1; i <= k; ++i)
      coefficient *= (std::pow((2 * i) - 1, 2) - 4) / (8 * i);
    return coefficient;
  });
  return select(x < crossover, series * x / 2 * exp(-x), expansion / sqrt(x * (2 * pi)))
      .apply<math::CopySignOp>(args[0]);
}

/// Computes `Function` with at least `Width` bits, and rounds once.
template <Scalar (*Function)(Args), unsigned Width>
Scalar widened(SourceOp &op, Args x) {
  Type wide = std::max(Width, x[0].width()) == 64 ? op.b.getF64Type() : op.b.getF32Type();
  return Function(llvm::map_to_vector<2>(x, [&](Scalar value) { return value.to(wide); }))
      .to(x[0].type());
}

// The series cancel several digits, which f64 has to spare.
constexpr ElementwiseLowering lowerings[] = {
    {"@cpu_digamma_ffi", 1, Floats, widened<digamma, 64>},
    {"@cpu_lgamma_ffi", 1, Floats, widened<lgamma, 64>},
    {"@cu_digamma_ffi", 1, Floats, widened<digamma, 64>},
    {"@cu_lgamma_ffi", 1, Floats, widened<lgamma, 64>},
    {"bessel_i1e", 1, Floats, widened<besselI1e, 64>},
    {"digamma", 1, Floats, widened<digamma, 64>},
    {"erf_inv", 1, Floats, widened<inverseErf, 32>},
    {"lgamma", 1, Floats, widened<lgamma, 64>},
    {"logistic", 1, Floats, widened<logistic, 32>},
    {"polygamma", 2, Floats, widened<polygamma, 64>},
    {"zeta", 2, Floats, widened<zeta, 64>},
};

} // namespace

ArrayRef<ElementwiseLowering> specialFunctionLowerings() { return lowerings; }

} // namespace shoal::importer
