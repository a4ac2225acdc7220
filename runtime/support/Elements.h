// The C++ type of each element type, and 16-bit floats in a form that compilers vectorize.
#ifndef SHOAL_RUNTIME_SUPPORT_ELEMENTS_H
#define SHOAL_RUNTIME_SUPPORT_ELEMENTS_H

#include "shoal/runtime/Program.h"

#include <bit>
#include <type_traits>

namespace shoal::runtime {

/// Conversions from float round to the nearest value, and ties to even.
struct BFloat16 {
  uint16_t bits;

  BFloat16() = default;
  explicit BFloat16(float value) {
    auto wide = std::bit_cast<uint32_t>(value);
    bool isNan = (wide & 0x7fffffffU) > 0x7f800000U;
    uint32_t rounded = wide + 0x7fffU + ((wide >> 16) & 1U);
    bits = static_cast<uint16_t>((isNan ? wide | 0x400000U : rounded) >> 16);
  }
  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

struct Float16 {
  uint16_t bits;

  Float16() = default;
  explicit Float16(float value) {
    auto wide = std::bit_cast<uint32_t>(value);
    uint32_t magnitude = wide & 0x7fffffffU;
    uint32_t normal = (magnitude - rebias + 0xfffU + ((magnitude >> 13) & 1U)) >> 13;
    // Next to 0.5, a float's last place is worth 2^-24, so the addition does the rounding.
    uint32_t subnormal =
        std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000U;
    uint32_t special = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
    uint32_t finite = pick(magnitude < leastNormal, subnormal, normal);
    bits = static_cast<uint16_t>(pick(magnitude < 0x47800000U, finite, special) |
                                 ((wide >> 16) & 0x8000U));
  }

  explicit operator float() const {
    uint32_t magnitude = bits & 0x7fffU;
    uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00U ? 2 * rebias : rebias);
    auto subnormal =
        std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F);
    return std::bit_cast<float>(pick(magnitude < 0x400U, subnormal, normal) |
                                ((bits & 0x8000U) << 16));
  }

private:
  static constexpr uint32_t rebias = (127 - 15) << 23, leastNormal = rebias + (1 << 23);

  /// A choice with no branch for the compiler to move float arithmetic under.
  static uint32_t pick(bool condition, uint32_t yes, uint32_t no) {
    uint32_t mask = 0U - static_cast<uint32_t>(condition);
    return (yes & mask) | (no & ~mask);
  }
};

/// The type in which arithmetic on T is done.
template <typename T>
using Wide = std::conditional_t<std::is_class_v<T>, float, T>;

/// Calls `visit` with a value of the C++ type that holds `type`; for Bool that is uint8_t.
template <typename Visitor>
auto withType(ElementType type, const Visitor &visit) {
  using enum ElementType;
  switch (type) {
  case I8:
    return visit(int8_t{});
  case I16:
    return visit(int16_t{});
  case I32:
    return visit(int32_t{});
  case I64:
    return visit(int64_t{});
  case U16:
    return visit(uint16_t{});
  case U32:
    return visit(uint32_t{});
  case U64:
    return visit(uint64_t{});
  case F16:
    return visit(Float16{});
  case BF16:
    return visit(BFloat16{});
  case F32:
    return visit(float{});
  case F64:
    return visit(double{});
  case Bool:
  case U8:
    break;
  }
  return visit(uint8_t{});
}

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_SUPPORT_ELEMENTS_H
