#include "driver/StopRequest.h"

#include <algorithm>
#include <atomic>

namespace shoal::runtime {

/// mpirun and Slurm pass SIGUSR1 on with no kill after it.
static constexpr std::array<int, 3> stopSignals{SIGINT, SIGTERM, SIGUSR1};
static std::atomic<int> received = 0;

StopRequest::StopRequest() {
  received = 0;
  for (size_t index = 0; index < stopSignals.size(); ++index) {
    struct sigaction action{};
    action.sa_handler = [](int signal) { received = signal; };
    action.sa_flags = SA_RESTART | (stopSignals[index] == SIGINT ? SA_RESETHAND : 0);
    (void)sigaction(stopSignals[index], &action, &previous[index]);
  }
}

StopRequest::~StopRequest() {
  for (size_t index = 0; index < stopSignals.size(); ++index)
    (void)sigaction(stopSignals[index], &previous[index], nullptr);
}

Result<int> StopRequest::ask(Job &job) const {
  SHOAL_LET(signals, job.gather(std::string(1, static_cast<char>(received))));
  SHOAL_LET(signal, job.broadcast(job.isLeader() ? std::ranges::max(signals) : ""));
  return signal.front();
}

} // namespace shoal::runtime
