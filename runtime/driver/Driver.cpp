#include "shoal/runtime/Driver.h"

#include "driver/Backend.h"
#include "driver/CommandLine.h"
#include "driver/CompiledFile.h"
#include "driver/Training.h"
#include "shoal/runtime/ProgramFile.h"
#include "support/Checksum.h"
#include "support/Text.h"
#include "support/Threads.h"

#include <csignal>
#include <cstdio>

namespace shoal::runtime {
namespace {

class Driver {
public:
  Driver(const RunOptions &options, const Compiler &compiler, Job &job)
      : options(options), compiler(compiler), job(job) {}

  Status run() {
    SHOAL_TRY(job.agree(job.isLeader() ? checkDestinations() : Status()));
    SHOAL_LET(deviceBytes, deviceBytesFor(options, job));
    SHOAL_TRY(job.agree(compile(deviceBytes)));
    SHOAL_TRY(checkAllRunTheSame());
    if (job.isLeader())
      announce();
    if (!options.emit.empty())
      SHOAL_TRY(job.agree(job.isLeader() ? writeFile(options.emit, encodeProgram(compiled.program))
                                         : Status()));
    if (options.compileOnly)
      return writeReport();

    if (options.check)
      SHOAL_TRY(job.agree(compileReference()));
    Training training(options, job);
    SHOAL_TRY(training.prepare(compiled.program, reference ? &*reference : nullptr));
    SHOAL_TRY(training.run(timings));
    SHOAL_TRY(writeReport());
    stopSignal = training.stopSignal();
    return options.check && stopSignal == 0 ? training.check() : Status();
  }

  int stopSignal = 0;

private:
  Status checkDestinations() const {
    for (const std::string &path : {options.outputs, options.report, options.trace, options.emit})
      if (!path.empty())
        SHOAL_TRY(checkWritable(path));
    return {};
  }

  Result<Compiled> obtain(const CompileRequest &request) const {
    if (!compiler || (request.path != "-" && isProgramFile(request.path)))
      return loadCompiled(request);
    return compiler(request);
  }

  /// Processes that differ in any of this would wait for each other, or mix up their tensors.
  Status checkAllRunTheSame() {
    if (job.processCount() == 1)
      return {};
    const Program &program = compiled.program;
    SHOAL_TRY(
        job.agreeOn("program", concat(countOf(plan.ranks, "rank"), ", strategy ", program.strategy,
                                      ", for ", program.target, " ", join(program.cpuFeatures, "+"),
                                      ", fingerprint ", toHex(fingerprintOf(program)))));
    std::string flags = concat("--steps ", options.steps, " --threads ", options.executor.threads);
    for (const auto &[isGiven, flag] :
         {std::pair<bool, std::string>(options.compileOnly, "--compile-only"),
          {options.check, "--check"},
          {options.fingerprint, "--fingerprint"},
          {!options.emit.empty(), "--emit"},
          {!options.report.empty(), "--report"},
          {!options.trace.empty(), "--trace"},
          {!options.outputs.empty(), "--outputs"},
          {!options.data.empty(), "--data"},
          {!options.save.empty(), "--save"},
          {options.saveEvery.has_value(), concat("--save-every ", options.saveEvery.value_or(0))},
          {options.seed.has_value(), concat("--random-inputs ", options.seed.value_or(0))}})
      flags += isGiven ? " " + flag : "";
    return job.agreeOn("command line", flags);
  }

  /// Unless the user or the file says otherwise, each process is one rank.
  Result<CompileRequest> completeRequest() const {
    CompileRequest request = options.request;
    SHOAL_LET(target, targetFor(options));
    request.plan.target = target;
    if (isProgramFile(request.path))
      return request;
    if (job.processCount() > 1 && request.plan.ranks.empty() && request.plan.mesh.empty())
      request.plan.ranks = concat(job.processCount());
    // A checkpoint that does not open is reported when the inputs are read.
    if (request.plan.reproducible.empty() && !options.resume.empty())
      if (Result<Checkpoint> saved = Checkpoint::open(options.resume);
          saved.ok() && saved->index().position.virtualShards > 0)
        request.plan.reproducible = concat(saved->index().position.virtualShards);
    return request;
  }

  Status compile(int64_t deviceBytes) {
    double start = nowSeconds();
    SHOAL_LET(request, completeRequest());
    request.plan.deviceBytes = deviceBytes;
    SHOAL_LET(obtained, obtain(request));
    compiled = std::move(obtained);
    timings.compileSeconds = nowSeconds() - start;
    plan = computePlan(compiled.program);
    SHOAL_LET(machine, findMachine(options.request.plan.machine, compiled.program.target));
    timings.machine = machine.name;
    timings.predicted = predict(compiled.program, machine);
    if (options.request.wantHtml && !compiled.renderHtml)
      return makeError(
          "an HTML report needs the step's source; for a compiled program, write JSON");
    if (Result<int64_t> budget = parseSize(options.request.plan.memoryBudget);
        budget.ok() && plan.peakBytes > *budget)
      return makeError("a rank needs ", formatBytes(plan.peakBytes), " (", plan.peakBytes,
                       " bytes), but --memory-budget is ", formatBytes(*budget),
                       "; try --strategy auto, or more ranks");
    return {};
  }

  Status compileReference() {
    CompileRequest request;
    request.path = options.request.path;
    request.analysis = options.request.analysis;
    request.oneRank = true;
    SHOAL_LET(obtained, obtain(request));
    reference = std::move(obtained.program);
    return {};
  }

  void announce() const {
    for (const std::string &remark : compiled.remarks)
      std::fputs((remark.ends_with('\n') ? remark : remark + "\n").c_str(), stderr);
    say(describePlan(compiled, plan, timings));
  }

  Status writeReport() {
    if (options.report.empty())
      return {};
    if (!job.isLeader())
      return job.agree({});
    return job.agree(
        writeFile(options.report, options.request.wantHtml
                                      ? compiled.renderHtml(compiled.program, timings.stepSeconds)
                                      : reportAsJson(compiled, plan, timings)));
  }

  const RunOptions &options;
  const Compiler &compiler;
  Job &job;
  Compiled compiled;
  std::optional<Program> reference;
  Plan plan;
  Timings timings;
};

constexpr std::string_view tool = "shoal-run";

Result<std::unique_ptr<Job>> joinJob(const RunOptions &options) {
  if (options.backend == "mpi")
    return joinMpiJob(options.executor.timeoutSeconds);
  if (options.backend == "nccl")
    return joinLaunchedJob(options.executor.timeoutSeconds);
  if (options.backend.empty()) {
    SHOAL_LET(launcher, findLauncher());
    if (launcher && launcher->processCount > 1)
      return makeError(launcher->name, " started ", launcher->processCount,
                       " processes, which would each train alone; join them with --backend mpi or "
                       "nccl, or give --backend local if that is meant");
  }
  return startLocalJob();
}

int runInJob(const RunOptions &options, const Compiler &compiler, Job &job) {
  Driver driver(options, compiler, job);
  Status outcome;
  try {
    outcome = driver.run();
  } catch (const std::bad_alloc &) {
    outcome = makeError("out of memory");
  }
  // An error that all processes know is printed once.
  if (job.isLeader() || !job.hasAgreedToFail())
    finishTool(tool, outcome);
  job.leave(outcome);
  if (!outcome.ok())
    return 1;
  // As a shell reports a signal, so that a script does not take the run for finished.
  return driver.stopSignal == 0 ? 0 : 128 + driver.stopSignal;
}

} // namespace

int runMain(int argc, const char *const *argv, const Compiler &compiler) {
  // A file-size limit is then an error like a full disk, and not the end of the process.
  (void)std::signal(SIGXFSZ, SIG_IGN);
  Result<RunOptions> options = parseRunOptions(std::span(argv, argc).subspan(argc > 0 ? 1 : 0));
  if (!options.ok())
    return finishTool(tool, options.status());
  if (!options->answer.empty()) {
    std::fputs(options->answer.c_str(), stdout);
    return 0;
  }
  // Ctrl-C on a pipeline ends `tee` first, which must not cost the checkpoint.
  if (!options->save.empty())
    (void)std::signal(SIGPIPE, SIG_IGN);
  Result<std::unique_ptr<Job>> job = joinJob(*options);
  return job.ok() ? runInJob(*options, compiler, **job) : finishTool(tool, job.status());
}

} // namespace shoal::runtime
