#include "executor/HostCode.h"

#include "support/Text.h"

#include <dlfcn.h>
#include <set>
#include <sys/mman.h>

namespace shoal::runtime {

static Status checkProcessor(const Program &program) {
  std::set<std::string_view> present;
#if defined(__x86_64__)
// The builtin takes only literals.
#define SHOAL_NOTE(feature) present.insert(__builtin_cpu_supports(feature) ? feature : "")
  SHOAL_NOTE("avx2");
  SHOAL_NOTE("bmi2");
  SHOAL_NOTE("f16c");
  SHOAL_NOTE("fma");
  SHOAL_NOTE("avx512f");
  SHOAL_NOTE("avx512bw");
  SHOAL_NOTE("avx512dq");
  SHOAL_NOTE("avx512vl");
#undef SHOAL_NOTE
#endif
  std::vector<std::string> missing;
  for (const std::string &feature : program.cpuFeatures)
    if (!present.contains(feature))
      missing.push_back(printable(feature));
  if (missing.empty())
    return {};
  return makeError("the program needs ", join(missing, ", "),
                   ", which this processor lacks; compile it here, or with a lesser --target such "
                   "as x86-64-v3");
}

void HostCode::Unload::operator()(void *library) const { dlclose(library); }

Result<HostCode> HostCode::load(const Program &program) {
  HostCode code;
  if (program.kernels.empty())
    return code;
  if (program.code.empty())
    return makeError("the program is only a plan, and has no machine code");
  SHOAL_TRY(checkProcessor(program));

  code.file = Descriptor(memfd_create("shoal-kernels", MFD_CLOEXEC));
  if (!code.file.isOpen())
    return makeError("cannot hold the program's code in memory: ", lastSystemError());
  SHOAL_TRY(code.file.writeAll(std::as_bytes(std::span(program.code)))
                .within("cannot hold the program's code in memory"));
  code.library.reset(
      dlopen(concat("/proc/self/fd/", code.file.get()).c_str(), RTLD_NOW | RTLD_LOCAL));
  if (!code.library)
    return makeError("cannot load the program's code: ", dlerror());

  for (const Kernel &kernel : program.kernels) {
    void *function = dlsym(code.library.get(), kernel.symbol.c_str());
    if (!function)
      return makeError("the program's code lacks the kernel ", quote(kernel.symbol));
    code.kernels.push_back(reinterpret_cast<KernelFunction>(function));
  }
  return code;
}

} // namespace shoal::runtime
