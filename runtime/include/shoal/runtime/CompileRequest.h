// What shoal-run asks of the compiler, and gets back.
#ifndef SHOAL_RUNTIME_COMPILEREQUEST_H
#define SHOAL_RUNTIME_COMPILEREQUEST_H

#include "shoal/runtime/Program.h"
#include "shoal/runtime/Status.h"

#include <functional>
#include <map>
#include <span>

namespace shoal::runtime {

/// What the command line asks of the compiler. What is unset is left to the file, or inferred.
struct CompileRequest {
  /// A file, or "-" for standard input, which is the same text in every request of a run.
  std::string path;
  std::optional<std::string> function;
  /// Positive. If both are set, the sizes of the mesh's axes (outer first) multiply to `ranks`.
  std::optional<int64_t> ranks;
  std::optional<std::vector<int64_t>> mesh;
  /// default, ddp, zero1, zero2, fsdp, hsdp or auto.
  std::optional<std::string> strategy;
  /// From argument to batch dimension. Neither is negative; either may be out of range.
  std::optional<std::map<int64_t, int64_t>> batchArguments;
  /// From argument to the result that replaces it. Empty for `--state none`.
  std::optional<std::map<int64_t, int64_t>> state;
  std::optional<int64_t> memoryBudgetBytes;
  std::optional<int64_t> bucketBytes;
  bool overlap = true;
  bool secondaryShards = false;
  /// "gradients=int4,weights=int8", unchecked, or empty for an exact plan.
  std::string quantize;
  bool errorFeedback = false;
  std::optional<double> feedbackDecay;
  std::optional<int64_t> feedbackReset;
  /// As `findMachine` takes it.
  std::string machine;
  bool wantHtml = false;
  std::string target = "cpu";
  /// If not, a program that is only a plan will do.
  bool wantCode = true;
  /// Asks for the reference of --check: the same step, with the same state, on one rank. Ranks,
  /// mesh, strategy and budget are then unset.
  bool oneRank = false;
};

struct Compiled {
  Program program;
  /// Lines for the user, printed as they are.
  std::vector<std::string> remarks;
  /// If that was asked for: the page for the program, given its measured steps.
  std::function<std::string(const Program &, std::span<const double> stepSeconds)> renderHtml;
  /// If the plan is quantized: what it would send without that.
  std::vector<int64_t> exactSentBytesByAxis;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_COMPILEREQUEST_H
