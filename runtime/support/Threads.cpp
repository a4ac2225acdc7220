#include "support/Threads.h"

#include <chrono>
#include <climits>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <system_error>
#include <unistd.h>

namespace shoal::runtime {

/// A new thread may share its maker's core for many milliseconds. This moves it some cores on, but
/// leaves it free: a fixed core could be the one that another process needs.
static void moveAway(int makersCore, int64_t distance) {
  cpu_set_t allowed, chosen;
  if (makersCore < 0 || sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
    return;
  int core = makersCore;
  for (distance %= CPU_COUNT(&allowed); distance > 0; distance -= CPU_ISSET(core, &allowed))
    core = (core + 1) % CPU_SETSIZE;
  CPU_ZERO(&chosen);
  CPU_SET(core, &chosen);
  if (sched_setaffinity(0, sizeof(chosen), &chosen) == 0)
    sched_setaffinity(0, sizeof(allowed), &allowed);
}

double nowSeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Bell::ring() {
  if (sleepers == 0)
    return;
  ++rings;
  syscall(SYS_futex, &rings, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

void Bell::sleep(uint32_t seen, double seconds) {
  auto nanoseconds = static_cast<int64_t>(seconds * 1e9);
  timespec limit{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  // However this ends, the caller looks at its condition again.
  syscall(SYS_futex, &rings, FUTEX_WAIT_PRIVATE, seen, &limit, nullptr, 0);
}

Result<std::thread> startThread(std::function<void()> body) {
  try {
    return std::thread(std::move(body));
  } catch (const std::system_error &error) {
    return makeError("cannot start another thread (", error.what(),
                     "); use fewer ranks or threads");
  }
}

Result<std::unique_ptr<ThreadPool>> ThreadPool::create(int64_t size, void (*prepare)()) {
  std::unique_ptr<ThreadPool> pool(new ThreadPool);
  for (int64_t member = 1; member < size; ++member) {
    SHOAL_LET(thread, startThread([team = pool.get(), member, prepare, core = sched_getcpu()] {
                moveAway(core, member);
                if (prepare)
                  prepare();
                team->serve(member);
              }));
    pool->workers.push_back(std::move(thread));
  }
  return pool;
}

ThreadPool::~ThreadPool() {
  entry = nullptr;
  ++round;
  started.ring();
  for (std::thread &worker : workers)
    worker.join();
}

void ThreadPool::dispatch(const void *work, Entry workEntry) {
  if (workers.empty())
    return workEntry(work, 0);
  context = work;
  entry = workEntry;
  unfinished = size() - 1;
  ++round;
  started.ring();
  workEntry(work, 0);
  finished.wait([&] { return unfinished == 0; });
}

void ThreadPool::serve(int64_t member) {
  for (int64_t done = 0;; ++done) {
    started.wait([&] { return round > done; });
    if (!entry)
      return;
    entry(context, member);
    if (--unfinished == 0)
      finished.ring();
  }
}

Status runSideBySide(int64_t tasks, const std::function<Status(int64_t)> &work) {
  SHOAL_LET(pool,
            ThreadPool::create(std::min<int64_t>(tasks, std::thread::hardware_concurrency())));
  std::vector<Status> outcomes(tasks);
  pool->forEach(tasks, [&](int64_t task, int64_t) {
    try {
      outcomes[task] = work(task);
    } catch (const std::bad_alloc &) {
      outcomes[task] = makeError("out of memory");
    }
  });
  for (const Status &outcome : outcomes)
    SHOAL_TRY(outcome);
  return {};
}

} // namespace shoal::runtime
