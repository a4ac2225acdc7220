// Stands in for the MPI back end in a build without it.
#include "shoal/runtime/Job.h"

namespace shoal::runtime {

Result<std::unique_ptr<Job>> joinMpiJob(double) {
  return makeError("this build has no MPI back end; install Open MPI, and configure with "
                   "-DSHOAL_MPI=ON");
}

} // namespace shoal::runtime
