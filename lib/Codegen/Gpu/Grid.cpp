#include "Gpu/Grid.h"

#include "Gpu/Limits.h"

#include <numeric>

namespace shoal::codegen::gpu {

constexpr int64_t sharedAlignment = 16;

Team Grid::arrange(int64_t items, Team team) {
  kernel.blockThreads = team.size * team.teamsPerBlock;
  kernel.gridBlocks = copies * llvm::divideCeilSigned(items, team.teamsPerBlock);
  auto digit = [&](int64_t stride, int64_t base) -> Register {
    if (base == 1)
      return b.getInt64(0);
    return b.CreateAnd(b.CreateLShr(thread.threadIndex, llvm::Log2_64(stride)), base - 1);
  };
  team.member = digit(team.stride, team.size);
  team.slot = digit(team.stride == 1 ? team.size : 1, team.teamsPerBlock);
  team.item =
      b.CreateAdd(b.CreateMul(thread.blockIndex, b.getInt64(team.teamsPerBlock)), team.slot);
  if (items % team.teamsPerBlock != 0)
    team.isActive = b.CreateICmpULT(team.item, b.getInt64(items));
  return team;
}

Team Grid::formTeams(int64_t items, int64_t size, int64_t maxTeamsPerBlock) {
  int64_t threads =
      std::clamp(ceilPowerOfTwo(items * size / enoughBlocks), warpThreads, usualBlockThreads);
  return arrange(items, {size, std::clamp<int64_t>(threads / size, 1, maxTeamsPerBlock)});
}

Team Grid::formInterleavedTeams(int64_t items, int64_t size) {
  if (size == 1)
    return formTeams(items, 1);
  int64_t teams = std::clamp(ceilPowerOfTwo(items), warpThreads / std::min(size, warpThreads),
                             usualBlockThreads / size);
  return arrange(items, {size, teams, teams});
}

void Grid::deal(const Team &team, int64_t count, function_ref<void(Register)> body) {
  Register size = b.getInt64(team.size);
  auto visit = [&](Register round) { body(b.CreateAdd(b.CreateMul(round, size), team.member)); };
  control.when(team.isActive, [&] {
    if (count == 0)
      return;
    if (count < team.size)
      return control.when(b.CreateICmpULT(team.member, b.getInt64(count)),
                          [&] { body(team.member); });
    Register rounds = b.getInt64(count / team.size);
    if (int64_t rest = count % team.size)
      rounds = b.CreateAdd(
          rounds, b.CreateZExt(b.CreateICmpULT(team.member, b.getInt64(rest)), b.getInt64Ty()));
    control.repeat(b.getInt64(0), rounds, visit);
  });
}

Storage Grid::allocateShared(const Team &team, Type elementType, int64_t count) {
  int64_t teamBytes = count * elementBytes(elementType);
  Register offset =
      b.CreateAdd(b.CreateMul(team.slot, b.getInt64(teamBytes)), b.getInt64(allocatedBytes));
  allocatedBytes += llvm::alignTo(teamBytes * team.teamsPerBlock, sharedAlignment);
  kernel.sharedBytes = std::max(kernel.sharedBytes, allocatedBytes);
  Storage storage{b.CreatePtrAdd(thread.shared, offset), elementType, count};
  storage.alignmentBytes = std::gcd(teamBytes, sharedAlignment);
  return storage;
}

void Grid::barrier() {
  thread.barrier();
  isExchanging = false;
}

void Grid::reduce(const Team &team, Register value,
                  function_ref<Register(Register, Register)> combine,
                  function_ref<void(Register)> use) {
  int64_t span = team.stride * team.size, partThreads = std::max(team.stride, warpThreads);
  for (int64_t distance = team.stride; distance < std::min(span, warpThreads); distance *= 2)
    value = combine(value, thread.shuffle(value, b.CreateXor(thread.threadIndex, distance)));
  Register isFirst = b.both(team.isActive, b.CreateIsNull(team.member));
  if (span <= partThreads)
    return control.when(isFirst, [&] { use(value); });

  // Members in different warps meet in the shared memory that lies past all allocations.
  if (std::exchange(isExchanging, true))
    thread.barrier();
  llvm::Type *type = value->getType();
  llvm::Type *stored = type->isIntOrIntVectorTy(1) ? type->getWithNewBitWidth(8) : type;
  auto sizeBytes = static_cast<int64_t>(stored->getPrimitiveSizeInBits() / 8);
  kernel.sharedBytes =
      std::max(kernel.sharedBytes,
               allocatedBytes + kernel.blockThreads / partThreads * team.stride * sizeBytes);
  llvm::Align alignment(std::min(sizeBytes, sharedAlignment));
  Register part = b.CreateUDiv(thread.threadIndex, b.getInt64(partThreads));
  Register place = b.CreateURem(thread.threadIndex, b.getInt64(partThreads));
  Register own = b.CreateGEP(stored, b.CreatePtrAdd(thread.shared, b.getInt64(allocatedBytes)),
                             b.CreateAdd(b.CreateMul(part, b.getInt64(team.stride)), place));
  control.when(b.CreateICmpULT(place, b.getInt64(team.stride)),
               [&] { b.CreateAlignedStore(b.CreateZExtOrBitCast(value, stored), own, alignment); });
  thread.barrier();
  control.when(isFirst, [&] {
    for (int64_t other = 1; other < span / partThreads; ++other) {
      Register theirs = b.CreateAlignedLoad(
          stored, b.CreateConstGEP1_64(stored, own, other * team.stride), alignment);
      value = combine(value, b.CreateTruncOrBitCast(theirs, type));
    }
    use(value);
  });
}

} // namespace shoal::codegen::gpu
