// The quantizing kernels for the CPU.
#ifndef SHOAL_RUNTIME_KERNELS_CPU_QUANTIZE_H
#define SHOAL_RUNTIME_KERNELS_CPU_QUANTIZE_H

#include "shoal/runtime/Device.h"

namespace shoal::runtime {

/// Each includes those before it, and all give the same codes.
enum class VectorUnit : uint8_t { Baseline, Avx2, Avx512 };

VectorUnit bestVectorUnit();

/// Device::quantize, on the calling thread.
Status quantizeOnCpu(const Quantization &how, ElementType type,
                     std::span<const GroupSegment> segments, VectorUnit unit = bestVectorUnit());

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_KERNELS_CPU_QUANTIZE_H
