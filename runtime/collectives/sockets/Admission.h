// How the leader and a caller prove to each other that they know the job's secret.
#ifndef SHOAL_RUNTIME_COLLECTIVES_SOCKETS_ADMISSION_H
#define SHOAL_RUNTIME_COLLECTIVES_SOCKETS_ADMISSION_H

#include "collectives/sockets/Sockets.h"

#include <vector>

namespace shoal::runtime {

struct MeetingPoint {
  /// The leader's.
  Endpoint endpoint;
  /// Keeps out processes of another job that were given the same port by mistake.
  std::string jobName;
  std::string secret;
};

/// SHOAL_SECRET, or else a file that only this user can read, which it makes if there is none.
Result<std::string> findSecret();

/// Bytes that nobody can guess.
Result<std::string> makeNonce();

/// The leader's link to each process, or another's to the leader.
Result<std::vector<Descriptor>> meetAt(const MeetingPoint &point, int64_t processIndex,
                                       int64_t processCount, double timeoutSeconds);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_COLLECTIVES_SOCKETS_ADMISSION_H
