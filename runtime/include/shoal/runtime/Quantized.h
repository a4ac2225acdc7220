// Collectives over many tensors at once that send 4 or 8 bits an element, on any back end.
#ifndef SHOAL_RUNTIME_QUANTIZED_H
#define SHOAL_RUNTIME_QUANTIZED_H

#include "shoal/runtime/Coalesced.h"

namespace shoal::runtime {

/// Only F32, BF16 and F16 tensors are quantized, and only in a group of two or more ranks.
struct QuantizedOptions {
  CodeFormat format;
  /// Sum or Avg.
  Reduction reduction = Reduction::Avg;
  /// Tensors with fewer elements, or fewer dimensions, stay exact.
  int64_t minElements = CodeFormat::minElements, minDimensions = CodeFormat::minDimensions;
};

struct FeedbackOptions {
  /// How much of the old error a call keeps, from 0 to 1.
  float decay = 0.8F;
  /// All errors start from zero at the first call, and again after every so many.
  int64_t resetPeriod = 1024;
};

/// One rank's rounding errors for one list of tensors, held in 8 bits on the tensors' device.
class ErrorFeedback {
public:
  explicit ErrorFeedback(FeedbackOptions options = {}) : options(options) {}
  ErrorFeedback(ErrorFeedback &&) = default;
  ErrorFeedback &operator=(ErrorFeedback &&) = default;

  /// For when the loss scale changes: `factor` is the new scale over the old.
  Status rescale(double factor);
  /// For after an overflow, or before another list: frees the errors and restarts the period.
  void drop() { *this = ErrorFeedback(options); }
  int64_t sizeBytes() const;

private:
  friend class QuantizedExchange;

  struct Groups {
    DeviceTensor codes, peaks;
  };

  FeedbackOptions options;
  int64_t calls = 0;
  /// Says which element each error belongs to.
  std::vector<int64_t> layout;
  std::vector<Groups> hops;
};

// Shares are those of Coalesced.h, and have their tensor's type. Each call blocks, leaves its
// inputs alone, and is made by all ranks with the same shapes, types and options. The quantized
// tensors share one collective for each hop, and the exact ones share one more.

/// Returns this member's share of each tensor, reduced over the group. The last of the group's axes
/// runs inside a host. If there are several hosts of several ranks, the data takes two hops, and
/// the topology must also list that axis as a group, and the other axes as another.
Result<std::vector<DeviceTensor>> allToAllQuantReduce(const GroupMember &member,
                                                      std::span<const DeviceTensor> tensors,
                                                      const QuantizedOptions &options);

/// The same, with the rounding errors of earlier calls added at each hop (LoCo).
Result<std::vector<DeviceTensor>> allToAllLocoQuantReduce(const GroupMember &member,
                                                          std::span<const DeviceTensor> tensors,
                                                          const QuantizedOptions &options,
                                                          ErrorFeedback &feedback);

/// Joins the members' shares into whole tensors of these shapes. A member's own share is rounded
/// like the others, so that all get the same bits.
Result<std::vector<DeviceTensor>> allGatherQuantized(const GroupMember &member,
                                                     std::span<const DeviceTensor> shares,
                                                     std::span<const Shape> shapes,
                                                     const QuantizedOptions &options);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_QUANTIZED_H
