#include "driver/Training.h"

#include "driver/Check.h"
#include "driver/CommandLine.h"
#include "driver/Trace.h"
#include "shoal/runtime/Tensors.h"
#include "support/Text.h"

#include "support/Threads.h"
#include <algorithm>

namespace shoal::runtime {

static bool haveSameTypes(const Signature &a, const Signature &b) {
  auto same = [](const TensorInfo &x, const TensorInfo &y) {
    return x.type == y.type && x.globalShape == y.globalShape;
  };
  return std::ranges::equal(a.results, b.results, same) &&
         std::ranges::equal(a.arguments, b.arguments, same, &Argument::tensor, &Argument::tensor);
}

Status Training::prepare(const Program &program, const Program *reference) {
  Result<Inputs> opened = Inputs::open(options, program.signature);
  SHOAL_TRY(job.agree(opened.status()));
  inputs = std::move(*opened);

  ExecutorOptions settings = options.executor;
  settings.reservedBytes = reference ? reference->arenaBytes : 0;
  SHOAL_LET(created, createCpuExecutor(program, job, settings));
  executor = std::move(created);
  SHOAL_TRY(job.agree(inputs->setFixed(*executor)));
  return reference ? job.agree(prepareReference(*reference).within("--check")) : Status();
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

Status Training::run(Timings &timings) {
  Progress progress(*executor, 1, options.steps);
  for (int64_t step = 1; step <= options.steps; ++step) {
    SHOAL_TRY(inputs->setBatch(*executor, step - 1));
    double start = nowSeconds();
    SHOAL_TRY(executor->step(step));
    double seconds = nowSeconds() - start;
    if (!options.report.empty())
      timings.stepSeconds.push_back(seconds);
    if (job.isLeader())
      SHOAL_TRY(progress.afterStep(step, seconds));
  }
  if (!options.trace.empty())
    SHOAL_TRY(writeTrace(*executor, job, options.trace));
  return options.outputs.empty() ? Status() : writeResults(*executor, job, options.outputs);
}

Status Training::check() {
  for (int64_t step = 1; step <= options.steps; ++step) {
    SHOAL_TRY(inputs->setBatch(*referenceExecutor, step - 1));
    SHOAL_TRY(referenceExecutor->step(step).within("--check"));
  }
  const Program &program = executor->program();
  Result<double> difference = compareResults(*executor, *referenceExecutor,
                                             toleranceFor(program, options.rtol, options.atol));
  SHOAL_TRY(job.agree(difference.status()));
  SHOAL_LET(differences, job.gather(formatNumber(*difference, 3)));
  if (job.isLeader())
    say(concat("check passed: ", countOf(std::ssize(program.signature.results), "result"),
               " as on one rank, with differences up to ",
               std::ranges::max(differences, {}, [](const std::string &text) {
                 return std::strtod(text.c_str(), nullptr);
               })));
  return {};
}

} // namespace shoal::runtime
