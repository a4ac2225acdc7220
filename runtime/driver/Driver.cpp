#include "shoal/runtime/Driver.h"

#include "driver/CommandLine.h"
#include "driver/Training.h"
#include "shoal/runtime/Prediction.h"
#include "support/Text.h"
#include "support/Threads.h"

#include <cstdio>

namespace shoal::runtime {
namespace {

class Driver {
public:
  Driver(const RunOptions &options, const Compiler &compiler, Job &job)
      : options(options), compiler(compiler), job(job) {}

  Status run() {
    SHOAL_TRY(job.agree(job.isLeader() ? checkDestinations() : Status()));
    SHOAL_TRY(job.agree(compile()));
    if (job.isLeader())
      announce();
    if (options.compileOnly)
      return writeReport();

    if (options.check)
      SHOAL_TRY(job.agree(compileReference()));
    Training training(options, job);
    SHOAL_TRY(training.prepare(compiled.program, reference ? &*reference : nullptr));
    SHOAL_TRY(training.run(timings));
    SHOAL_TRY(writeReport());
    return options.check ? training.check() : Status();
  }

private:
  Status checkDestinations() const {
    for (const std::string &path : {options.outputs, options.report, options.trace})
      if (!path.empty())
        SHOAL_TRY(checkWritable(path));
    return {};
  }

  Result<Compiled> obtain(const CompileRequest &request) const {
    if (!compiler)
      return makeError(printable(request.path), ": this shoal-run was built without the compiler");
    return compiler(request);
  }

  Status compile() {
    double start = nowSeconds();
    SHOAL_LET(obtained, obtain(options.request));
    compiled = std::move(obtained);
    timings.compileSeconds = nowSeconds() - start;
    plan = computePlan(compiled.program);
    SHOAL_LET(machine, findMachine(options.request.machine, compiled.program.target));
    timings.machine = machine.name;
    timings.predictedSeconds = predict(compiled.program, machine).seconds;
    if (options.request.wantHtml && !compiled.renderHtml)
      return makeError(
          "an HTML report needs the step's source; for a compiled program, write JSON");
    if (auto budget = options.request.memoryBudgetBytes; budget && plan.peakBytes > *budget)
      return makeError("a rank needs ", formatBytes(plan.peakBytes), " (", plan.peakBytes,
                       " bytes), but --memory-budget is ", formatBytes(*budget),
                       "; try --strategy fsdp, or more ranks");
    return {};
  }

  Status compileReference() {
    CompileRequest request;
    request.path = options.request.path;
    request.function = options.request.function;
    request.batchArguments = options.request.batchArguments;
    request.state = options.request.state;
    request.oneRank = true;
    SHOAL_LET(obtained, obtain(request));
    reference = std::move(obtained.program);
    return {};
  }

  void announce() const {
    for (const std::string &remark : compiled.remarks)
      std::fputs((remark.ends_with('\n') ? remark : remark + "\n").c_str(), stderr);
    say(describePlan(compiled.program, plan, timings));
  }

  Status writeReport() {
    if (options.report.empty())
      return {};
    if (!job.isLeader())
      return job.agree({});
    return job.agree(
        writeFile(options.report, options.request.wantHtml
                                      ? compiled.renderHtml(compiled.program, timings.stepSeconds)
                                      : reportAsJson(compiled.program, plan, timings)));
  }

  const RunOptions &options;
  const Compiler &compiler;
  Job &job;
  Compiled compiled;
  std::optional<Program> reference;
  Plan plan;
  Timings timings;
};

Status runGuarded(const RunOptions &options, const Compiler &compiler, Job &job) {
  try {
    return Driver(options, compiler, job).run();
  } catch (const std::bad_alloc &) {
    return makeError("out of memory");
  }
}

} // namespace

int runMain(int argc, const char *const *argv, const Compiler &compiler) {
  constexpr std::string_view tool = "shoal-run";
  Result<RunOptions> options = parseRunOptions(std::span(argv, argc).subspan(argc > 0 ? 1 : 0));
  if (!options.ok())
    return finishTool(tool, options.status());
  if (!options->answer.empty()) {
    std::fputs(options->answer.c_str(), stdout);
    return 0;
  }
  std::unique_ptr<Job> job = startLocalJob();
  return finishTool(tool, runGuarded(*options, compiler, *job));
}

} // namespace shoal::runtime
