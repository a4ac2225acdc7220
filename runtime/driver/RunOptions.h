// shoal-run's command line.
#ifndef SHOAL_RUNTIME_DRIVER_RUNOPTIONS_H
#define SHOAL_RUNTIME_DRIVER_RUNOPTIONS_H

#include "shoal/runtime/Driver.h"
#include "shoal/runtime/Executor.h"

namespace shoal::runtime {

/// A path that was not given is empty.
struct RunOptions {
  /// If this is not empty, printing it is all that was asked.
  std::string answer;

  CompileRequest request;
  bool compileOnly = false;
  std::string report, trace, emit;
  bool profile = false, fingerprint = false;

  /// Empty means local, unless a launcher has started several processes.
  std::string backend;
  ExecutorOptions executor;
  std::string inputs, data, outputs;
  std::optional<int64_t> seed;
  int64_t steps = 1;

  std::string save, resume;
  std::optional<int64_t> saveEvery;

  bool check = false;
  std::optional<double> rtol, atol;
};

Result<RunOptions> parseRunOptions(std::span<const char *const> words);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DRIVER_RUNOPTIONS_H
