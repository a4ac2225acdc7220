// A 3x3 convolution of stride 1 in f32, or its filter's gradient, by Winograd's F(2x2, 3x3): 16
// multiplications for a 2x2 tile in the place of 36, with rounding errors of the same size.
#ifndef SHOAL_RUNTIME_KERNELS_CPU_WINOGRAD_H
#define SHOAL_RUNTIME_KERNELS_CPU_WINOGRAD_H

#include "kernels/cpu/Contraction.h"
#include "kernels/cpu/ForwardForm.h"
#include "kernels/cpu/WinogradTransforms.h"

#include <optional>

namespace shoal::runtime {

class Winograd final : public Method {
public:
  /// Nothing if the convolution is of another form, or too small to gain.
  static std::optional<Winograd> of(const Convolution &op, int64_t threads,
                                    VectorUnit unit = bestVectorUnit());

  int64_t workspaceBytes() const override;
  Status run(const Operands &operands, ThreadPool &pool, const Workspace &workspace) const override;

private:
  class Task;

  Winograd(ForwardForm form, VectorUnit unit) : form(std::move(form)), unit(unit) {}
  /// Returns whether all threads have work.
  bool chooseBlocks(int64_t threads);
  int64_t taskCount() const;

  ForwardForm form;
  VectorUnit unit;

  /// An image's tiles are cut into patches of this size, and a group of patches is multiplied at
  /// once, for a block of input and output channels.
  int64_t patchRows = 1, patchColumns = 1, patchesDown = 1, patchesAcross = 1;
  int64_t groupPatches = 1, groups = 1, inputBlock = 1, outputBlock = 1;
  /// Into how many tasks the groups of a forward convolution are divided.
  int64_t shares = 1;

  /// The transforms make NaN of an infinity, and may spread it. This computes such results again.
  std::vector<Contraction> repairs;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_KERNELS_CPU_WINOGRAD_H
