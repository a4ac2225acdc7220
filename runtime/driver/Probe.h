#ifndef SHOAL_RUNTIME_DRIVER_PROBE_H
#define SHOAL_RUNTIME_DRIVER_PROBE_H

#include "shoal/runtime/Executor.h"
#include "shoal/runtime/Machine.h"

namespace shoal::runtime {

/// Times single instructions, which all ranks run at once, as they would in a step. Every process
/// of the job makes the same calls.
class Probe {
public:
  Probe(Job &job, int64_t ranks, const ExecutorOptions &options)
      : job(job), ranks(ranks), options(options) {}

  /// On f32 buffers whose whole is `bytes` long, among all ranks.
  Result<double> timeCollective(CollectiveKind kind, int64_t bytes);

  Result<Machine> measureMachine();

private:
  /// Among runs of `groupRanks` consecutive ranks.
  Result<double> timeCollective(CollectiveKind kind, int64_t bytes, int64_t groupRanks);
  Result<Link> measureLink(int64_t groupRanks);
  Result<double> measureFlops(ElementType type);
  Result<double> timeCopy(int64_t bytes);
  Result<double> time(const Instruction &instruction, int64_t arenaBytes, int64_t trips,
                      int64_t groupRanks = 1);

  Job &job;
  int64_t ranks;
  ExecutorOptions options;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DRIVER_PROBE_H
