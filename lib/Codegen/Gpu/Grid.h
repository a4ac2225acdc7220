// How a kernel's threads divide its work, and how they pass values to each other.
#ifndef SHOAL_LIB_CODEGEN_GPU_GRID_H
#define SHOAL_LIB_CODEGEN_GPU_GRID_H

#include "Emit/Control.h"
#include "Gpu/Thread.h"
#include "shoal/runtime/Program.h"

namespace shoal::codegen::gpu {

/// With no more than this many threads in a block, each can have as many registers as there are.
constexpr int64_t usualBlockThreads = 256;

/// The threads that work on one item together. Sizes are powers of two.
struct Team {
  int64_t size = 1;
  int64_t teamsPerBlock = 1;
  /// How far apart in the block two neighbouring members are.
  int64_t stride = 1;
  /// This thread's number in its team, and its team's in the block and in the grid.
  Register member = nullptr, slot = nullptr, item = nullptr;
  /// Null if every team has an item. An idle team must still reach barriers and shuffles.
  Register isActive = nullptr;
};

/// Sets a kernel's grid and shared memory as its code comes to need them.
class Grid {
public:
  Grid(Frame &frame, Thread &thread, runtime::Kernel &kernel, int64_t copies)
      : b(frame.builder), control(frame), thread(thread), kernel(kernel), copies(copies) {}

  /// Gives each item a team of neighbouring threads. Blocks are small where items are few, so that
  /// they spread over the GPU.
  Team formTeams(int64_t items, int64_t size, int64_t maxTeamsPerBlock = usualBlockThreads);
  /// Gives neighbouring items to neighbouring threads.
  Team formInterleavedTeams(int64_t items, int64_t size);

  /// Deals the numbers below `count` out to the members of an active team.
  void deal(const Team &team, int64_t count, function_ref<void(Register)> body);

  /// The team's own `count` elements of shared memory.
  Storage allocateShared(const Team &team, Type elementType, int64_t count);

  /// Every thread of the block must reach this and `reduce`. A loop around them ends with it.
  void barrier();
  /// Combines the members' values in a fixed order, and runs `use` in the first member.
  void reduce(const Team &team, Register value, function_ref<Register(Register, Register)> combine,
              function_ref<void(Register)> use);

private:
  Team arrange(int64_t items, Team team);

  Builder &b;
  Control control;
  Thread &thread;
  runtime::Kernel &kernel;
  /// Of a bundle.
  int64_t copies;
  int64_t allocatedBytes = 0;
  /// Whether some thread may still be reading the partial results of the last reduction.
  bool isExchanging = false;
};

inline int64_t ceilPowerOfTwo(int64_t number) {
  return static_cast<int64_t>(llvm::bit_ceil<uint64_t>(number));
}

} // namespace shoal::codegen::gpu

#endif // SHOAL_LIB_CODEGEN_GPU_GRID_H
