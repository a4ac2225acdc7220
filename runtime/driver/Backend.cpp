#include "driver/Backend.h"

#include "shoal/runtime/Gpu.h"
#include "shoal/runtime/ProgramFile.h"
#include "support/Text.h"

#include <cstdio>

namespace shoal::runtime {

static bool isGpuTarget(const std::string &target) { return target.starts_with("sm_"); }

Result<std::string> targetFor(const RunOptions &options) {
  const CompileRequest &request = options.request;
  if (options.backend != "nccl" || (options.compileOnly && isGpuTarget(request.target)))
    return request.target;
  Result<const GpuModule *> module = loadGpuModule();
  SHOAL_TRY(module.status().within("--backend nccl"));
  if (request.target != "cpu" || (request.path != "-" && isProgramFile(request.path)))
    return request.target;
  return (*module)->nativeTarget();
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
