#ifndef SHOAL_LIB_CODEGEN_SCHEDULE_PACKING_H
#define SHOAL_LIB_CODEGEN_SCHEDULE_PACKING_H

#include <cstdint>
#include <vector>

namespace shoal::codegen {

constexpr int64_t bufferAlignment = 64, gpuBufferAlignment = 256;

/// A piece of the arena that is needed from time `begin` to time `end`, both included.
struct Lifetime {
  int64_t sizeBytes = 0;
  int64_t begin = 0, end = 0;
  int64_t offsetBytes = 0;
};

/// Gives offsets under which no two pieces overlap while both are needed, and returns the size of
/// the arena.
int64_t pack(std::vector<Lifetime> &pieces, int64_t alignment);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_SCHEDULE_PACKING_H
