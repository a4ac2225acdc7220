// How one GPU rank exchanges data with the others.
#ifndef SHOAL_RUNTIME_GPU_LINK_H
#define SHOAL_RUNTIME_GPU_LINK_H

#include "gpu/Cuda.h"
#include "shoal/runtime/Collectives.h"
#include "support/Threads.h"

#include <mutex>

namespace shoal::runtime::cuda {

/// The first error of any rank in this process. Every wait watches it.
class Alarm {
public:
  /// Returns the first error, which may be an earlier one.
  Status raise(const Status &reason) {
    std::scoped_lock lock(mutex);
    if (!isRaised)
      first = reason.ok() ? makeError("aborted") : reason;
    isRaised = true;
    return first;
  }
  Status status() const { return isRaised ? first : Status(); }

private:
  std::mutex mutex;
  Status first;
  std::atomic<bool> isRaised = false;
};

/// Paces a loop that polls: it only yields at first, for the sake of short waits.
class Backoff {
public:
  void pause() const {
    if (nowSeconds() - start < 1e-3)
      std::this_thread::yield();
    else
      std::this_thread::sleep_for(std::chrono::microseconds(50));
  }

private:
  double start = nowSeconds();
};

/// Used by one thread at a time, on which the rank's device is current. Errors name the collective.
class Link {
public:
  virtual ~Link() = default;

  /// Allocates what `start` would, if it is given no buffer.
  virtual Status reserve(const Call &) { return {}; }
  /// Starts the call after the work that is on `stream`. `packing` is a buffer that all calls under
  /// way share, as large as `packingBytesOf` says; without one, the link allocates its own.
  virtual Status start(const Call &call, const std::string &name, cudaStream_t stream,
                       std::byte *packing) = 0;
  /// Makes later work on `stream` follow the call.
  virtual Status finish(const Call &call, cudaStream_t stream) = 0;
  /// Leaves the other ranks. After an alarm, this also ends any collective that is under way.
  virtual void close() = 0;

  /// These two wait for the device, but not for a collective that has failed or timed out.
  Status await(cudaStream_t stream) {
    return poll([&] { return cudaStreamQuery(stream); });
  }
  Status await(cudaEvent_t event) {
    return poll([&] { return cudaEventQuery(event); });
  }

  /// Fails if a collective has failed or timed out. Call it often while any is under way.
  virtual Status watch() = 0;

private:
  template <typename Query>
  Status poll(const Query &query) {
    for (Backoff backoff;; backoff.pause()) {
      cudaError_t result = query();
      SHOAL_TRY(watch());
      if (result != cudaErrorNotReady)
        return check(result, "work on the GPU");
    }
  }
};

/// For ranks that share a device: data goes through host memory and `collectives`.
std::unique_ptr<Link> linkThroughHost(Collectives &collectives, const Topology &topology,
                                      int64_t rank, const Alarm &alarm);

/// Called by one process, for the topology's groups from `firstGroup` on.
Result<std::string> makeNcclIds(const Topology &topology, size_t firstGroup);

class NcclLink : public Link {
public:
  static Result<std::unique_ptr<NcclLink>> create(const Topology &topology, int64_t rank,
                                                  const Alarm &alarm);
  /// Joins the groups that the topology has gained. All ranks pass the same bytes, and it returns
  /// when the rank's peers have called it too.
  virtual Status connect(const std::string &ids) = 0;
};

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_LINK_H
