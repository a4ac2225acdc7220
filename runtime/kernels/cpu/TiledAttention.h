// Attention as an online softmax over tiles of scores, which stay in a core's cache.
#ifndef SHOAL_RUNTIME_KERNELS_CPU_TILEDATTENTION_H
#define SHOAL_RUNTIME_KERNELS_CPU_TILEDATTENTION_H

#include "kernels/cpu/Method.h"

namespace shoal::runtime {

class TiledAttention final : public Method {
public:
  explicit TiledAttention(Attention op) : op(std::move(op)) {}

  int64_t workspaceBytes() const override;
  Status run(const Operands &operands, ThreadPool &pool, const Workspace &workspace) const override;

private:
  Attention op;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_KERNELS_CPU_TILEDATTENTION_H
