#include "Ranks.h"

#include "shoal/runtime/Checkpoint.h"
#include "shoal/runtime/Gpu.h"

#include <algorithm>
#include <set>
#include <sys/mman.h>

namespace shoal::runtime::python {

Result<std::unique_ptr<Ranks>> Ranks::create(std::shared_ptr<const Program> program,
                                             std::shared_ptr<Job> job, ExecutorOptions options) {
  // State that moves here from another program's arenas is then never held twice.
  options.lazyPages = true;
  SHOAL_LET(executor, createExecutor(*program, *job, options));
  std::unique_ptr<Ranks> ranks(new Ranks);
  ranks->program = std::move(program);
  ranks->job = std::move(job);
  ranks->executor = std::move(executor);
  // Else a data loader's forked workers would make each step copy the pages that it writes.
  SHOAL_TRY(ranks->advise(0, ranks->program->arenaBytes, MADV_DONTFORK));
  return ranks;
}

Ranks::~Ranks() {
  // A forked child has none of the threads that the executor would wait for.
  if (getpid() != owner) [[maybe_unused]]
    const Executor *abandoned = executor.release();
}

Status Ranks::checkNotForked() const {
  if (getpid() != owner)
    return makeError("the state lives in the process that this one was forked from; read it "
                     "there before the fork");
  return {};
}

Result<const TensorInfo *> Ranks::tensorAt(size_t number) const {
  const Signature &signature = program->signature;
  if (number < signature.arguments.size())
    return &signature.arguments[number].tensor;
  if (size_t result = number - signature.arguments.size(); result < signature.results.size())
    return &signature.results[result];
  return makeError("the program has no tensor ", number);
}

std::vector<int64_t> Ranks::holdersOf(const TensorInfo &tensor, int64_t process) const {
  const Mesh &mesh = program->signature.mesh;
  std::vector<int64_t> splitAxes, holders;
  for (const Split &split : tensor.splits)
    splitAxes.insert(splitAxes.end(), split.axes.begin(), split.axes.end());
  std::ranges::sort(splitAxes);
  std::set<int64_t> shards;
  RankRange ranks = job->ranksOf(process, rankCount(mesh));
  for (int64_t rank = ranks.first; rank < ranks.end(); ++rank)
    if (shards.insert(indexInGroup(mesh, splitAxes, rank)).second)
      holders.push_back(rank);
  return holders;
}

Result<std::vector<Box>> Ranks::boxesOf(size_t number, int64_t process) const {
  SHOAL_LET(tensor, tensorAt(number));
  std::vector<Box> boxes;
  for (int64_t rank : holdersOf(*tensor, process))
    for (Region &region : regionsOf(*tensor, program->signature.mesh, rank))
      boxes.push_back(std::move(region.box));
  return boxes;
}

Status Ranks::read(size_t number, std::byte *target, const Region &region) {
  SHOAL_TRY(checkNotForked());
  SHOAL_LET(tensor, tensorAt(number));
  if (region.elementBytes != elementBytes(tensor->type) ||
      region.box.size.size() != tensor->globalShape.size())
    return makeError("the array does not suit a ", describe(tensor->type, tensor->globalShape));
  for (int64_t rank : holdersOf(*tensor, job->processIndex()))
    SHOAL_TRY(readShard(*executor, *tensor, rank, target, region));
  return {};
}

Status Ranks::write(const std::map<size_t, TensorSource> &arguments) {
  SHOAL_TRY(checkNotForked());
  if (arguments.empty())
    return {};
  std::vector<TensorSource> sources(arguments.rbegin()->first + 1);
  for (const auto &[number, source] : arguments)
    sources[number] = source;
  return setArguments(*executor, sources);
}

Status Ranks::step(int64_t number) {
  SHOAL_TRY(checkNotForked());
  return executor->step(number);
}

Status Ranks::save(const std::string &folder, int64_t step) {
  SHOAL_TRY(checkNotForked());
  SHOAL_LET(saver, CheckpointSaver::open(folder, *executor, *job));
  return saver->save({step, step});
}

/// On the whole pages within a range of each arena.
Status Ranks::advise(int64_t begin, int64_t end, int advice) {
  SHOAL_TRY(checkNotForked());
  if (program->target != "cpu" || begin >= end)
    return {};
  static const int64_t pageBytes = sysconf(_SC_PAGESIZE);
  RankRange ranks = executor->localRanks();
  for (int64_t rank = ranks.first; rank < ranks.end(); ++rank) {
    SHOAL_TRY(executor->write({rank, begin, end - begin}, [&](std::byte *data) {
      auto address = reinterpret_cast<int64_t>(data);
      int64_t skipped = roundUp(address, pageBytes) - address;
      if (int64_t pages = (end - begin - skipped) / pageBytes; pages > 0)
        (void)madvise(data + skipped, pages * pageBytes, advice);
      return Status();
    }));
  }
  return {};
}

Status Ranks::discard(size_t number) {
  SHOAL_LET(tensor, tensorAt(number));
  int64_t sizeBytes = localBytes(*tensor, program->signature.mesh);
  return advise(tensor->offsetBytes, tensor->offsetBytes + sizeBytes, MADV_DONTNEED);
}

Status Ranks::discardAllBut(const std::vector<size_t> &numbers) {
  std::vector<std::pair<int64_t, int64_t>> kept{{program->arenaBytes, program->arenaBytes}};
  for (size_t number : numbers) {
    SHOAL_LET(tensor, tensorAt(number));
    kept.emplace_back(tensor->offsetBytes,
                      tensor->offsetBytes + localBytes(*tensor, program->signature.mesh));
  }
  std::ranges::sort(kept);
  int64_t done = 0;
  for (auto [begin, end] : kept) {
    SHOAL_TRY(advise(done, begin, MADV_DONTNEED));
    done = std::max(done, end);
  }
  return {};
}

} // namespace shoal::runtime::python
