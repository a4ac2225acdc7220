#include "shoal/runtime/Executor.h"

#include "support/Memory.h"

#include <mutex>

namespace shoal::runtime {
namespace {

/// Keeps each rank's arena in one piece.
class ArenaExecutor final : public Executor {
public:
  ArenaExecutor(std::shared_ptr<Team> team, std::unique_ptr<LoadedStep> loaded)
      : team(std::move(team)), loaded(std::move(loaded)) {}

  /// The team may have threads or streams that use the arenas.
  ~ArenaExecutor() override {
    loaded.reset();
    team.reset();
  }

  Status allocate() {
    SHOAL_LET(blocks, team->allocateEach(loaded->arena.wholeBytes(), {}));
    arenas = std::move(blocks);
    for (const Memory &arena : arenas)
      memory.push_back(loaded->arena.within(arena.get()));
    return {};
  }

  Status start() {
    SHOAL_TRY(loaded->warmUp(memory));
    return team->fill(arenas, loaded->arena.wholeBytes(), team->options.poison ? 0xff : 0);
  }

  const Program &program() const override { return loaded->program; }
  RankRange localRanks() const override { return team->ranks; }

  Status read(ArenaRange range, const std::function<Status(const std::byte *)> &use) override {
    SHOAL_LET(place, find(range));
    if (place.device == hostMemory)
      return use(place.data);
    SHOAL_LET(pages, Pages::allocate(range.sizeBytes));
    SHOAL_TRY(copy({range.rank, place, {hostMemory, pages.data(), place.region}}));
    return use(pages.data());
  }

  Status write(ArenaRange range, const std::function<Status(std::byte *)> &fill) override {
    SHOAL_LET(place, find(range));
    if (place.device == hostMemory)
      return fill(place.data);
    SHOAL_LET(pages, Pages::allocate(range.sizeBytes));
    if (team->options.poison)
      std::fill_n(pages.data(), range.sizeBytes, std::byte{0xff});
    SHOAL_TRY(fill(pages.data()));
    return copy({range.rank, {hostMemory, pages.data(), place.region}, place});
  }

  Status step(int64_t number) override {
    SHOAL_TRY(loaded->run(memory, number));
    return team->synchronize();
  }

  std::span<const Timing> timings(int64_t rank) const override { return loaded->timings(rank); }

private:
  Result<Piece> find(ArenaRange range) const {
    if (!team->ranks.contains(range.rank) || range.offsetBytes < 0 || range.sizeBytes < 0 ||
        range.sizeBytes > program().arenaBytes - range.offsetBytes)
      return makeError("this process has no bytes ", range.offsetBytes, " to ",
                       range.offsetBytes + range.sizeBytes, " of rank ", range.rank);
    return Piece{team->deviceOf(range.rank),
                 arenas[range.rank - team->ranks.first].get() + range.offsetBytes,
                 Region::dense(Box::whole({range.sizeBytes}), ElementType::U8)};
  }

  Status copy(const PieceCopy &one) {
    std::scoped_lock lock(mutex);
    return team->copy({&one, 1});
  }

  std::vector<Memory> arenas;
  std::vector<RankMemory> memory;
  std::shared_ptr<Team> team;
  std::unique_ptr<LoadedStep> loaded;
  std::mutex mutex;
};

} // namespace

Result<std::unique_ptr<Executor>> createExecutorOn(std::shared_ptr<Team> team,
                                                   const Program &program) {
  Job &job = team->job;
  SHOAL_LET(loaded, team->load(program, {}));
  auto executor = std::make_unique<ArenaExecutor>(std::move(team), std::move(loaded));
  SHOAL_TRY(job.agree(executor->allocate()));
  SHOAL_TRY(job.agree(executor->start()));
  return executor;
}

Result<std::unique_ptr<Executor>> createCpuExecutor(const Program &program, Job &job,
                                                    const ExecutorOptions &options) {
  SHOAL_TRY(job.agree(validate(program)));
  SHOAL_LET(team, createCpuTeam(job, program.signature.mesh, options));
  return createExecutorOn(std::move(team), program);
}

} // namespace shoal::runtime
