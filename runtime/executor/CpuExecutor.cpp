#include "executor/CpuRank.h"
#include "support/Text.h"

#include <cstring>
#include <mutex>

namespace shoal::runtime {
namespace {

class CpuExecutor final : public Executor {
public:
  CpuExecutor(const Program &program, const ExecutorOptions &options, RankRange local)
      : loaded(program, options), local(local) {}

  Status allocate() {
    SHOAL_TRY(checkMemory());
    const std::vector<uint8_t> &values = program().constants;
    SHOAL_LET(code, HostCode::load(program()));
    SHOAL_LET(constants, Pages::allocate(std::ssize(values)));
    SHOAL_LET(pool, ThreadPool::create(local.count));
    std::ranges::copy(values, reinterpret_cast<uint8_t *>(constants.data()));
    loaded.code = std::move(code);
    loaded.constants = std::move(constants);
    threads = std::move(pool);

    ranks.reserve(local.count);
    for (int64_t rank = local.first; rank < local.end(); ++rank)
      ranks.emplace_back(loaded, rank);
    threads->runOnAll([&](int64_t index) { record(ranks[index].allocate()); });
    return failure;
  }

  Status connect(Job &job) {
    SHOAL_LET(collectives, job.connect(loaded.table.topology));
    loaded.collectives = std::move(collectives);
    return {};
  }

  /// The back end may have threads that use the arenas.
  ~CpuExecutor() override { loaded.collectives.reset(); }

  const Program &program() const override { return loaded.program; }
  RankRange localRanks() const override { return local; }

  Status read(ArenaRange range, const std::function<Status(const std::byte *)> &use) override {
    return write(range, use);
  }

  Status write(ArenaRange range, const std::function<Status(std::byte *)> &fill) override {
    if (!local.contains(range.rank) || range.offsetBytes < 0 || range.sizeBytes < 0 ||
        range.sizeBytes > program().arenaBytes - range.offsetBytes)
      return makeError("this process has no bytes ", range.offsetBytes, " to ",
                       range.offsetBytes + range.sizeBytes, " of rank ", range.rank);
    return fill(ranks[range.rank - local.first].arena() + range.offsetBytes);
  }

  std::span<const Timing> timings(int64_t rank) const override {
    return ranks[rank - local.first].timings();
  }

  Status step(int64_t number) override {
    loaded.stepStartSeconds = nowSeconds();
    threads->runOnAll([&](int64_t index) {
      Status status = ranks[index].step();
      if (status.ok())
        return;
      status = status.within("rank ", local.first + index, " of ",
                             rankCount(program().signature.mesh), ": step ", number);
      // Recorded before the others hear of it, so that the cause is what the user reads.
      record(status);
      loaded.hasFailed = true;
      loaded.collectives->abort(status);
    });
    return failure;
  }

private:
  Status checkMemory() const {
    auto real = [](int64_t count) { return static_cast<double>(count); };
    double perRank =
        real(program().arenaBytes) + real(loaded.workspaceBytes) * real(loaded.options.threads);
    double needed = perRank * real(local.count) + real(std::ssize(program().constants)) +
                    real(loaded.options.reservedBytes);
    int64_t available = machineMemoryBytes();
    if (needed <= real(available))
      return {};
    return makeError("the run needs ", formatBytes(static_cast<int64_t>(std::min(needed, 9e18))),
                     " of memory (", countOf(local.count, "rank"), " of ",
                     formatBytes(program().arenaBytes), "), but this machine has ",
                     formatBytes(available),
                     "; shard more with --strategy fsdp, spread the ranks over more machines, or "
                     "only plan with --compile-only");
  }

  void record(const Status &status) {
    std::scoped_lock lock(mutex);
    if (failure.ok())
      failure = status;
  }

  LoadedProgram loaded;
  RankRange local;
  std::vector<CpuRank> ranks;
  std::unique_ptr<ThreadPool> threads;
  std::mutex mutex;
  Status failure;
};

Result<std::unique_ptr<CpuExecutor>> allocate(const Program &program, const Job &job,
                                              const ExecutorOptions &options) {
  if (program.target != "cpu")
    return makeError("the program is compiled for ", quote(program.target), ", not for the CPU");
  if (options.threads < 1)
    return makeError("a rank needs at least one thread");
  SHOAL_TRY(validate(program));
  int64_t ranks = rankCount(program.signature.mesh);
  if (ranks < job.processCount())
    return makeError("the program has ", countOf(ranks, "rank"), ", too few for ",
                     job.processCount(), " processes");
  RankRange local = job.ranksOf(job.processIndex(), ranks);
  if (constexpr int64_t maxThreads = 8192; options.threads > maxThreads / local.count)
    return makeError("a process may run ", maxThreads, " threads, but this one has ",
                     countOf(local.count, "rank"), " of ", countOf(options.threads, "thread"),
                     "; use fewer ranks or more processes, or only plan with --compile-only");
  auto executor = std::make_unique<CpuExecutor>(program, options, local);
  SHOAL_TRY(executor->allocate());
  return executor;
}

} // namespace

Result<std::unique_ptr<Executor>> createCpuExecutor(const Program &program, Job &job,
                                                    const ExecutorOptions &options) {
  auto executor = allocate(program, job, options);
  SHOAL_TRY(job.agree(executor.status()));
  SHOAL_TRY((*executor)->connect(job));
  return std::move(*executor);
}

} // namespace shoal::runtime
