// Takes the place of Gemm.cpp if SHOAL_BLAS is OFF: right, but many times slower.
#include "kernels/cpu/Gemm.h"

namespace shoal::runtime {

template <typename T>
static T &at(const GemmMatrix<T> &matrix, int64_t row, int64_t column) {
  return matrix
      .data[matrix.transposed ? column * matrix.leading + row : row * matrix.leading + column];
}

GemmLibrary preferredGemmLibrary() { return GemmLibrary::OpenBlas; }

void prepareThreadForGemm() {}

bool hasBf16Gemm() { return false; }

bool gemm(GemmSizes, GemmMatrix<const BFloat16>, GemmMatrix<const BFloat16>, GemmMatrix<float>,
          bool) {
  return false;
}

template <typename T>
bool gemm(GemmLibrary, GemmSizes sizes, GemmMatrix<const T> lhs, GemmMatrix<const T> rhs,
          GemmMatrix<T> result, bool accumulate) {
  for (int64_t row = 0; row < sizes.m; ++row) {
    for (int64_t column = 0; column < sizes.n; ++column) {
      T sum = accumulate ? at(result, row, column) : 0;
      for (int64_t term = 0; term < sizes.k; ++term)
        sum += at(lhs, row, term) * at(rhs, term, column);
      at(result, row, column) = sum;
    }
  }
  return true;
}

template bool gemm(GemmLibrary, GemmSizes, GemmMatrix<const float>, GemmMatrix<const float>,
                   GemmMatrix<float>, bool);
template bool gemm(GemmLibrary, GemmSizes, GemmMatrix<const double>, GemmMatrix<const double>,
                   GemmMatrix<double>, bool);

} // namespace shoal::runtime
