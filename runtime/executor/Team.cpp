#include "shoal/runtime/Team.h"

#include "shoal/runtime/Plan.h"

#include <algorithm>

namespace shoal::runtime {

ArenaMap::ArenaMap(const Program &program) : packingBytes(packingBytesOf(program)) {
  for (const Argument &argument : program.signature.arguments) {
    const TensorInfo &tensor = argument.tensor;
    if (int64_t sizeBytes = localBytes(tensor, program.signature.mesh); sizeBytes > 0) {
      starts.emplace_back(tensor.offsetBytes, argumentOffsets.size());
      argumentsEnd = std::max(argumentsEnd, tensor.offsetBytes + sizeBytes);
    }
    argumentOffsets.push_back(tensor.offsetBytes);
  }
  std::ranges::sort(starts);
  // An offset then says how its address is aligned.
  constexpr int64_t alignment = 256;
  workspaceStart = argumentsEnd / alignment * alignment;
  packingOffset = roundUp(program.arenaBytes - workspaceStart, alignment);
}

std::byte *ArenaMap::locate(const RankMemory &memory, int64_t offsetBytes) const {
  if (!isInArguments(offsetBytes))
    return memory.workspace + (offsetBytes - workspaceStart);
  auto next = std::ranges::upper_bound(starts, std::pair(offsetBytes, SIZE_MAX));
  auto [start, number] = next == starts.begin() ? *next : next[-1];
  return memory.arguments[number] + (offsetBytes - start);
}

RankMemory ArenaMap::within(std::byte *arena) const {
  RankMemory memory{{}, arena + workspaceStart};
  for (int64_t offsetBytes : argumentOffsets)
    memory.arguments.push_back(arena + offsetBytes);
  return memory;
}

Result<Memory> Team::allocate(int64_t rank, int64_t sizeBytes, const Allocator &allocator) {
  sizeBytes = std::max<int64_t>(sizeBytes, 1);
  return allocator ? allocator(deviceOf(rank), sizeBytes) : allocateOwn(rank, sizeBytes);
}

Result<std::vector<Memory>> Team::allocateEach(int64_t sizeBytes, const Allocator &allocator) {
  std::vector<Memory> blocks;
  for (int64_t rank = ranks.first; rank < ranks.end(); ++rank) {
    SHOAL_LET(block, allocate(rank, sizeBytes, allocator));
    blocks.push_back(std::move(block));
  }
  return blocks;
}

} // namespace shoal::runtime
