// Signals that ask a run to stop after its step.
#ifndef SHOAL_RUNTIME_DRIVER_STOPREQUEST_H
#define SHOAL_RUNTIME_DRIVER_STOPREQUEST_H

#include "shoal/runtime/Job.h"

#include <array>
#include <csignal>

namespace shoal::runtime {

/// While one exists, SIGINT, SIGTERM and SIGUSR1 are only noted. A second SIGINT ends the process.
class StopRequest {
public:
  StopRequest();
  StopRequest(const StopRequest &) = delete;
  ~StopRequest();

  /// The signal that any process of the job has had, or 0. All get the same answer.
  Result<int> ask(Job &job) const;

private:
  std::array<struct sigaction, 3> previous{};
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DRIVER_STOPREQUEST_H
