// A job for launchers that bring no MPI: each process has one TCP connection, to the leader.
#ifndef SHOAL_RUNTIME_COLLECTIVES_SOCKETS_SOCKETJOB_H
#define SHOAL_RUNTIME_COLLECTIVES_SOCKETS_SOCKETJOB_H

#include "collectives/sockets/Admission.h"
#include "shoal/runtime/Job.h"

namespace shoal::runtime {

Result<std::unique_ptr<Job>> joinSocketJob(const MeetingPoint &point, int64_t processIndex,
                                           int64_t processCount, double timeoutSeconds);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_COLLECTIVES_SOCKETS_SOCKETJOB_H
