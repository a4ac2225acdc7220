#include "executor/HostCode.h"

#include "support/Text.h"

#include <dlfcn.h>
#include <sys/mman.h>

namespace shoal::runtime {

void HostCode::Unload::operator()(void *library) const { dlclose(library); }

Result<HostCode> HostCode::load(const Program &program) {
  HostCode code;
  if (program.kernels.empty())
    return code;
  if (program.code.empty())
    return makeError("the program is only a plan, and has no machine code");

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
