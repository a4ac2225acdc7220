// The quantizing kernels for the CPU.
#ifndef SHOAL_RUNTIME_KERNELS_CPU_QUANTIZE_H
#define SHOAL_RUNTIME_KERNELS_CPU_QUANTIZE_H

#include "shoal/runtime/Device.h"
#include "support/VectorUnit.h"

namespace shoal::runtime {

/// Device::quantize, on the calling thread. All units give the same codes.
Status quantizeOnCpu(const Quantization &how, ElementType type,
                     std::span<const GroupSegment> segments, VectorUnit unit = bestVectorUnit());

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_KERNELS_CPU_QUANTIZE_H
