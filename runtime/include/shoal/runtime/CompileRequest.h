// What shoal-run asks of the compiler, and gets back.
#ifndef SHOAL_RUNTIME_COMPILEREQUEST_H
#define SHOAL_RUNTIME_COMPILEREQUEST_H

#include "shoal/runtime/CompileOptions.h"
#include "shoal/runtime/Program.h"
#include "shoal/runtime/Status.h"

#include <functional>
#include <span>

namespace shoal::runtime {

/// What the command line asks of the compiler.
struct CompileRequest {
  /// A file, or "-" for standard input, which is the same text in every request of a run.
  std::string path;
  AnalysisOptions analysis;
  PlanOptions plan;
  bool wantHtml = false;
  /// If not, a program that is only a plan will do.
  bool wantCode = true;
  /// Asks for the reference of --check: the same step, with the same state, on one rank. The plan
  /// then has its defaults.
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
