// Stands in for the MPI back end where that is a module, so that only its users need Open MPI.
#include "shoal/runtime/Job.h"
#include "support/Text.h"

#include <dlfcn.h>

namespace shoal::runtime {

Result<std::unique_ptr<Job>> joinMpiJob(double timeoutSeconds) {
  // Open MPI's own plugins look its symbols up among the global ones.
  if (!dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL))
    return makeError("cannot load Open MPI: ", printable(dlerror()),
                     "; install it, or add its folder to LD_LIBRARY_PATH");
  void *module = dlopen("libShoalMpi.so", RTLD_NOW | RTLD_LOCAL);
  void *entry = module ? dlsym(module, "shoalJoinMpiJob") : nullptr;
  if (!entry)
    return makeError("cannot load Shoal's MPI module: ", printable(dlerror()));
  Result<std::unique_ptr<Job>> job = std::unique_ptr<Job>();
  reinterpret_cast<void (*)(double, decltype(job) *)>(entry)(timeoutSeconds, &job);
  return job;
}

} // namespace shoal::runtime
