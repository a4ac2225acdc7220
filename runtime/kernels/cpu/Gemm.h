// The one seam to the tuned matrix libraries.
#ifndef SHOAL_RUNTIME_KERNELS_CPU_GEMM_H
#define SHOAL_RUNTIME_KERNELS_CPU_GEMM_H

#include "support/Elements.h"

#include <cstdint>

namespace shoal::runtime {

/// No size or stride given to `gemm` is larger.
constexpr int64_t maxGemmExtent = int64_t{1} << 30;

/// Rows, or columns if it is transposed, are contiguous and `leading` elements apart, which is at
/// least their length.
template <typename T>
struct GemmMatrix {
  T *data = nullptr;
  int64_t leading = 1;
  bool transposed = false;
};

struct GemmSizes {
  int64_t m = 1, n = 1, k = 1;
};

enum class GemmLibrary : uint8_t { OneDnn, OpenBlas };

/// The faster library for f32 on this processor, by a fixed rule. OpenBLAS does all f64.
GemmLibrary preferredGemmLibrary();

/// Keeps the libraries from starting threads of their own. Every thread calls it before `gemm`.
void prepareThreadForGemm();

/// result (+)= lhs x rhs on the calling thread, for float or double and positive sizes. Fails only
/// when the library runs out of memory.
template <typename T>
[[nodiscard]] bool gemm(GemmLibrary library, GemmSizes sizes, GemmMatrix<const T> lhs,
                        GemmMatrix<const T> rhs, GemmMatrix<T> result, bool accumulate);

/// Whether this processor multiplies bf16 as it is, at twice the rate of f32. It then takes
/// subnormal inputs for zeros.
bool hasBf16Gemm();

/// Only if `hasBf16Gemm`. The sums are in f32.
[[nodiscard]] bool gemm(GemmSizes sizes, GemmMatrix<const BFloat16> lhs,
                        GemmMatrix<const BFloat16> rhs, GemmMatrix<float> result, bool accumulate);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_KERNELS_CPU_GEMM_H
