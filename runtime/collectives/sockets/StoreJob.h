// A job under torchrun, whose messages pass through its store, so that we open no port.
#ifndef SHOAL_RUNTIME_COLLECTIVES_SOCKETS_STOREJOB_H
#define SHOAL_RUNTIME_COLLECTIVES_SOCKETS_STOREJOB_H

#include "collectives/sockets/Sockets.h"
#include "shoal/runtime/Job.h"

namespace shoal::runtime {

Result<std::unique_ptr<Job>> joinStoreJob(const Endpoint &store, const std::string &jobName,
                                          int64_t processIndex, int64_t processCount,
                                          double timeoutSeconds);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_COLLECTIVES_SOCKETS_STOREJOB_H
