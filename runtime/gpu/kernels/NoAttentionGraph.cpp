#include "gpu/kernels/FusedAttention.h"

namespace shoal::runtime::cuda {

Result<std::unique_ptr<PreparedCall>> planAttentionGraph(const Attention &, int64_t,
                                                         const CudnnDevice &) {
  return makeError("this build lacks cuDNN's frontend; set CUDNN_FRONTEND_INCLUDE_DIR in CMake");
}

} // namespace shoal::runtime::cuda
