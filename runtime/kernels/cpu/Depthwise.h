// A convolution in f32 in which each channel has a filter of its own, or that filter's gradient.
// There is no matrix product in it, so it is vectorized across channels.
#ifndef SHOAL_RUNTIME_KERNELS_CPU_DEPTHWISE_H
#define SHOAL_RUNTIME_KERNELS_CPU_DEPTHWISE_H

#include "kernels/cpu/ForwardForm.h"

#include <optional>

namespace shoal::runtime {

class Depthwise final : public Method {
public:
  /// Nothing if the convolution is of another form, or has few channels or a huge window.
  static std::optional<Depthwise> of(const Convolution &op, VectorUnit unit = bestVectorUnit());

  int64_t workspaceBytes() const override { return 0; }
  Status run(const Operands &operands, ThreadPool &pool, const Workspace &workspace) const override;

private:
  class Task;

  Depthwise(ForwardForm form, VectorUnit unit) : form(std::move(form)), unit(unit) {}

  /// With two spatial dimensions, and with its filter as one image of all channels.
  ForwardForm form;
  VectorUnit unit;
  /// The rows and columns of the result that are worked on at once.
  std::array<int64_t, 2> patch{};
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_KERNELS_CPU_DEPTHWISE_H
