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

/// Looks in the library that holds `neighbour`, and in those that it needs. In a process that has
/// loaded PyTorch, the plain name may belong to MKL or to another OpenMP.
template <typename Function, typename Other>
Function *findBeside(Other *neighbour, const char *name, Function *otherwise = nullptr) {
  Dl_info library{};
  void *handle = dladdr(reinterpret_cast<void *>(neighbour), &library)
                     ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                     : nullptr;
  void *found = handle ? dlsym(handle, name) : nullptr;
  return found ? reinterpret_cast<Function *>(found) : otherwise;
}

/// oneDNN exports it without declaring it. Unlike its matmul primitive, it is the same in versions
/// 2 and 3, and needs no set-up for each shape.
auto *bf16Gemm() {
  using Function =
      dnnl_status_t(char, char, dnnl_dim_t, dnnl_dim_t, dnnl_dim_t, float, const BFloat16 *,
                    dnnl_dim_t, const BFloat16 *, dnnl_dim_t, float, float *, dnnl_dim_t);
  static auto *const function = findBeside<Function>(dnnl_sgemm, "dnnl_gemm_bf16bf16f32");
  return function;
}

/// The libraries write rows, so for columns they get the transposed product.
template <typename Input, typename T>
void turnToRows(GemmSizes &sizes, GemmMatrix<Input> &lhs, GemmMatrix<Input> &rhs,
                const GemmMatrix<T> &result) {
  if (!result.transposed)
    return;
  std::swap(sizes.m, sizes.n);
  std::swap(lhs, rhs);
  lhs.transposed = !lhs.transposed;
  rhs.transposed = !rhs.transposed;
}

template <typename Function, typename Input>
bool callOneDnn(Function *function, GemmSizes sizes, GemmMatrix<Input> lhs, GemmMatrix<Input> rhs,
                GemmMatrix<float> result, float beta) {
  return function(lhs.transposed ? 'T' : 'N', rhs.transposed ? 'T' : 'N', sizes.m, sizes.n, sizes.k,
                  1, lhs.data, lhs.leading, rhs.data, rhs.leading, beta, result.data,
                  result.leading) == dnnl_success;
}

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
  static auto *const sgemm = findBeside(openblas_get_corename, "cblas_sgemm", cblas_sgemm);
  static auto *const dgemm = findBeside(openblas_get_corename, "cblas_dgemm", cblas_dgemm);
  openBlasTurns.acquire();
  if constexpr (std::is_same_v<T, float>)
    call(sgemm);
  else
    call(dgemm);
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
  static auto *const setThreads = findBeside<void(int)>(dnnl_sgemm, "omp_set_num_threads");
  if (setThreads)
    setThreads(1);
}

bool hasBf16Gemm() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx512bf16") && bf16Gemm();
#else
  return false;
#endif
}

bool gemm(GemmSizes sizes, GemmMatrix<const BFloat16> lhs, GemmMatrix<const BFloat16> rhs,
          GemmMatrix<float> result, bool accumulate) {
  turnToRows(sizes, lhs, rhs, result);
  return callOneDnn(bf16Gemm(), sizes, lhs, rhs, result, accumulate ? 1 : 0);
}

template <typename T>
bool gemm(GemmLibrary library, GemmSizes sizes, GemmMatrix<const T> lhs, GemmMatrix<const T> rhs,
          GemmMatrix<T> result, bool accumulate) {
  turnToRows(sizes, lhs, rhs, result);
  T beta = accumulate ? 1 : 0;
  if constexpr (std::is_same_v<T, float>)
    if (library == GemmLibrary::OneDnn)
      return callOneDnn(dnnl_sgemm, sizes, lhs, rhs, result, beta);
  callOpenBlas(sizes, lhs, rhs, result, beta);
  return true;
}

template bool gemm(GemmLibrary, GemmSizes, GemmMatrix<const float>, GemmMatrix<const float>,
                   GemmMatrix<float>, bool);
template bool gemm(GemmLibrary, GemmSizes, GemmMatrix<const double>, GemmMatrix<const double>,
                   GemmMatrix<double>, bool);

} // namespace shoal::runtime
