// One CPU rank: its threads, and its way through a step.
#ifndef SHOAL_RUNTIME_EXECUTOR_CPURANK_H
#define SHOAL_RUNTIME_EXECUTOR_CPURANK_H

#include "core/CollectiveTable.h"
#include "executor/HostCode.h"
#include "kernels/cpu/Method.h"
#include "shoal/runtime/Team.h"
#include "support/Memory.h"

namespace shoal::runtime {

/// A rank's threads and their scratch memory, which all programs share.
struct CpuWorkers {
  Status reserve(int64_t bytesPerThread, bool poison);

  std::unique_ptr<ThreadPool> pool;
  Pages pages;
  Workspace scratch;
};

/// What the ranks of a process share.
struct LoadedProgram {
  Status prepare();

  const Program &program;
  const ArenaMap &arena;
  const ExecutorOptions &options;
  CollectiveTable table;
  /// Tells ranks that are not in a collective that another has failed.
  const std::atomic<bool> &hasFailed;

  std::unordered_map<const LibraryCall *, Methods> methods;
  /// For each thread.
  int64_t scratchBytes = 0;
  size_t mostBuffers = 0;
  HostCode code;
  Pages constants;
  Collectives *collectives = nullptr;
  double stepStartSeconds = 0;
};

class CpuRank {
public:
  CpuRank(const LoadedProgram &loaded, const CpuWorkers &workers, int64_t rank)
      : loaded(loaded), workers(workers), rank(rank), buffers(loaded.mostBuffers),
        calls(loaded.table.calls) {}

  Status step(const RankMemory &on);
  std::span<const Timing> timings() const { return recorded; }

private:
  Status run(const Block &block);
  Status run(const Launch &op);
  Status run(const Copy &op);
  Status run(const LibraryCall &op);
  Status run(const Collective &op);
  Status run(const Wait &op);
  Status run(const RankIndex &op);
  Status run(const For &op);
  Status run(const While &op);
  Status run(const Case &op);

  std::string describe(const Instruction &instruction) const;
  std::byte *resolve(const Address &address) const;

  const LoadedProgram &loaded;
  const CpuWorkers &workers;
  int64_t rank;
  const RankMemory *memory = nullptr;
  std::vector<void *> buffers;
  std::vector<Call> calls;
  std::vector<Timing> recorded;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_EXECUTOR_CPURANK_H
