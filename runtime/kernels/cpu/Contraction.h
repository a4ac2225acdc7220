// Runs a Matmul or Convolution on a rank's threads.
#ifndef SHOAL_RUNTIME_KERNELS_CPU_CONTRACTION_H
#define SHOAL_RUNTIME_KERNELS_CPU_CONTRACTION_H

#include "kernels/cpu/Panel.h"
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
};

/// Everything about a product that does not depend on where its operands are. Ranks share it.
class Contraction {
public:
  Contraction(Product product, int64_t threads, GemmLibrary library = preferredGemmLibrary());

  /// Per thread; a few MiB at most, whatever the sizes.
  int64_t workspaceBytes() const;

  Status run(const Operands &operands, ThreadPool &pool, const Workspace &workspace) const;

private:
  void chooseTiles(int64_t threads);

  template <typename Element>
  bool runAs(const Operands &operands, ThreadPool &pool, const Workspace &workspace) const;
  /// `Input` is what the library multiplies.
  template <typename Element, typename Input>
  bool runTile(const Operands &operands, int64_t task, std::byte *workspace) const;

  Product product;
  GemmLibrary library;
  /// Whether 16-bit inputs are copied as f32.
  bool widens;
  Panel lhs, rhs, out;
  GemmSizes sizes, tile;
  /// Whether plain loops across the batch beat the library.
  bool usesLanes;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_KERNELS_CPU_CONTRACTION_H
