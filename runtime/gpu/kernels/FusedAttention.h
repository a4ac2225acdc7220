// Attention on cuDNN's fused kernels.
#ifndef SHOAL_RUNTIME_GPU_KERNELS_FUSEDATTENTION_H
#define SHOAL_RUNTIME_GPU_KERNELS_FUSEDATTENTION_H

#include "gpu/kernels/CudnnGraph.h"

namespace shoal::runtime::cuda {

/// Runs it piece by piece. The handle is on `stream`, and is so again afterwards.
Result<std::unique_ptr<PreparedCall>>
prepareFusedAttention(const Attention &op, const CudnnDevice &device, cudaStream_t stream);

/// One graph of cuDNN's frontend, on whatever stream the handle then has. The test double has its
/// own, and so has a build without the frontend.
Result<std::unique_ptr<PreparedCall>>
planAttentionGraph(const Attention &op, int64_t workspaceBytes, const CudnnDevice &device);

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_KERNELS_FUSEDATTENTION_H
