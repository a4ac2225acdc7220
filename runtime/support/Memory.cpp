#include "support/Memory.h"

#include "shoal/runtime/Shapes.h"
#include "support/Text.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <sys/mman.h>
#include <unistd.h>

namespace shoal::runtime {

Result<Pages> Pages::allocate(int64_t sizeBytes) {
  constexpr int64_t hugePageBytes = 2 << 20;
  int64_t alignment = sizeBytes >= hugePageBytes ? hugePageBytes : 1;
  Pages pages;
  pages.mappedBytes = sizeBytes + alignment;
  void *mapping =
      mmap(nullptr, pages.mappedBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED)
    return makeError("cannot allocate ", formatBytes(sizeBytes), ": ", lastSystemError());
  pages.mapping = mapping;
  auto address = reinterpret_cast<int64_t>(mapping);
  pages.start = static_cast<std::byte *>(mapping) + (roundUp(address, alignment) - address);
  // Only advice: a kernel without huge pages refuses it, and small pages do as well.
  if (alignment > 1)
    (void)madvise(pages.start, sizeBytes, MADV_HUGEPAGE);
  return pages;
}

Pages &Pages::operator=(Pages &&other) noexcept {
  std::swap(mapping, other.mapping);
  std::swap(mappedBytes, other.mappedBytes);
  std::swap(start, other.start);
  return *this;
}

Pages::~Pages() {
  if (mapping)
    munmap(mapping, mappedBytes);
}

/// The least limit of a control group and those above it.
static int64_t groupLimit(const std::string &mount, std::string group, const std::string &file) {
  int64_t least = std::numeric_limits<int64_t>::max();
  while (true) {
    if (int64_t limit = 0; std::ifstream(concat(mount, group, "/", file)) >> limit)
      least = std::min(least, limit);
    size_t slash = group.rfind('/');
    if (slash == std::string::npos)
      return least;
    group.resize(slash);
  }
}

int64_t machineMemoryBytes() {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::ifstream groups("/proc/self/cgroup");
  constexpr std::string_view unified = "0::", legacy = ":memory:";
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with(unified))
      bytes =
          std::min(bytes, groupLimit("/sys/fs/cgroup", line.substr(unified.size()), "memory.max"));
    else if (size_t at = line.find(legacy); at != std::string::npos)
      bytes = std::min(bytes, groupLimit("/sys/fs/cgroup/memory", line.substr(at + legacy.size()),
                                         "memory.limit_in_bytes"));
  }
  return bytes;
}

} // namespace shoal::runtime
