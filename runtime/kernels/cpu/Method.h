// The ways in which a rank's threads carry out a LibraryCall.
#ifndef SHOAL_RUNTIME_KERNELS_CPU_METHOD_H
#define SHOAL_RUNTIME_KERNELS_CPU_METHOD_H

#include "shoal/runtime/Library.h"
#include "support/Threads.h"

namespace shoal::runtime {

/// Memory that each member of a pool has to itself, aligned to 64 bytes.
struct Workspace {
  std::byte *data = nullptr;
  int64_t bytesPerThread = 0;

  std::byte *of(int64_t member) const { return data + member * bytesPerThread; }
};

struct Operands {
  const void *lhs = nullptr, *rhs = nullptr;
  void *out = nullptr;
  /// For a call that is no product.
  std::span<std::byte *const> all;
};

/// Everything about a call that does not depend on where its operands are. Ranks share it.
class Method {
public:
  virtual ~Method() = default;

  /// Per thread: a few MiB, and for attention the keys and values of one head.
  virtual int64_t workspaceBytes() const = 0;

  virtual Status run(const Operands &operands, ThreadPool &pool,
                     const Workspace &workspace) const = 0;
};

/// To be run one after another.
using Methods = std::vector<std::unique_ptr<Method>>;

Methods methodsFor(const Matmul &op, int64_t threads);
Methods methodsFor(const Convolution &op, int64_t threads);
Result<Methods> methodsFor(const LibraryCall &call, int64_t threads);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_KERNELS_CPU_METHOD_H
