// The vector instructions for which hand-written kernels are compiled.
#ifndef SHOAL_RUNTIME_SUPPORT_VECTORUNIT_H
#define SHOAL_RUNTIME_SUPPORT_VECTORUNIT_H

#include <cstdint>

/// For the work of `compiledFor`, and all that it calls.
#define SHOAL_INLINE [[gnu::always_inline]] inline
#define SHOAL_INLINE_LAMBDA __attribute__((always_inline))

namespace shoal::runtime {

/// Each includes those before it.
enum class VectorUnit : uint8_t { Baseline, Avx2, Avx512 };

inline VectorUnit bestVectorUnit() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
    return VectorUnit::Avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("f16c") &&
      __builtin_cpu_supports("fma"))
    return VectorUnit::Avx2;
#endif
  return VectorUnit::Baseline;
}

#if defined(__x86_64__)
template <typename Work>
[[gnu::target("avx2,f16c,fma")]] auto compiledForAvx2(const Work &work) {
  return work();
}

template <typename Work>
[[gnu::target("avx512f,avx512bw,avx512vl,f16c,fma")]] auto compiledForAvx512(const Work &work) {
  return work();
}
#endif

/// Calls `work`, which is inlined into one function for each unit.
template <typename Work>
auto compiledFor([[maybe_unused]] VectorUnit unit, const Work &work) {
#if defined(__x86_64__)
  if (unit == VectorUnit::Avx512)
    return compiledForAvx512(work);
  if (unit == VectorUnit::Avx2)
    return compiledForAvx2(work);
#endif
  return work();
}

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_SUPPORT_VECTORUNIT_H
