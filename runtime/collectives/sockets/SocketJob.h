// A job for launchers that bring no MPI: each process has one TCP connection, to the leader.
#ifndef SHOAL_RUNTIME_COLLECTIVES_SOCKETS_SOCKETJOB_H
#define SHOAL_RUNTIME_COLLECTIVES_SOCKETS_SOCKETJOB_H

#include "shoal/runtime/Job.h"

namespace shoal::runtime {

struct MeetingPoint {
  /// The leader's.
  std::string host;
  int64_t port = 0;
  /// Keeps out processes of another job that were given the same port by mistake.
  std::string jobName;
};

Result<std::unique_ptr<Job>> joinSocketJob(const MeetingPoint &point, int64_t processIndex,
                                           int64_t processCount, double timeoutSeconds);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_COLLECTIVES_SOCKETS_SOCKETJOB_H
