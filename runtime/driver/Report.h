// What shoal-run tells the user about the plan and the run.
#ifndef SHOAL_RUNTIME_DRIVER_REPORT_H
#define SHOAL_RUNTIME_DRIVER_REPORT_H

#include "shoal/runtime/Driver.h"
#include "shoal/runtime/Executor.h"
#include "shoal/runtime/Plan.h"
#include "shoal/runtime/Prediction.h"

namespace shoal::runtime {

struct Timings {
  double compileSeconds = 0;
  /// For one step, on the machine of that name.
  Prediction predicted;
  std::string machine;
  std::vector<double> stepSeconds;
};

/// A few lines.
std::string describePlan(const Compiled &compiled, const Plan &plan, const Timings &timings);

std::string reportAsJson(const Compiled &compiled, const Plan &plan, const Timings &timings);

/// "arg3", or "arg3 ('name')".
std::string labelOf(std::string_view prefix, size_t index, const TensorInfo &tensor);

/// Prints the scalar results of about twenty steps of a run, and of one every ten seconds.
class Progress {
public:
  /// The steps are numbered from `first` to `last`.
  Progress(Executor &executor, int64_t first, int64_t last);

  Status afterStep(int64_t step, double seconds);

private:
  Executor &executor;
  int64_t first, last;
  std::vector<size_t> scalars;
  double secondsUnshown = 0;
  int64_t stepsUnshown = 0;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DRIVER_REPORT_H
