// A fiber runs threads to their end, one after another, and a further fiber is needed only when
// one of them waits. So a kernel without barriers costs little more than a loop.

// The checked longjmp refuses to go to another stack.
#undef _FORTIFY_SOURCE

#include "Grid.h"

#include "Machine.h"

#include <algorithm>
#include <csetjmp>
#include <span>
#include <sys/mman.h>
#include <ucontext.h>

namespace cuda_double {
namespace {

constexpr size_t stackBytes = 128 << 10, guardBytes = 4096, warpLanes = 32;

struct Fiber {
  std::jmp_buf context;
};

struct Lane : TwinThread {
  enum class State : uint8_t { Ready, AtBarrier, AtShuffle, Done };
  State state = State::Ready;
  Fiber *fiber = nullptr;
  uint32_t brought = 0, taken = 0;
  int32_t sourceLane = 0;
};

/// The double's lock makes this one thread's at a time.
struct Scheduler {
  Fiber main;
  std::vector<Fiber *> idle;
  std::vector<Lane> lanes;
  size_t started = 0;
  Lane *running = nullptr;
  const std::function<void(TwinThread *)> *body = nullptr;
} scheduler;

// NOLINTBEGIN(modernize-avoid-setjmp-longjmp): swapcontext would make a system call each time.
[[gnu::noinline]] void transfer(Fiber &from, Fiber &to) {
  if (_setjmp(from.context) == 0)
    _longjmp(to.context, 1);
}

void serve() {
  for (Fiber self;; transfer(self, scheduler.main)) {
    while (scheduler.started < scheduler.lanes.size()) {
      Lane &lane = scheduler.lanes[scheduler.started++];
      lane.fiber = &self;
      scheduler.running = &lane;
      (*scheduler.body)(&lane);
      lane.state = Lane::State::Done;
    }
    scheduler.idle.push_back(&self);
  }
}

[[gnu::noinline]] void startFiber() {
  if (!scheduler.idle.empty()) {
    Fiber *fiber = scheduler.idle.back();
    scheduler.idle.pop_back();
    return transfer(scheduler.main, *fiber);
  }
  void *stack =
      mmap(nullptr, stackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ucontext_t context;
  if (!require(stack != MAP_FAILED && mprotect(stack, guardBytes, PROT_NONE) == 0 &&
                   getcontext(&context) == 0,
               "there is no memory for a thread's stack"))
    return;
  context.uc_stack = {.ss_sp = stack, .ss_size = stackBytes};
  context.uc_link = nullptr;
  makecontext(&context, serve, 0);
  if (_setjmp(scheduler.main.context) == 0)
    setcontext(&context);
}
// NOLINTEND(modernize-avoid-setjmp-longjmp)

void suspend(Lane &lane, Lane::State state) {
  lane.state = state;
  transfer(*lane.fiber, scheduler.main);
}

void barrier(TwinThread *self) { suspend(*static_cast<Lane *>(self), Lane::State::AtBarrier); }

uint32_t shuffle(TwinThread *self, uint32_t value, int32_t sourceLane) {
  auto &lane = *static_cast<Lane *>(self);
  lane.brought = value, lane.sourceLane = sourceLane;
  suspend(lane, Lane::State::AtShuffle);
  return lane.taken;
}

size_t countIn(std::span<const Lane> lanes, Lane::State state) {
  return std::ranges::count(lanes, state, &Lane::state);
}

void resume(std::span<Lane> lanes) {
  for (Lane &lane : lanes) {
    if (lane.state == Lane::State::Done)
      continue;
    scheduler.running = &lane;
    transfer(scheduler.main, *lane.fiber);
  }
}

/// Each warp runs as far as it can before the next moves, which shows up a missing barrier.
void finishBlock(std::span<Lane> lanes) {
  while (true) {
    for (size_t first = 0; first + warpLanes <= lanes.size(); first += warpLanes) {
      std::span<Lane> warp = lanes.subspan(first, warpLanes);
      while (countIn(warp, Lane::State::AtShuffle) == warpLanes) {
        for (Lane &lane : warp)
          lane.taken = warp[static_cast<uint32_t>(lane.sourceLane) % warpLanes].brought;
        resume(warp);
      }
    }
    if (countIn(lanes, Lane::State::AtShuffle) > 0)
      require(false, "only part of a warp takes part in a shuffle");
    if (!isWell() || countIn(lanes, Lane::State::Done) == lanes.size())
      return;
    resume(lanes);
  }
}

} // namespace

TwinThread *runningThread() { return scheduler.running; }

void runGrid(int64_t blocks, int threads, int64_t sharedBytes,
             const std::function<void(TwinThread *)> &body) {
  constexpr uint8_t garbage = 0xff;
  std::vector<uint8_t> shared(sharedBytes + guardBytes, garbage);
  scheduler.body = &body;
  scheduler.lanes.resize(threads);
  // Backwards, since nothing may depend on their order.
  for (auto block = static_cast<int32_t>(blocks); block-- > 0 && isWell();) {
    std::fill_n(shared.begin(), sharedBytes, garbage);
    for (int thread = 0; thread < threads; ++thread)
      scheduler.lanes[thread] = {{block, thread, shared.data(), barrier, shuffle}};
    for (scheduler.started = 0; scheduler.started < scheduler.lanes.size() && isWell();)
      startFiber();
    finishBlock(scheduler.lanes);
  }
  require(std::count(shared.begin() + sharedBytes, shared.end(), garbage) == guardBytes,
          "a kernel writes past its shared memory");
}

} // namespace cuda_double
