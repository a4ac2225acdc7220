#include "driver/Training.h"

#include "driver/Backend.h"
#include "driver/Check.h"
#include "driver/CommandLine.h"
#include "driver/Profile.h"
#include "driver/StopRequest.h"
#include "driver/Trace.h"
#include "shoal/runtime/Tensors.h"
#include "support/Text.h"

#include "support/Threads.h"
#include <algorithm>
#include <random>

namespace shoal::runtime {

static bool haveSameTypes(const Signature &a, const Signature &b) {
  auto same = [](const TensorInfo &x, const TensorInfo &y) {
    return x.type == y.type && x.globalShape == y.globalShape;
  };
  size_t added = b.results.size() - ownResults(b).size();
  return std::ranges::equal(a.results, ownResults(b), same) &&
         std::ranges::equal(a.arguments, std::span(b.arguments).first(b.arguments.size() - added),
                            same, &Argument::tensor, &Argument::tensor);
}

Status Training::prepare(const Program &program, const Program *reference) {
  Result<Inputs> opened = Inputs::open(options, program.signature);
  SHOAL_TRY(job.agree(opened.status()));
  inputs = std::move(*opened);
  position = inputs->start();
  SHOAL_TRY(job.agreeOn("checkpoint", concat("step ", position.step)));
  if (int64_t shards = position.virtualShards;
      shards > 0 && shards != program.virtualShards && options.request.plan.reproducible != "0")
    return job.agree(makeError(printable(options.resume), ": its run is reproducible with ", shards,
                               " shards; compile with --reproducible ", shards,
                               ", or give --reproducible 0 to go on as an ordinary run"));

  ExecutorOptions settings = options.executor;
  settings.reservedBytes = reference ? reference->arenaBytes : 0;
  if (options.saveEvery)
    settings.reservedBytes += CheckpointSaver::copyBytes(
        program.signature, job.ranksOf(job.processIndex(), rankCount(program.signature.mesh)));
  SHOAL_LET(created, createExecutorFor(options, program, job, settings));
  executor = std::move(created);
  SHOAL_TRY(job.agree(inputs->setFixed(*executor)));
  if (reference)
    SHOAL_TRY(job.agree(prepareReference(*reference).within("--check")));
  if (!options.save.empty()) {
    if (position.run.empty())
      position.run = concat(std::random_device()(), "-", std::random_device()());
    SHOAL_LET(claimed, CheckpointSaver::open(options.save, *executor, job, {position.run}));
    saver = std::move(claimed);
  }
  return {};
}

Status Training::prepareReference(const Program &reference) {
  if (rankCount(reference.signature.mesh) != 1 ||
      !haveSameTypes(reference.signature, executor->program().signature))
    return makeError("the file has no form for one rank; give the step before it is partitioned");
  referenceJob = startLocalJob();
  SHOAL_LET(created, createCpuExecutor(reference, *referenceJob, options.executor));
  referenceExecutor = std::move(created);
  return inputs->setFixed(*referenceExecutor);
}

Status Training::runStep(Progress &progress, Timings &timings) {
  SHOAL_TRY(inputs->setBatch(*executor, position.batch));
  double start = nowSeconds();
  SHOAL_TRY(executor->step(++position.step));
  double seconds = nowSeconds() - start;
  position.batch += options.data.empty() ? 0 : 1;
  if (!options.report.empty())
    timings.stepSeconds.push_back(seconds);
  if (options.fingerprint) {
    Result<std::string> digits = fingerprintState(*executor, job);
    SHOAL_TRY(digits.status().within("after step ", position.step));
    if (job.isLeader())
      say(concat("fingerprint after step ", position.step, ": ", *digits));
  }
  return job.isLeader() ? progress.afterStep(position.step, seconds) : Status();
}

Status Training::runSteps(Timings &timings) {
  int64_t last = position.step + options.steps;
  Progress progress(*executor, position.step + 1, last);
  std::atomic<int64_t> currentStep = 0;
  StopRequest stop(job, currentStep);
  while (true) {
    currentStep = position.step + 1;
    SHOAL_TRY(runStep(progress, timings));
    if (position.step == last)
      break;
    Result<int> asked = stop.ask();
    if (!asked.ok())
      return asked.status().within("after step ", position.step);
    signal = *asked;
    if (signal != 0)
      break;
    if (options.saveEvery)
      SHOAL_TRY(position.step % *options.saveEvery == 0 ? saver->start(position) : saver->poll());
  }
  if (signal != 0 && job.isLeader())
    say(concat("stopping after step ", position.step, ", as asked"));
  return saver ? saver->save(position) : Status();
}

Status Training::run(Timings &timings) {
  SHOAL_TRY(runSteps(timings));
  if (saver && job.isLeader())
    say(concat("saved step ", position.step, " in ", printable(options.save)));
  if (options.profile && job.isLeader())
    say(describeProfile(*executor));
  if (!options.trace.empty())
    SHOAL_TRY(writeTrace(*executor, job, options.trace));
  return options.outputs.empty() ? Status() : writeResults(*executor, job, options.outputs);
}

Status Training::check() {
  TrainingPosition start = inputs->start();
  for (int64_t done = 0; done < options.steps; ++done) {
    SHOAL_TRY(inputs->setBatch(*referenceExecutor, start.batch + done));
    SHOAL_TRY(referenceExecutor->step(start.step + done + 1).within("--check"));
  }
  const Program &program = executor->program();
  bool isApproximate = !options.request.plan.quantize.empty();
  Tolerance tolerance = toleranceFor(program, options.rtol, options.atol);
  tolerance.onlyMeasures = isApproximate;
  Result<double> difference = compareResults(*executor, *referenceExecutor, tolerance);
  SHOAL_TRY(job.agree(difference.status()));
  SHOAL_LET(differences, job.gather(formatNumber(*difference, 3)));
  if (job.isLeader())
    say(concat(isApproximate ? "check: " : "check passed: ",
               countOf(std::ssize(ownResults(program.signature)), "result"),
               isApproximate ? " with quantization, differing from one rank's by up to "
                             : " as on one rank, with differences up to ",
               std::ranges::max(differences, {}, [](const std::string &text) {
                 return std::strtod(text.c_str(), nullptr);
               })));
  return {};
}

} // namespace shoal::runtime
