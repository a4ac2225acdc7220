// The vector instructions for which hand-written kernels are compiled.
#ifndef SHOAL_RUNTIME_SUPPORT_VECTORUNIT_H
#define SHOAL_RUNTIME_SUPPORT_VECTORUNIT_H

#include <cstdint>

namespace shoal::runtime {

/// Each includes those before it.
enum class VectorUnit : uint8_t { Baseline, Avx2, Avx512 };

inline VectorUnit bestVectorUnit() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
    return VectorUnit::Avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("f16c"))
    return VectorUnit::Avx2;
#endif
  return VectorUnit::Baseline;
}

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_SUPPORT_VECTORUNIT_H
