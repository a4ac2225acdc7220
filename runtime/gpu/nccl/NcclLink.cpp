// Collectives on NCCL.
//
// All of a rank's collectives, with their packing, go on one stream of their own. That gives its
// communicators the single order that NCCL needs, and lets all calls share one staging buffer.
#include "gpu/kernels/KernelLibrary.h"
#include "gpu/nccl/Communicators.h"
#include "support/Text.h"

#include <map>

namespace shoal::runtime::cuda {
namespace {

class StreamedLink final : public NcclLink {
public:
  StreamedLink(const Topology &topology, int64_t rank, const Alarm &alarm)
      : topology(topology), rank(rank), alarm(alarm), patience(topology.timeoutSeconds),
        communicators(topology, alarm) {}

  Status open() {
    SHOAL_LET(builtIn, BuiltInKernels::get());
    SHOAL_LET(own, createStream(/*isUrgent=*/true));
    SHOAL_LET(event, createEvent());
    SHOAL_LET(word, allocatePinned(sizeof(int64_t)));
    kernels = builtIn;
    stream = std::move(own);
    sourcesReady = std::move(event);
    progress = std::move(word);
    mark() = idle;
    return {};
  }

  Status connect(const std::string &ids) override {
    return communicators.connect(ids, rank).within("connecting to the other ranks");
  }

  Status reserve(const Call &call) override {
    return growStaging(planRoute(call, topology, rank, nullptr).stagingBytes);
  }

  Status start(const Call &call, const std::string &name, cudaStream_t after,
               std::byte *packing) override {
    Status status = enqueue(call, name, after, packing);
    // The host runs ahead of the device, so it may hear here of an earlier collective's failure.
    int64_t now = mark();
    if (now == idle || nameAt(now) == name)
      return status.within(name);
    return status.within(nameAt(now), ": while queuing ", name);
  }

  Status finish(const Call &call, cudaStream_t next) override {
    Event done = std::move(underWay.extract(&call).mapped());
    SHOAL_CUDA(cudaStreamWaitEvent(next, done.get(), 0));
    spareEvents.push_back(std::move(done));
    return {};
  }

  void close() override { communicators.close(); }

private:
  /// The stream writes to host memory which collective it is in, since the events inside a graph
  /// cannot be asked. A mark is a serial number above a name's index.
  static constexpr int64_t idle = -1;
  static constexpr int nameBits = 24;

  volatile int64_t &mark() const { return *reinterpret_cast<int64_t *>(progress.get()); }

  const std::string &nameAt(int64_t marked) const { return names[marked & ((1 << nameBits) - 1)]; }

  Status growStaging(int64_t bytes) {
    if (bytes <= stagingBytes)
      return {};
    // Doubling bounds what the outgrown buffers, which cannot be freed now, add up to.
    bytes = std::max(bytes, 2 * stagingBytes);
    SHOAL_LET(memory, allocateDevice(bytes));
    staging.push_back(std::move(memory));
    stagingBytes = bytes;
    return {};
  }

  Status enqueue(const Call &call, const std::string &name, cudaStream_t after,
                 std::byte *packing) {
    SHOAL_TRY(alarm.status());
    if (!packing) {
      SHOAL_TRY(reserve(call));
      packing = staging.empty() ? nullptr : staging.back().get();
    }
    Route route = planRoute(call, topology, rank, packing);
    if (spareEvents.empty()) {
      SHOAL_LET(event, createEvent());
      spareEvents.push_back(std::move(event));
    }
    auto [known, isNew] = nameIndices.try_emplace(name, names.size());
    if (isNew)
      names.push_back(name);

    SHOAL_CUDA(cudaEventRecord(sourcesReady.get(), after));
    SHOAL_CUDA(cudaStreamWaitEvent(stream.get(), sourcesReady.get(), 0));
    SHOAL_TRY(kernels->store(progress.get(), ++serial << nameBits | known->second, stream.get()));
    SHOAL_TRY(launch(route.pack));
    SHOAL_TRY(communicators.issue(call.group, call.reduction, route.exchange, stream.get()));
    SHOAL_TRY(launch(route.combine));
    SHOAL_TRY(communicators.issue(call.group, call.reduction, route.spread, stream.get()));
    SHOAL_TRY(launch(route.unpack));
    SHOAL_TRY(kernels->store(progress.get(), idle, stream.get()));
    SHOAL_CUDA(cudaEventRecord(spareEvents.back().get(), stream.get()));
    underWay[&call] = std::move(spareEvents.back());
    spareEvents.pop_back();
    return {};
  }

  Status launch(const std::vector<Batch> &batches) const {
    for (const Batch &batch : batches)
      SHOAL_TRY(kernels->transform(batch.how, batch.segments, stream.get()));
    return {};
  }

  /// Only the time that the device spends in one collective counts against the time-out.
  Status watch() override {
    SHOAL_TRY(alarm.status());
    int64_t now = mark();
    if (std::exchange(lastMark, now) != now || now == idle)
      patience = Patience(topology.timeoutSeconds);
    Status status = communicators.poll();
    if (now == idle)
      return status;
    if (status.ok() && patience.expired())
      status =
          makeError("no word from the other ranks for ", formatSeconds(topology.timeoutSeconds));
    return status.within(nameAt(now));
  }

  const Topology &topology;
  int64_t rank;
  const Alarm &alarm;
  const BuiltInKernels *kernels = nullptr;

  std::vector<DeviceMemory> staging;
  int64_t stagingBytes = 0;
  Event sourcesReady;
  std::vector<Event> spareEvents;
  std::map<const Call *, Event> underWay;

  PinnedMemory progress;
  /// After the memory that its pending work uses.
  Stream stream;
  int64_t serial = 0, lastMark = idle;
  Patience patience;
  std::vector<std::string> names;
  std::map<std::string, int64_t> nameIndices;
  /// Last, so that it is aborted before anything waits for the device.
  Communicators communicators;
};

} // namespace

Result<std::unique_ptr<NcclLink>> NcclLink::create(const Topology &topology, int64_t rank,
                                                   const Alarm &alarm) {
  auto link = std::make_unique<StreamedLink>(topology, rank, alarm);
  SHOAL_TRY(link->open());
  return link;
}

} // namespace shoal::runtime::cuda
