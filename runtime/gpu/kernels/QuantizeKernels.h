// Launches of the kernels of Quantize.cu.
#ifndef SHOAL_RUNTIME_GPU_KERNELS_QUANTIZEKERNELS_H
#define SHOAL_RUNTIME_GPU_KERNELS_QUANTIZEKERNELS_H

#include "gpu/kernels/KernelLibrary.h"

namespace shoal::runtime::cuda {

/// Device::quantize, on the current device.
Status launchQuantize(const Quantization &how, ElementType type,
                      std::span<const GroupSegment> segments, cudaStream_t stream);

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_KERNELS_QUANTIZEKERNELS_H
