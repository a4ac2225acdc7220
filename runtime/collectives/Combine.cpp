#include "collectives/Combine.h"

#include "shoal/runtime/Shapes.h"
#include "support/Elements.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace shoal::runtime {
namespace {

/// Small enough that the running result stays in the first-level cache, and that the processor
/// fetches from all sources at once.
constexpr int64_t blockBytes = 2048;

/// Integers wrap, which in C++ only unsigned ones do.
template <typename T>
auto wrapping(T value) {
  if constexpr (std::is_integral_v<T>)
    return static_cast<std::common_type_t<std::make_unsigned_t<T>, unsigned>>(value);
  else
    return value;
}

/// For floats, NaN wins, and -0 is below +0.
template <bool Greatest, typename T>
T extreme(T a, T b) {
  T best = (Greatest ? a > b : a < b) ? a : b;
  if constexpr (std::is_floating_point_v<T>) {
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    auto x = std::bit_cast<Bits>(a), y = std::bit_cast<Bits>(b);
    best = a == b ? std::bit_cast<T>(Greatest ? x & y : x | y) : best;
    best = std::isnan(a) ? a : best;
  }
  return best;
}

template <typename Source, typename Total>
void fold(Reduction reduction, Total *__restrict totals, const Source *__restrict values,
          int64_t count) {
  auto apply = [&](auto operation) {
    for (int64_t i = 0; i < count; ++i)
      totals[i] = static_cast<Total>(operation(totals[i], static_cast<Total>(values[i])));
  };
  switch (reduction) {
  case Reduction::Sum:
  case Reduction::Avg:
    return apply([](Total a, Total b) { return wrapping(a) + wrapping(b); });
  case Reduction::Prod:
    return apply([](Total a, Total b) { return wrapping(a) * wrapping(b); });
  case Reduction::Max:
    return apply([](Total a, Total b) { return extreme<true>(a, b); });
  case Reduction::Min:
    return apply([](Total a, Total b) { return extreme<false>(a, b); });
  }
}

template <typename From, typename To>
void convert(const From *__restrict from, To *__restrict to, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    to[i] = static_cast<To>(from[i]);
}

template <typename Total>
void divide(Total *totals, int64_t count, int64_t divisor) {
  using Integer = std::conditional_t<std::is_signed_v<Total>, int64_t, uint64_t>;
  using Divisor = std::conditional_t<std::is_integral_v<Total>, Integer, Total>;
  for (int64_t i = 0; i < count; ++i)
    totals[i] = static_cast<Total>(totals[i] / static_cast<Divisor>(divisor));
}

template <typename Source, typename Target>
void reduce(const Combination &how, std::span<const Rows> sources, std::span<const Rows> targets) {
  using Total = Wide<Source>;
  constexpr int64_t block = blockBytes / sizeof(Total);
  alignas(64) std::array<Total, block> totals;
  for (int64_t row = 0; row < how.rows; ++row) {
    for (int64_t column = 0; column < how.columns; column += block) {
      int64_t count = std::min(block, how.columns - column);
      auto at = [&](const Rows &rows, auto element) {
        return reinterpret_cast<decltype(element) *>(rows.data + row * rows.strideBytes) + column;
      };
      convert(at(sources[0], Source{}), totals.data(), count);
      for (const Rows &source : sources.subspan(1))
        fold(how.reduction, totals.data(), at(source, Source{}), count);
      if (how.divisor != 1)
        divide(totals.data(), count, how.divisor);
      convert(totals.data(), at(targets[0], Target{}), count);
      for (const Rows &target : targets.subspan(1))
        std::memcpy(at(target, Target{}), at(targets[0], Target{}), count * sizeof(Target));
    }
  }
}

void copyOrZero(const Combination &how, const Rows *source, std::span<const Rows> targets) {
  int64_t rowBytes = how.columns * elementBytes(how.targetType);
  for (const Rows &target : targets) {
    if (source && source->data == target.data)
      continue;
    for (int64_t row = 0; row < how.rows; ++row) {
      std::byte *to = target.data + row * target.strideBytes;
      if (source)
        std::memcpy(to, source->data + row * source->strideBytes, rowBytes);
      else
        std::memset(to, 0, rowBytes);
    }
  }
}

} // namespace

void combine(const Combination &how, std::span<const Rows> sources, std::span<const Rows> targets) {
  if (targets.empty())
    return;
  if (sources.empty())
    return copyOrZero(how, nullptr, targets);
  if (sources.size() == 1 && how.sourceType == how.targetType && how.divisor == 1)
    return copyOrZero(how, sources.data(), targets);

  Combination plain = how;
  if (how.sourceType == ElementType::Bool) {
    bool isAnd = how.reduction == Reduction::Prod || how.reduction == Reduction::Min;
    plain.reduction = isAnd ? Reduction::Min : Reduction::Max;
  }
  bool narrows = elementBytes(how.targetType) < elementBytes(how.sourceType);
  withType(narrows ? how.targetType : how.sourceType, [&]<typename T>(T) {
    if (how.sourceType == how.targetType)
      reduce<T, T>(plain, sources, targets);
    else if (narrows)
      reduce<Wide<T>, T>(plain, sources, targets);
    else
      reduce<T, Wide<T>>(plain, sources, targets);
  });
}

} // namespace shoal::runtime
