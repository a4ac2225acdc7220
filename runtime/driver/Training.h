// The part of shoal-run that follows the plan.
#ifndef SHOAL_RUNTIME_DRIVER_TRAINING_H
#define SHOAL_RUNTIME_DRIVER_TRAINING_H

#include "driver/Inputs.h"
#include "driver/Report.h"

namespace shoal::runtime {

/// Every process of the job makes the same calls.
class Training {
public:
  Training(const RunOptions &options, Job &job) : options(options), job(job) {}

  /// Sets up the ranks and their arguments. `reference` is the program for --check, or null. Both
  /// programs must outlive this.
  Status prepare(const Program &program, const Program *reference);
  /// Runs the steps, and writes checkpoints and outputs.
  Status run(Timings &timings);
  Status check();

  /// The signal that ended the run before its last step, or 0.
  int stopSignal() const { return signal; }

private:
  Status prepareReference(const Program &reference);
  Status runStep(Progress &progress, Timings &timings);
  Status runSteps(Timings &timings);

  const RunOptions &options;
  Job &job;
  std::optional<Inputs> inputs;
  std::unique_ptr<Job> referenceJob;
  std::unique_ptr<Executor> executor, referenceExecutor;
  std::unique_ptr<CheckpointSaver> saver;
  TrainingPosition position;
  int signal = 0;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DRIVER_TRAINING_H
