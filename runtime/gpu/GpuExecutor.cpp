#include "gpu/Crew.h"
#include "gpu/GpuRank.h"
#include "gpu/Module.h"
#include "support/Memory.h"
#include "support/Text.h"

#include <deque>

namespace shoal::runtime::cuda {
namespace {

class GpuExecutor final : public Executor {
public:
  GpuExecutor(const Program &program, const ExecutorOptions &options)
      : loaded(program, options.timeoutSeconds), poison(options.poison) {}

  ~GpuExecutor() override {
    stop();
    for (; !ranks.empty(); ranks.pop_back())
      (void)crew->makeCurrent(crew->ranks().first + std::ssize(ranks) - 1);
  }

  Status start(Job &job, const Remark &remark) {
    SHOAL_LET(placed, Crew::place(loaded.table.topology, job, {}));
    crew = std::move(placed);
    SHOAL_TRY(job.agree(allocate()));
    SHOAL_TRY(crew->connect());
    // NCCL warns that graphs can deadlock where one process drives several GPUs.
    bool mayCapture =
        !crew->sharesDevices() && job.processCount() == rankCount(program().signature.mesh);
    SHOAL_TRY(job.agree(crew->forEachRank(
        [&](int64_t rank) { return rankAt(rank).attach(crew->linkOf(rank), mayCapture); })));
    if (!job.isLeader() || !remark)
      return {};
    if (crew->sharesDevices())
      remark("some ranks share a GPU, so all exchange through host memory, far slower than NCCL");
    for (const std::string &line : ranks.front().products().refusals())
      remark(line);
    return {};
  }

  const Program &program() const override { return loaded.program; }
  RankRange localRanks() const override { return crew->ranks(); }

  Status read(ArenaRange range, const std::function<Status(const std::byte *)> &use) override {
    return withCopy(range, [&](GpuRank &rank, std::span<std::byte> bytes) {
      SHOAL_TRY(rank.download(range.offsetBytes, bytes));
      return use(bytes.data());
    });
  }

  Status write(ArenaRange range, const std::function<Status(std::byte *)> &fill) override {
    return withCopy(range, [&](GpuRank &rank, std::span<std::byte> bytes) {
      if (poison)
        std::ranges::fill(bytes, std::byte{0xff});
      SHOAL_TRY(fill(bytes.data()));
      return rank.upload(range.offsetBytes, bytes);
    });
  }

  Status step(int64_t number) override {
    Status status = crew->forEachRank(
        [&](int64_t rank) { return rankAt(rank).step().within("step ", number); });
    if (!status.ok())
      stop();
    return status;
  }

private:
  GpuRank &rankAt(int64_t rank) { return ranks[rank - crew->ranks().first]; }

  void stop() {
    for (GpuRank &rank : ranks)
      rank.dropGraph();
    if (crew)
      crew->closeLinks();
  }

  Status allocate() {
    RankRange local = crew->ranks();
    SHOAL_TRY(crew->makeCurrent(local.first));
    for (int64_t rank = local.first; rank < local.end(); ++rank) {
      SHOAL_LET(architecture, architectureOf(crew->deviceOf(rank)));
      if (architecture < (program().target == "sm_90" ? 90 : 80))
        return makeError("the program is compiled for ", program().target, ", but GPU ",
                         crew->deviceOf(rank), " is sm_", architecture,
                         "; compile it for that GPU with --target");
      ranks.emplace_back(loaded, rank);
    }
    SHOAL_TRY(loadKernels());
    return crew->forEachRank([&](int64_t rank) { return rankAt(rank).allocate(poison); });
  }

  Status loadKernels() {
    std::vector<std::string> symbols;
    for (const Kernel &kernel : program().kernels)
      symbols.push_back(kernel.symbol);
    if (symbols.empty())
      return {};
    if (loaded.ptx.empty())
      return makeError("the program is only a plan, and has no machine code");
    auto kernels = KernelLibrary::load(loaded.ptx.c_str(), symbols);
    SHOAL_TRY(kernels.status().within("cannot load the program's code"));
    loaded.kernels = std::move(*kernels);
    return {};
  }

  Status withCopy(ArenaRange range,
                  const std::function<Status(GpuRank &, std::span<std::byte>)> &work) {
    if (!crew->ranks().contains(range.rank) || range.offsetBytes < 0 || range.sizeBytes < 0 ||
        range.sizeBytes > program().arenaBytes - range.offsetBytes)
      return makeError("this process has no bytes ", range.offsetBytes, " to ",
                       range.offsetBytes + range.sizeBytes, " of rank ", range.rank);
    SHOAL_TRY(crew->failure());
    SHOAL_LET(copy, Pages::allocate(range.sizeBytes));
    SHOAL_TRY(crew->makeCurrent(range.rank));
    return work(rankAt(range.rank), {copy.data(), static_cast<size_t>(range.sizeBytes)});
  }

  GpuProgram loaded;
  bool poison;
  std::unique_ptr<Crew> crew;
  std::deque<GpuRank> ranks;
};

Status checkProgram(const Program &program) {
  if (program.target != "sm_80" && program.target != "sm_90")
    return makeError("the program is compiled for ", quote(program.target), ", not for a GPU");
  return validate(program);
}

} // namespace

Result<std::unique_ptr<Executor>> createGpuExecutor(const Program &program, Job &job,
                                                    const ExecutorOptions &options,
                                                    const Remark &remark) {
  SHOAL_TRY(job.agree(checkProgram(program)));
  auto executor = std::make_unique<GpuExecutor>(program, options);
  SHOAL_TRY(executor->start(job, remark));
  return executor;
}

} // namespace shoal::runtime::cuda
