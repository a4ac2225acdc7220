#include "kernels/cpu/Gemm.h"

#include <cblas.h>
#include <dlfcn.h>
#include <dnnl.h>
#include <mutex>
#include <semaphore>
#include <string_view>
#include <thread>

namespace shoal::runtime {
namespace {

/// OpenBLAS has a fixed table of work buffers, about half of which its idle threads may hold.
constexpr unsigned maxOpenBlasCallers = 60;
std::counting_semaphore<maxOpenBlasCallers> openBlasTurns(maxOpenBlasCallers);

template <typename T>
void callOpenBlas(GemmSizes sizes, GemmMatrix<const T> lhs, GemmMatrix<const T> rhs,
                  GemmMatrix<T> result, T beta) {
  auto order = [](const GemmMatrix<const T> &matrix) {
    return matrix.transposed ? CblasTrans : CblasNoTrans;
  };
  auto narrow = [](int64_t size) { return static_cast<blasint>(size); };
  auto call = [&](auto function) {
    function(CblasRowMajor, order(lhs), order(rhs), narrow(sizes.m), narrow(sizes.n),
             narrow(sizes.k), 1, lhs.data, narrow(lhs.leading), rhs.data, narrow(rhs.leading), beta,
             result.data, narrow(result.leading));
  };
  openBlasTurns.acquire();
  if constexpr (std::is_same_v<T, float>)
    call(cblas_sgemm);
  else
    call(cblas_dgemm);
  openBlasTurns.release();
}

GemmLibrary chooseLibrary() {
#if defined(__x86_64__)
  // With AVX2 alone, oneDNN halves its speed at some row lengths. But on a processor newer than
  // itself, OpenBLAS falls back to kernels that are four times slower.
  std::string_view core = openblas_get_corename();
  if (__builtin_cpu_supports("avx512f") || (core != "Haswell" && core != "Zen"))
    return GemmLibrary::OneDnn;
#endif
  return std::thread::hardware_concurrency() > maxOpenBlasCallers ? GemmLibrary::OneDnn
                                                                  : GemmLibrary::OpenBlas;
}

} // namespace

GemmLibrary preferredGemmLibrary() {
  static const GemmLibrary library = chooseLibrary();
  return library;
}

void prepareThreadForGemm() {
  static std::once_flag once;
  std::call_once(once, [] { openblas_set_num_threads(1); });
  // The setting is per thread, and belongs to whichever OpenMP library oneDNN brought along.
  static void *const setThreads = dlsym(RTLD_DEFAULT, "omp_set_num_threads");
  if (setThreads)
    reinterpret_cast<void (*)(int)>(setThreads)(1);
}

template <typename T>
bool gemm(GemmLibrary library, GemmSizes sizes, GemmMatrix<const T> lhs, GemmMatrix<const T> rhs,
          GemmMatrix<T> result, bool accumulate) {
  if (result.transposed) {
    std::swap(sizes.m, sizes.n);
    std::swap(lhs, rhs);
    lhs.transposed = !lhs.transposed;
    rhs.transposed = !rhs.transposed;
  }
  T beta = accumulate ? 1 : 0;
  if constexpr (std::is_same_v<T, float>)
    if (library == GemmLibrary::OneDnn)
      return dnnl_sgemm(lhs.transposed ? 'T' : 'N', rhs.transposed ? 'T' : 'N', sizes.m, sizes.n,
                        sizes.k, 1, lhs.data, lhs.leading, rhs.data, rhs.leading, beta, result.data,
                        result.leading) == dnnl_success;
  callOpenBlas(sizes, lhs, rhs, result, beta);
  return true;
}

template bool gemm(GemmLibrary, GemmSizes, GemmMatrix<const float>, GemmMatrix<const float>,
                   GemmMatrix<float>, bool);
template bool gemm(GemmLibrary, GemmSizes, GemmMatrix<const double>, GemmMatrix<const double>,
                   GemmMatrix<double>, bool);

} // namespace shoal::runtime
