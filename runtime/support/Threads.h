// Waiting, and teams of threads.
#ifndef SHOAL_RUNTIME_SUPPORT_THREADS_H
#define SHOAL_RUNTIME_SUPPORT_THREADS_H

#include "shoal/runtime/Status.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

namespace shoal::runtime {

/// On a clock that never goes back.
double nowSeconds();

/// Counts down a time-out between frequent calls of `expired`. A long gap means that this very
/// process was suspended, which is no fault of its peers, so it counts for little.
class Patience {
public:
  explicit Patience(double seconds) : left(seconds), last(nowSeconds()) {}

  bool expired() {
    double now = nowSeconds();
    left -= std::min(now - last, 0.5);
    last = now;
    return left <= 0;
  }

private:
  double left, last;
};

/// Polls for about as long as a word takes to come from another core, with no system call.
template <typename Condition>
bool holdsShortly(const Condition &holds) {
  constexpr int polls = 64;
  for (int poll = 0; poll < polls; ++poll) {
    if (holds())
      return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }
  return false;
}

/// For sections of a few instructions, over which a mutex would put the other thread to sleep.
class SpinLock {
public:
  void lock() {
    while (isHeld.exchange(true, std::memory_order_acquire))
      while (!holdsShortly([&] { return !isHeld.load(std::memory_order_relaxed); }))
        std::this_thread::yield();
  }
  void unlock() { isHeld.store(false, std::memory_order_release); }

private:
  std::atomic<bool> isHeld = false;
};

/// Lets threads wait for a condition on atomics: they spin briefly, and then sleep.
class Bell {
public:
  /// Call after changing what a waiter's condition reads, with sequential consistency.
  void ring();

  /// Returns whether the condition holds; it may give up early, and does after `sleepSeconds`.
  template <typename Condition>
  bool waitAWhile(const Condition &holds, double sleepSeconds) {
    return spin(holds) || doze(holds, sleepSeconds);
  }

  template <typename Condition>
  void wait(const Condition &holds) {
    if (!spin(holds))
      while (!doze(holds, 60)) {
      }
  }

  /// As `waitAWhile`, without the spinning.
  template <typename Condition>
  bool doze(const Condition &holds, double seconds) {
    ++sleepers;
    uint32_t seen = rings.load();
    if (!holds())
      sleep(seen, seconds);
    --sleepers;
    return holds();
  }

private:
  /// Yields as it goes, since there may be more threads than cores.
  template <typename Condition>
  static bool spin(const Condition &holds) {
    constexpr double spinSeconds = 200e-6;
    if (holdsShortly(holds))
      return true;
    for (double end = nowSeconds() + spinSeconds; nowSeconds() < end; std::this_thread::yield())
      if (holds())
        return true;
    return false;
  }

  void sleep(uint32_t seen, double seconds);

  std::atomic<uint32_t> rings = 0, sleepers = 0;
};

Result<std::thread> startThread(std::function<void()> body);

/// A fixed team whose member 0 is the calling thread. Running work allocates nothing.
class ThreadPool {
public:
  /// Each new thread first calls `prepare`, if there is one.
  static Result<std::unique_ptr<ThreadPool>> create(int64_t size, void (*prepare)() = nullptr);
  ~ThreadPool();

  int64_t size() const { return static_cast<int64_t>(workers.size()) + 1; }

  /// Calls `work(member)` on every member's thread, and waits for all.
  template <typename Work>
  void runOnAll(const Work &work) {
    dispatch(&work, [](const void *context, int64_t member) {
      (*static_cast<const Work *>(context))(member);
    });
  }

  /// Calls `work(task, member)` once for each task, on whichever member is free.
  template <typename Work>
  void forEach(int64_t tasks, const Work &work) {
    std::atomic<int64_t> next = 0;
    int64_t batch = std::max<int64_t>(1, tasks / (8 * size()));
    auto drain = [&](int64_t member) {
      for (int64_t first = next.fetch_add(batch); first < tasks; first = next.fetch_add(batch))
        for (int64_t task = first; task < std::min(tasks, first + batch); ++task)
          work(task, member);
    };
    if (tasks > 1)
      runOnAll(drain);
    else
      drain(0);
  }

private:
  using Entry = void (*)(const void *context, int64_t member);

  ThreadPool() = default;
  void dispatch(const void *work, Entry workEntry);
  void serve(int64_t member);

  std::vector<std::thread> workers;
  const void *context = nullptr;
  /// Null tells the workers to end.
  Entry entry = nullptr;
  std::atomic<int64_t> round = 0, unfinished = 0;
  Bell started, finished;
};

/// Runs tasks on threads of their own, as many as there are cores, and returns the error of the
/// first task that has one. For work between steps.
Status runSideBySide(int64_t tasks, const std::function<Status(int64_t)> &work);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_SUPPORT_THREADS_H
