#include "collectives/Rendezvous.h"
#include "gpu/Crew.h"
#include "gpu/Module.h"

namespace shoal::runtime::cuda {
namespace {

/// NCCL does not notice ranks that disagree, so those of this process first meet on the host.
class LinkedCollectives final : public GpuCollectives {
public:
  LinkedCollectives(const Topology &topology, std::unique_ptr<Crew> placed)
      : crew(std::move(placed)), rendezvous(topology, crew->ranks()), streams(crew->ranks().count) {
  }

  Status connect(Job &job) {
    SHOAL_TRY(job.agree(crew->forEachRank([&](int64_t rank) -> Status {
      SHOAL_LET(stream, createStream());
      streams[rank - localRanks().first] = std::move(stream);
      return {};
    })));
    return crew->connect();
  }

  RankRange localRanks() const override { return crew->ranks(); }
  int64_t deviceOf(int64_t rank) const override { return crew->deviceOf(rank); }

  Status start(int64_t rank, const Call &call) override {
    return shareError(rank, [&]() -> Status {
      SHOAL_TRY(rendezvous.admits(rank, call));
      DeviceScope scope(deviceOf(rank));
      SHOAL_TRY(scope.status());
      // An allocation can wait for another GPU, so none launches until all threads have made
      // theirs.
      SHOAL_TRY(crew->linkOf(rank).reserve(call));
      SHOAL_TRY(rendezvous.arrive(rank, call));
      SHOAL_LET(meeting, rendezvous.find(rank, call));
      SHOAL_TRY(rendezvous.awaitComplete(*meeting));
      return crew->linkOf(rank).start(call, std::string(nameOf(call.kind)), streamOf(rank),
                                      nullptr);
    }());
  }

  Status wait(int64_t rank, const Call &call) override {
    return shareError(rank, [&]() -> Status {
      SHOAL_LET(meeting, rendezvous.find(rank, call));
      DeviceScope scope(deviceOf(rank));
      SHOAL_TRY(scope.status());
      SHOAL_TRY(crew->linkOf(rank).finish(call, streamOf(rank)));
      SHOAL_TRY(crew->linkOf(rank).await(streamOf(rank)));
      rendezvous.leave(rank, *meeting);
      return {};
    }());
  }

  void abort(const Status &reason) override { (void)crew->fail(rendezvous.fail(reason)); }

private:
  cudaStream_t streamOf(int64_t rank) const { return streams[rank - localRanks().first].get(); }

  Status shareError(int64_t rank, const Status &status) {
    if (status.ok())
      return status;
    abort(status);
    // The caller will free its buffers, which would wait for a collective that is left under way.
    if (localRanks().contains(rank)) {
      DeviceScope scope(deviceOf(rank));
      crew->linkOf(rank).close();
    }
    return rendezvous.failure();
  }

  std::unique_ptr<Crew> crew;
  Rendezvous rendezvous;
  std::vector<Stream> streams;
};

} // namespace

Result<std::unique_ptr<GpuCollectives>> connectGpus(const Topology &topology, Job &job,
                                                    const std::vector<int64_t> &devices) {
  SHOAL_LET(crew, Crew::place(topology, job, devices));
  auto collectives = std::make_unique<LinkedCollectives>(topology, std::move(crew));
  SHOAL_TRY(collectives->connect(job));
  return collectives;
}

} // namespace shoal::runtime::cuda
