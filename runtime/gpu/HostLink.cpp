#include "collectives/Blocks.h"
#include "gpu/Link.h"

#include <unordered_map>

namespace shoal::runtime::cuda {
namespace {

class HostLink final : public Link {
public:
  HostLink(Collectives &collectives, const Topology &topology, int64_t rank, const Alarm &alarm)
      : collectives(collectives), topology(topology), rank(rank), alarm(alarm) {}

  Status start(const Call &call, const std::string &name, cudaStream_t stream,
               std::byte *) override {
    Mirror &mirror = mirrors[&call];
    mirror.name = name;
    return download(call, mirror, stream).within(name);
  }

  Status finish(const Call &call, cudaStream_t stream) override {
    Mirror &mirror = mirrors.at(&call);
    SHOAL_TRY(upload(call, mirror, stream).within(mirror.name));
    mirrors.erase(&call);
    return {};
  }

  void close() override {}

private:
  /// A call on copies in host memory.
  struct Mirror {
    std::string name;
    Call call;
    std::vector<std::vector<std::byte>> sources, targets;
  };

  Status watch() override { return alarm.status(); }

  Status download(const Call &call, Mirror &mirror, cudaStream_t stream) {
    int64_t members = groupSize(topology.mesh, topology.groups[call.group]);
    mirror.call = call;
    for (Buffer &buffer : mirror.call.buffers) {
      int64_t pieceBytes = buffer.rows * buffer.columns * elementBytes(buffer.type);
      auto &source = mirror.sources.emplace_back(pieceBytes * sourceBlocks(call.kind, members));
      auto &target = mirror.targets.emplace_back(pieceBytes * targetBlocks(call.kind, members));
      if (buffer.source && !source.empty())
        SHOAL_CUDA(cudaMemcpyAsync(source.data(), buffer.source, source.size(),
                                   cudaMemcpyDeviceToHost, stream));
      buffer.source = source.data();
      buffer.target = target.data();
    }
    SHOAL_CUDA(cudaStreamSynchronize(stream));
    return collectives.start(rank, mirror.call);
  }

  Status upload(const Call &call, const Mirror &mirror, cudaStream_t stream) {
    SHOAL_TRY(collectives.wait(rank, mirror.call));
    for (size_t index = 0; index < call.buffers.size(); ++index)
      if (const auto &target = mirror.targets[index]; call.buffers[index].target && !target.empty())
        SHOAL_CUDA(cudaMemcpyAsync(call.buffers[index].target, target.data(), target.size(),
                                   cudaMemcpyHostToDevice, stream));
    SHOAL_CUDA(cudaStreamSynchronize(stream));
    return {};
  }

  Collectives &collectives;
  const Topology &topology;
  int64_t rank;
  const Alarm &alarm;
  std::unordered_map<const Call *, Mirror> mirrors;
};

} // namespace

std::unique_ptr<Link> linkThroughHost(Collectives &collectives, const Topology &topology,
                                      int64_t rank, const Alarm &alarm) {
  return std::make_unique<HostLink>(collectives, topology, rank, alarm);
}

} // namespace shoal::runtime::cuda
