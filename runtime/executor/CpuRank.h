// One rank of the CPU executor: its memory, its threads, and its way through a step.
#ifndef SHOAL_RUNTIME_EXECUTOR_CPURANK_H
#define SHOAL_RUNTIME_EXECUTOR_CPURANK_H

#include "executor/CollectiveTable.h"
#include "executor/HostCode.h"
#include "kernels/cpu/Method.h"
#include "shoal/runtime/Executor.h"
#include "support/Memory.h"

namespace shoal::runtime {

/// What the ranks of a process share.
struct LoadedProgram {
  LoadedProgram(const Program &program, const ExecutorOptions &options);

  const Program &program;
  ExecutorOptions options;
  CollectiveTable table;
  /// By Matmul or Convolution.
  std::unordered_map<const void *, Methods> methods;
  int64_t workspaceBytes = 0;
  size_t mostBuffers = 0;

  HostCode code;
  Pages constants;
  std::unique_ptr<Collectives> collectives;
  /// Tells ranks that are not in a collective that another has failed.
  std::atomic<bool> hasFailed = false;
  double stepStartSeconds = 0;
};

class CpuRank {
public:
  CpuRank(LoadedProgram &loaded, int64_t rank) : loaded(loaded), rank(rank) {}

  /// Call on the thread that will run the steps, so that the memory is near it.
  Status allocate();
  std::byte *arena() const { return memory.data(); }

  Status step();
  std::span<const Timing> timings() const { return recorded; }

private:
  Status run(const Block &block);
  Status run(const Launch &op);
  Status run(const Copy &op);
  Status run(const Matmul &op);
  Status run(const Convolution &op);
  Status run(const Collective &op);
  Status run(const Wait &op);
  Status run(const RankIndex &op);
  Status run(const For &op);
  Status run(const While &op);
  Status run(const Case &op);

  Status contract(const void *op, const Address &lhs, const Address &rhs, const Address &result);
  std::string describe(const Instruction &instruction) const;
  std::byte *resolve(const Address &address) const;

  LoadedProgram &loaded;
  int64_t rank;
  Pages memory, scratch;
  Workspace workspace;
  std::unique_ptr<ThreadPool> pool;
  std::vector<void *> buffers;
  std::vector<Call> calls;
  std::vector<Timing> recorded;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_EXECUTOR_CPURANK_H
