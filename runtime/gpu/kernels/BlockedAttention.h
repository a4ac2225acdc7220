// Attention as products over blocks of queries, with a softmax between them.
#ifndef SHOAL_RUNTIME_GPU_KERNELS_BLOCKEDATTENTION_H
#define SHOAL_RUNTIME_GPU_KERNELS_BLOCKEDATTENTION_H

#include "gpu/kernels/KernelLibrary.h"
#include "gpu/kernels/PreparedCall.h"

#include <functional>

namespace shoal::runtime::cuda {

/// Runs a matmul on its operands, in a workspace.
using ProductRunner = std::function<Status(std::span<std::byte *const>, std::byte *)>;

Result<std::unique_ptr<PreparedCall>>
prepareBlockedAttention(const Attention &op, const BuiltInKernels &kernels, cudaStream_t stream,
                        const std::function<Result<ProductRunner>(const LibraryCall &)> &prepare);

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_KERNELS_BLOCKEDATTENTION_H
