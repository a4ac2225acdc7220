#include "driver/Backend.h"

#include "shoal/runtime/Gpu.h"
#include "shoal/runtime/ProgramFile.h"
#include "shoal/runtime/Shapes.h"
#include "shoal/runtime/Units.h"
#include "support/Text.h"

#include <cstdio>

namespace shoal::runtime {

static bool isGpuTarget(const std::string &target) { return target.starts_with("sm_"); }

Result<std::string> targetFor(const RunOptions &options) {
  const CompileRequest &request = options.request;
  if (options.backend != "nccl" || (options.compileOnly && isGpuTarget(request.plan.target)))
    return request.plan.target;
  Result<const GpuModule *> module = loadGpuModule();
  SHOAL_TRY(module.status().within("--backend nccl"));
  if (request.plan.target != "cpu" || (request.path != "-" && isProgramFile(request.path)))
    return request.plan.target;
  return (*module)->nativeTarget();
}

static Result<int64_t> measureOwnGpu(const PlanOptions &plan, const Job &job) {
  SHOAL_LET(module, loadGpuModule());
  SHOAL_LET(devices, module->deviceCount());
  SHOAL_LET(launcher, findLauncher());
  SHOAL_LET(freeBytes, module->freeBytes(launcher ? launcher->indexOnHost % devices : 0));
  SHOAL_LET(mesh, parseMesh(!plan.mesh.empty()   ? plan.mesh
                            : plan.ranks.empty() ? "1"
                                                 : plan.ranks));
  return plannableBytes(freeBytes, std::max<int64_t>(1, rankCount(mesh) / job.processCount()));
}

Result<int64_t> deviceBytesFor(const RunOptions &options, Job &job) {
  const PlanOptions &plan = options.request.plan;
  Result<int64_t> own = plan.deviceBytes;
  if (*own == 0 && options.backend == "nccl" && !options.compileOnly && plan.strategy == "auto")
    own = measureOwnGpu(plan, job);
  // A GPU that cannot be asked is reported when it is needed.
  SHOAL_LET(all, job.gather(concat(own.ok() ? *own : 0)));
  int64_t least = INT64_MAX;
  for (const std::string &digits : all)
    least = std::min<int64_t>(least, std::stoll(digits));
  SHOAL_LET(digits, job.broadcast(concat(least)));
  return std::stoll(digits);
}

Result<std::unique_ptr<Executor>> createExecutorFor(const RunOptions &options,
                                                    const Program &program, Job &job,
                                                    const ExecutorOptions &settings) {
  if (options.backend != "nccl") {
    if (isGpuTarget(program.target))
      return job.agree(makeError("the program is compiled for ", quote(program.target),
                                 ", not for the CPU; run it with --backend nccl"));
    return createCpuExecutor(program, job, settings);
  }
  SHOAL_LET(module, loadGpuModule());
  return module->createExecutor(program, job, settings, [](const std::string &line) {
    std::fputs(concat("shoal-run: warning: ", line, "\n").c_str(), stderr);
  });
}

} // namespace shoal::runtime
