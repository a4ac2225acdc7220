#include "driver/StopRequest.h"

#include <algorithm>
#include <cstdio>

namespace shoal::runtime {

/// mpirun and Slurm pass SIGUSR1 on with no kill after it.
static constexpr std::array<int, 3> stopSignals{SIGINT, SIGTERM, SIGUSR1};
static std::atomic<int> received = 0;

StopRequest::StopRequest(Job &job, const std::atomic<int64_t> &step) : job(job) {
  received = 0;
  auto report = [&job, &step](const std::string &silence) {
    std::fputs(concat("shoal-run: process ", job.processIndex(), " was told to stop in step ",
                      step.load(), ": ", silence, "\n")
                   .c_str(),
               stderr);
  };
  job.setLastWords({[] { return received == SIGTERM; }, report});
  for (size_t index = 0; index < stopSignals.size(); ++index) {
    struct sigaction action{};
    action.sa_handler = [](int signal) { received = signal; };
    action.sa_flags = SA_RESTART | (stopSignals[index] == SIGINT ? SA_RESETHAND : 0);
    (void)sigaction(stopSignals[index], &action, &previous[index]);
  }
}

StopRequest::~StopRequest() {
  job.setLastWords({});
  for (size_t index = 0; index < stopSignals.size(); ++index)
    (void)sigaction(stopSignals[index], &previous[index], nullptr);
}

Result<int> StopRequest::ask() const {
  SHOAL_LET(signals, job.gather(std::string(1, static_cast<char>(received))));
  SHOAL_LET(signal, job.broadcast(job.isLeader() ? std::ranges::max(signals) : ""));
  return signal.front();
}

} // namespace shoal::runtime
