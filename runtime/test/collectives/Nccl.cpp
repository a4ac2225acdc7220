// The conformance suite on GPUs: over NCCL, or through the host where ranks outnumber them.
#include "collectives/Blocks.h"
#include "test/collectives/Conformance.h"
#include "test/gpu/TestGpus.h"

#include <deque>

namespace shoal::runtime {
namespace {

/// Takes the suite's host memory to the devices and back.
class FromHost final : public Collectives {
public:
  explicit FromHost(const Topology &topology)
      : topology(topology), collectives(take(gpus().connect(topology, *job, {}))) {
    for (int64_t rank = 0; rank < localRanks().count; ++rank)
      ranks.push_back({take(gpus().openDevice(collectives->deviceOf(rank)))});
  }

  RankRange localRanks() const override { return collectives->localRanks(); }
  void abort(const Status &reason) override { collectives->abort(reason); }

  Status start(int64_t rank, const Call &call) override {
    Rank &own = ranks[rank];
    Call &moved = own.calls.emplace_front(&call, call).second;
    for (Buffer &buffer : moved.buffers) {
      bool isInPlace = buffer.source == buffer.target;
      buffer.target = upload(own, buffer.target, bytesOf(call, buffer, targetBlocks));
      buffer.source = isInPlace ? buffer.target
                                : upload(own, buffer.source, bytesOf(call, buffer, sourceBlocks));
    }
    SHOAL_TRY(own.device->synchronize());
    return collectives->start(rank, moved);
  }

  Status wait(int64_t rank, const Call &call) override {
    Rank &own = ranks[rank];
    const Call &moved = std::ranges::find(own.calls, &call, &Moved::first)->second;
    SHOAL_TRY(collectives->wait(rank, moved));
    for (size_t index = 0; index < call.buffers.size(); ++index)
      SHOAL_TRY(own.device->copy({static_cast<std::byte *>(moved.buffers[index].target),
                                  static_cast<std::byte *>(call.buffers[index].target),
                                  bytesOf(call, call.buffers[index], targetBlocks)},
                                 *host, nullptr));
    return own.device->synchronize();
  }

private:
  using Moved = std::pair<const Call *, Call>;

  /// Nothing is freed before the end, since that would wait for collectives.
  struct Rank {
    std::shared_ptr<Device> device;
    std::vector<std::shared_ptr<std::byte>> memory;
    std::deque<Moved> calls;
  };

  int64_t bytesOf(const Call &call, const Buffer &buffer,
                  int64_t (*blocks)(CollectiveKind, int64_t)) const {
    return buffer.rows * buffer.columns * elementBytes(buffer.type) *
           blocks(call.kind, groupSize(topology.mesh, topology.groups[call.group]));
  }

  std::byte *upload(Rank &own, const void *data, int64_t bytes) const {
    std::byte *copy = own.memory.emplace_back(take(own.device->allocate(bytes))).get();
    EXPECT_TRUE(succeeds(
        own.device->copy({static_cast<const std::byte *>(data), copy, bytes}, *host, nullptr)));
    return copy;
  }

  Topology topology;
  std::shared_ptr<Device> host = makeHostDevice();
  std::unique_ptr<Job> job = startLocalJob();
  std::deque<Rank> ranks;
  std::unique_ptr<GpuCollectives> collectives;
};

} // namespace

const BackEnd &backEnd() {
  static const BackEnd nccl{
      .whyUnavailable = whyNoGpus(),
      .connect = [](const Topology &topology) { return std::make_unique<FromHost>(topology); },
      .sumsInRankOrder = [](int64_t ranks) { return ranks > take(gpus().deviceCount()); }};
  return nccl;
}

} // namespace shoal::runtime
