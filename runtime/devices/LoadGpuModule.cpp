#include "shoal/runtime/Gpu.h"
#include "support/Text.h"

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>

namespace shoal::runtime {
namespace {

/// In the `lib` folder beside the program's own, or else wherever the system looks for libraries.
Result<std::string> findModule() {
  if (const char *chosen = std::getenv("SHOAL_CUDA_MODULE"); chosen && *chosen)
    return std::string(chosen);
  // Asked first, since the module brings in a gigabyte of libraries.
  if (!dlopen("libcuda.so.1", RTLD_LAZY))
    return makeError("this machine has no NVIDIA driver (libcuda.so.1 does not load); install "
                     "one, or run on the CPU with --backend local");
  const std::string name = "libShoalCuda.so";
  std::error_code ignored;
  std::filesystem::path beside =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().parent_path() / "lib" /
      name;
  return beside.is_absolute() && std::filesystem::exists(beside, ignored) ? beside.string() : name;
}

} // namespace

Result<const GpuModule *> loadGpuModule() {
  SHOAL_LET(path, findModule());
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return makeError(
        "cannot load Shoal's CUDA module: ", printable(dlerror()),
        "; it needs CUDA 13, NCCL and cuDNN, which `pip install shoal[cuda]` brings, and a build "
        "that has found them");
  // The number rises whenever a type that crosses into the module changes.
  auto entry = reinterpret_cast<const GpuModule *(*)()>(dlsym(library, "shoalGpuModule3"));
  if (!entry)
    return makeError(quote(path), " is not the CUDA module of this version of Shoal");
  const GpuModule *module = entry();
  SHOAL_TRY(module->deviceCount());
  return module;
}

Result<std::unique_ptr<Executor>> GpuModule::createExecutor(const Program &program, Job &job,
                                                            const ExecutorOptions &options,
                                                            const Remark &remark) const {
  SHOAL_TRY(job.agree(validate(program)));
  SHOAL_LET(team, createTeam(job, program.signature.mesh, options, {.remark = remark}));
  return createExecutorOn(std::move(team), program);
}

Result<int64_t> plannableBytes(int64_t freeBytes, int64_t ranks) {
  constexpr int64_t libraryBytes = int64_t{2} << 30, keptBits = 6;
  SHOAL_LET(module, loadGpuModule());
  SHOAL_LET(devices, module->deviceCount());
  auto bytes = static_cast<uint64_t>((freeBytes - std::min(freeBytes / 8, libraryBytes)) /
                                     ((ranks + devices - 1) / devices));
  int64_t dropped = std::max<int64_t>(0, std::bit_width(bytes) - keptBits);
  return static_cast<int64_t>(bytes >> dropped << dropped);
}

void printRemark(const std::string &line) {
  std::fputs(concat("shoal: warning: ", line, "\n").c_str(), stderr);
}

Result<std::unique_ptr<Executor>> createExecutor(const Program &program, Job &job,
                                                 const ExecutorOptions &options) {
  if (program.target == "cpu")
    return createCpuExecutor(program, job, options);
  SHOAL_LET(module, loadGpuModule());
  return module->createExecutor(program, job, options, printRemark);
}

} // namespace shoal::runtime
