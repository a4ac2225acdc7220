#include "executor/CpuRank.h"
#include "kernels/cpu/Gemm.h"
#include "shoal/runtime/Executor.h"
#include "support/Text.h"

#include <cstring>
#include <mutex>
#include <sys/mman.h>

namespace shoal::runtime {
namespace {

class CpuTeam final : public Team {
public:
  CpuTeam(Job &job, const Mesh &mesh, const ExecutorOptions &options)
      : Team(job, mesh, options), topology{mesh, {}, options.timeoutSeconds} {}

  Status start() {
    if (options.threads < 1)
      return makeError("a rank needs at least one thread");
    SHOAL_TRY(job.checkRanks(rankCount(mesh)));
    if (constexpr int64_t maxThreads = 8192; options.threads > maxThreads / ranks.count)
      return makeError("a process may run ", maxThreads, " threads, but this one has ",
                       countOf(ranks.count, "rank"), " of ", countOf(options.threads, "thread"),
                       "; use fewer ranks or more processes, or only plan with --compile-only");
    SHOAL_LET(pool, ThreadPool::create(ranks.count));
    threads = std::move(pool);
    workers.resize(ranks.count);
    return forEachRank([&](int64_t own) -> Status {
      SHOAL_LET(helpers, ThreadPool::create(options.threads, prepareThreadForGemm));
      workers[own].pool = std::move(helpers);
      return {};
    });
  }

  int64_t deviceOf(int64_t) const override { return hostMemory; }
  Status failure() const override { return firstError; }

  Result<std::unique_ptr<LoadedStep>> load(const Program &program, const Allocator &) override;

  // Each rank's own thread is the first to touch its pages, so that they lie near it.
  Status fill(std::span<const Memory> blocks, int64_t sizeBytes, uint8_t value) override {
    threads->runOnAll([&](int64_t own) {
      if (blocks[own])
        std::memset(blocks[own].get(), value, sizeBytes);
    });
    return {};
  }

  Status copy(std::span<const PieceCopy> copies) override {
    constexpr int64_t slabBytes = 1 << 20;
    std::vector<std::pair<const PieceCopy *, Box>> slabs;
    int64_t totalBytes = 0;
    for (const PieceCopy &each : copies) {
      const Region &region = each.target.region;
      totalBytes += region.sizeBytes();
      SHOAL_TRY(forEachSlab(region.box, slabBytes / region.elementBytes, [&](const Box &slab) {
        slabs.emplace_back(&each, slab);
        return Status();
      }));
    }
    auto copySlab = [&](int64_t index, int64_t) {
      auto &[rank, source, target] = *slabs[index].first;
      copyShared(source.data, source.region, target.data,
                 target.region.narrow(slabs[index].second));
    };
    if (totalBytes >= slabBytes)
      threads->forEach(std::ssize(slabs), copySlab);
    else
      for (int64_t index = 0; index < std::ssize(slabs); ++index)
        copySlab(index, 0);
    return {};
  }

  Status broadcast(int64_t root, std::span<const Memory> blocks, int64_t sizeBytes) override {
    int64_t group = groupAlong(topology, allAxes(mesh));
    SHOAL_TRY(connect());
    std::vector<Call> calls;
    for (const Memory &block : blocks)
      calls.push_back(broadcastInPlace(group, root, block.get(), sizeBytes));
    return forEachRank(
        [&](int64_t own) { return collectives->run(ranks.first + own, calls[own]); });
  }

  /// An error is final, and stops the other ranks.
  template <typename Work>
  Status forEachRank(const Work &work) {
    SHOAL_TRY(firstError);
    threads->runOnAll([&](int64_t own) {
      Status status = work(own);
      if (status.ok())
        return;
      status = status.within("rank ", ranks.first + own, " of ", rankCount(mesh));
      // Recorded before the others hear of it, so that the cause is what the user reads.
      if (std::scoped_lock lock(mutex); firstError.ok())
        firstError = status;
      hasFailed = true;
      if (collectives)
        collectives->abort(status);
    });
    return firstError;
  }

  Topology topology;
  std::vector<CpuWorkers> workers;
  std::atomic<bool> hasFailed = false;
  std::unique_ptr<Collectives> collectives;

private:
  Result<Memory> allocateOwn(int64_t, int64_t sizeBytes) override {
    SHOAL_LET(pages, Pages::allocate(sizeBytes));
    // Else a data loader's forked workers would make each step copy the pages that it writes.
    (void)madvise(pages.data(), sizeBytes, MADV_DONTFORK);
    auto owner = std::make_shared<Pages>(std::move(pages));
    return Memory(owner, owner->data());
  }

  Status connect() {
    SHOAL_TRY(firstError);
    if (connectedGroups == topology.groups.size())
      return {};
    collectives.reset();
    SHOAL_LET(connected, job.connect(topology));
    collectives = std::move(connected);
    connectedGroups = topology.groups.size();
    return {};
  }

  std::unique_ptr<ThreadPool> threads;
  size_t connectedGroups = 0;
  std::mutex mutex;
  Status firstError;
};

class CpuStep final : public LoadedStep {
public:
  CpuStep(CpuTeam &team, const Program &program)
      : LoadedStep(program), team(team),
        loaded{program, arena, team.options, {program, team.topology}, team.hasFailed} {}

  Status prepare() {
    SHOAL_TRY(loaded.prepare());
    SHOAL_TRY(checkMemory());
    ranks.reserve(team.ranks.count);
    for (int64_t own = 0; own < team.ranks.count; ++own) {
      SHOAL_TRY(team.workers[own].reserve(loaded.scratchBytes, team.options.poison));
      ranks.emplace_back(loaded, team.workers[own], team.ranks.first + own);
    }
    return {};
  }

  Status run(std::span<const RankMemory> memory, int64_t number) override {
    loaded.collectives = team.collectives.get();
    loaded.stepStartSeconds = nowSeconds();
    return team.forEachRank(
        [&](int64_t own) { return ranks[own].step(memory[own]).within("step ", number); });
  }

  std::span<const Timing> timings(int64_t rank) const override {
    return ranks[rank - team.ranks.first].timings();
  }

private:
  Status checkMemory() const {
    auto real = [](int64_t count) { return static_cast<double>(count); };
    double perRank =
        real(program.arenaBytes) + real(loaded.scratchBytes) * real(team.options.threads);
    double needed = perRank * real(team.ranks.count) + real(std::ssize(program.constants)) +
                    real(team.options.reservedBytes);
    int64_t available = machineMemoryBytes();
    if (needed <= real(available))
      return {};
    return makeError("the run needs ", formatBytes(static_cast<int64_t>(std::min(needed, 9e18))),
                     " of memory (", countOf(team.ranks.count, "rank"), " of ",
                     formatBytes(program.arenaBytes), "), but this machine has ",
                     formatBytes(available),
                     "; shard more with --strategy fsdp, spread the ranks over more machines, or "
                     "only plan with --compile-only");
  }

  CpuTeam &team;
  LoadedProgram loaded;
  std::vector<CpuRank> ranks;
};

Result<std::unique_ptr<LoadedStep>> CpuTeam::load(const Program &program, const Allocator &) {
  auto step = std::make_unique<CpuStep>(*this, program);
  SHOAL_TRY(job.agree(
      program.target == "cpu"
          ? step->prepare()
          : makeError("the program is compiled for ", quote(program.target), ", not for the CPU")));
  SHOAL_TRY(connect());
  return step;
}

} // namespace

Result<std::shared_ptr<Team>> createCpuTeam(Job &job, const Mesh &mesh,
                                            const ExecutorOptions &options) {
  auto team = std::make_shared<CpuTeam>(job, mesh, options);
  SHOAL_TRY(job.agree(team->start()));
  return team;
}

} // namespace shoal::runtime
