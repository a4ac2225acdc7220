// The entry of libShoalMpi.so, which LoadMpi.cpp loads.
#include "shoal/runtime/Job.h"

using namespace shoal::runtime;

extern "C" void shoalJoinMpiJob(double timeoutSeconds, Result<std::unique_ptr<Job>> *job) {
  *job = joinMpiJob(timeoutSeconds);
}
