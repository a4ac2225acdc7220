// --check: compares a run's results with those of one rank.
#ifndef SHOAL_RUNTIME_DRIVER_CHECK_H
#define SHOAL_RUNTIME_DRIVER_CHECK_H

#include "shoal/runtime/Executor.h"

namespace shoal::runtime {

/// An element passes if |got - want| <= atol + rtol * |want|. Integers must be equal.
struct Tolerance {
  double rtol = 0, atol = 0;
  /// Added to `atol` for each tensor, times its largest finite magnitude.
  double ofLargest = 0;
  /// Lets every element pass, for a run that is not meant to be exact.
  bool onlyMeasures = false;
};

/// Fills in what the user left out, by the coarsest float type that the program uses.
Tolerance toleranceFor(const Program &program, std::optional<double> rtol,
                       std::optional<double> atol);

/// Compares every local rank's shards, replicas included, with a run on one rank. Returns the
/// largest difference.
Result<double> compareResults(Executor &run, Executor &reference, const Tolerance &tolerance);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DRIVER_CHECK_H
