// Large blocks of host memory.
#ifndef SHOAL_RUNTIME_SUPPORT_MEMORY_H
#define SHOAL_RUNTIME_SUPPORT_MEMORY_H

#include "shoal/runtime/Status.h"

#include <cstddef>
#include <cstdint>

namespace shoal::runtime {

/// Zeroed, page-aligned memory, on huge pages where the system allows. A page costs nothing until
/// it is touched.
class Pages {
public:
  Pages() = default;
  static Result<Pages> allocate(int64_t sizeBytes);
  Pages(Pages &&other) noexcept { *this = std::move(other); }
  Pages &operator=(Pages &&other) noexcept;
  ~Pages();

  std::byte *data() const { return start; }

private:
  void *mapping = nullptr;
  size_t mappedBytes = 0;
  std::byte *start = nullptr;
};

/// The machine's memory, or the limit of this process's control group if that is less.
int64_t machineMemoryBytes();

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_SUPPORT_MEMORY_H
