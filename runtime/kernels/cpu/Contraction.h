// Any Matmul or Convolution, as products of tiles that are copied where they must be.
#ifndef SHOAL_RUNTIME_KERNELS_CPU_CONTRACTION_H
#define SHOAL_RUNTIME_KERNELS_CPU_CONTRACTION_H

#include "kernels/cpu/Method.h"
#include "kernels/cpu/Panel.h"

namespace shoal::runtime {

class Contraction final : public Method {
public:
  Contraction(Product product, int64_t threads, GemmLibrary library = preferredGemmLibrary());

  int64_t workspaceBytes() const override;
  Status run(const Operands &operands, ThreadPool &pool, const Workspace &workspace) const override;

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
