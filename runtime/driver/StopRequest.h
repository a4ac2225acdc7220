// Signals that ask a run to stop after its step.
#ifndef SHOAL_RUNTIME_DRIVER_STOPREQUEST_H
#define SHOAL_RUNTIME_DRIVER_STOPREQUEST_H

#include "shoal/runtime/Job.h"

#include <array>
#include <atomic>
#include <csignal>

namespace shoal::runtime {

/// While one exists, SIGINT, SIGTERM and SIGUSR1 are only noted. A second SIGINT ends the process.
class StopRequest {
public:
  /// `step` says how far the run is, should a signal turn out to mean that another process died.
  StopRequest(Job &job, const std::atomic<int64_t> &step);
  StopRequest(const StopRequest &) = delete;
  ~StopRequest();

  /// The signal that any process of the job has had, or 0. All get the same answer.
  Result<int> ask() const;

private:
  Job &job;
  std::array<struct sigaction, 3> previous{};
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DRIVER_STOPREQUEST_H
