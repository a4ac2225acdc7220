// The CUDA runtime's streams, events and graphs.
#include "Machine.h"
#include "Mail.h"
#include "support/Threads.h"

#include <algorithm>

using namespace cuda_double;

namespace {

/// One recording of an event.
struct Mark {
  cudaStream_t stream = nullptr;
  int64_t position = 0;
  std::shared_ptr<Clock> clock;
  std::shared_ptr<double> seconds;
};

void record(Mark &mark, cudaStream_t stream) {
  auto clock = std::make_shared<Clock>();
  auto seconds = std::make_shared<double>();
  enqueue(stream, {"cudaEventRecord", {}, [=] {
                     *clock = stream->clock, *seconds = shoal::runtime::nowSeconds();
                     return true;
                   }});
  mark = {stream, stream->end(), clock, seconds};
  // Another process cannot make this one's work run, so it must not be put off.
  if (mailFolder())
    settle(stream, stream->end());
}

void await(const Mark &mark, cudaStream_t stream) {
  enqueue(stream, {"cudaStreamWaitEvent", {}, [=] {
                     if (!advance(mark.stream, mark.position))
                       return false;
                     merge(stream->clock, *mark.clock);
                     return true;
                   }});
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): CUDA's headers name these.
struct CUevent_st {
  int device;
  std::shared_ptr<Mark> mark;
  /// Set if it was last recorded in a capture.
  CUgraph_st *capture = nullptr;
  Clock captureClock;
};

struct CUgraphExec_st : CUgraph_st {};
// NOLINTEND(readability-identifier-naming)

cudaStream_t cuda_double::resolve(cudaStream_t stream) {
  static std::map<int, cudaStream_t> defaults;
  if (stream)
    return stream;
  cudaStream_t &own = defaults[currentDevice()];
  if (std::ranges::count(machine().streams, own) == 0)
    cudaStreamCreateWithPriority(&own, 0, 0);
  return own;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
  *least = 0, *greatest = -5;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned, int) {
  Entry entry;
  // Kept for ever, since events and clocks refer to streams.
  static auto *all = new std::deque<CUstream_st>;
  *stream = &all->emplace_back();
  (*stream)->device = currentDevice();
  machine().streams.push_back(*stream);
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  Entry entry;
  require(!isWell() || settle(stream, stream->end()),
          "a stream is destroyed with a collective that never ends");
  std::erase(machine().streams, stream);
  stream->history = {};
  return outcome();
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int *device) {
  *device = stream->device;
  return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  Entry entry;
  stream = resolve(stream);
  if (!require(!stream->capture, "a stream is waited for during its capture") ||
      !settle(stream, stream->end()))
    return isWell() ? cudaErrorNotReady : outcome();
  learn(stream->clock);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  cudaError_t result = cudaStreamQuery(stream);
  Entry entry;
  require(result != cudaErrorNotReady,
          "cudaStreamSynchronize waits for another rank with no time-out");
  return outcome();
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
  *event = new CUevent_st{currentDevice()};
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  Entry entry;
  stream = resolve(stream);
  if (!require(event->device == stream->device, "an event is recorded on another device's stream"))
    return outcome();
  *event = {event->device, std::make_shared<Mark>(), stream->capture, stream->captureClock};
  auto issue = [mark = event->mark, stream] { record(*mark, stream); };
  if (stream->capture)
    stream->capture->nodes.emplace_back(issue);
  else
    issue();
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  Entry entry;
  stream = resolve(stream);
  if (!require(event->mark != nullptr, "a stream waits for an event that was never recorded"))
    return outcome();
  if (event->capture && event->mark->stream == nullptr && !stream->capture) {
    stream->capture = event->capture;
    stream->captureClock.clear();
  }
  if (!require(stream->capture == event->capture, "a wait crosses the edge of a capture"))
    return outcome();
  auto issue = [mark = event->mark, stream] { await(*mark, stream); };
  merge(stream->captureClock, event->captureClock);
  if (stream->capture)
    stream->capture->nodes.emplace_back(issue);
  else
    issue();
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  Entry entry;
  if (!event->mark || !require(!event->capture, "a captured event is waited for"))
    return outcome();
  if (!settle(event->mark->stream, event->mark->position))
    return isWell() ? cudaErrorNotReady : outcome();
  learn(*event->mark->clock);
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
  Entry entry;
  for (cudaEvent_t event : {start, end})
    if (!event->mark || event->mark->stream->done < event->mark->position)
      return cudaErrorNotReady;
  *milliseconds = static_cast<float>(1e3 * (*end->mark->seconds - *start->mark->seconds));
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  Entry entry;
  if (require(!stream->capture, "a capture begins inside another")) {
    stream->capture = new CUgraph_st{stream};
    stream->captureClock.clear();
  }
  return outcome();
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
  Entry entry;
  *graph = stream->capture;
  require(*graph && (*graph)->origin == stream, "a capture ends where it did not begin");
  for (cudaStream_t other : machine().streams) {
    if (other->capture != *graph)
      continue;
    require(other->captureClock[other] == stream->captureClock[other],
            "a capture ends with work that has not joined its stream");
    other->capture = nullptr;
  }
  return outcome();
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                 unsigned long long) {
  *executable = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  Entry entry;
  if (!require(stream == executable->origin,
               "the double launches a graph only where it was captured"))
    return outcome();
  ++machine().counts["cudaGraphLaunch"];
  for (const auto &issue : executable->nodes)
    issue();
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete executable;
  return cudaSuccess;
}
