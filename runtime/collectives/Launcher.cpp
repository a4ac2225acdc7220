#include "collectives/sockets/SocketJob.h"
#include "collectives/sockets/StoreJob.h"
#include "support/Text.h"

#include <array>
#include <charconv>
#include <cstdlib>

namespace shoal::runtime {
namespace {

constexpr int64_t lastPort = 65535;

struct Variables {
  const char *launcher, *index, *count, *indexOnHost;
};

/// Launchers nest, and children inherit the outer one's variables, so the innermost comes first. A
/// batch script has Slurm's task number too, but only a task of srun has a step's size.
constexpr std::array<Variables, 4> launchers{{
    {"torchrun", "RANK", "WORLD_SIZE", "LOCAL_RANK"},
    {"mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
    {"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"},
    // MPICH's and Intel's. Slurm sets these too.
    {"mpiexec", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
}};

std::string textOf(const char *variable) {
  const char *text = std::getenv(variable);
  return text ? text : "";
}

Result<int64_t> numberIn(const char *variable, int64_t least, int64_t most) {
  std::string text = textOf(variable);
  int64_t value = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < least || value > most)
    return makeError("the environment variable ", variable, " must be a number from ", least,
                     " to ", most, ", not ", quote(text));
  return value;
}

/// Libraries such as Accelerate copy mpirun's numbers to the variables that torchrun would set.
bool areCopiesOfMpirun(const Variables &variables) {
  const Variables &mpirun = launchers[1];
  return &variables == launchers.data() && textOf("TORCHELASTIC_RUN_ID").empty() &&
         textOf(variables.index) == textOf(mpirun.index) &&
         textOf(variables.count) == textOf(mpirun.count);
}

/// The first host of a list such as "node[03-05,9],other".
std::string firstHostOf(std::string_view list) {
  std::string host;
  while (!list.empty() && list.front() != ',') {
    if (list.front() != '[') {
      host += list.front();
      list.remove_prefix(1);
      continue;
    }
    host += list.substr(1, list.find_first_of("-,]") - 1);
    list.remove_prefix(std::min(list.find(']'), list.size() - 1) + 1);
  }
  return host;
}

Result<int64_t> findPort() {
  if (!textOf("SHOAL_PORT").empty())
    return numberIn("SHOAL_PORT", 1, lastPort);
  // PyTorch's own store may be listening at MASTER_PORT.
  if (!textOf("MASTER_PORT").empty()) {
    SHOAL_LET(port, numberIn("MASTER_PORT", 1, lastPort - 1));
    return port + 1;
  }
  if (textOf("SLURM_JOB_ID").empty())
    return makeError("set MASTER_PORT or SHOAL_PORT, so that the processes can find each other");
  SHOAL_LET(job, numberIn("SLURM_JOB_ID", 0, int64_t{1} << 40));
  // Steps of one job may share a host.
  SHOAL_LET(step, textOf("SLURM_STEP_ID").empty() ? Result<int64_t>(0)
                                                  : numberIn("SLURM_STEP_ID", 0, int64_t{1} << 40));
  return 20000 + (job + step * 37) % 10000;
}

/// Without torchrun's count of restarts, which each host keeps for itself.
std::string findJobName() {
  return concat(textOf("TORCHELASTIC_RUN_ID"), "/", textOf("SLURM_JOB_ID"));
}

Result<MeetingPoint> findMeetingPoint() {
  std::string host = textOf("MASTER_ADDR");
  if (host.empty())
    host = firstHostOf(textOf("SLURM_STEP_NODELIST"));
  if (host.empty())
    return makeError("set MASTER_ADDR to the host of process 0");
  SHOAL_LET(port, findPort());
  SHOAL_LET(secret, findSecret());
  return MeetingPoint{{host, port}, findJobName(), secret};
}

} // namespace

Result<std::optional<Launcher>> findLauncher() {
  for (const Variables &variables : launchers) {
    if (textOf(variables.index).empty() || textOf(variables.count).empty() ||
        areCopiesOfMpirun(variables))
      continue;
    SHOAL_LET(count, numberIn(variables.count, 1, int64_t{1} << 20));
    SHOAL_LET(index, numberIn(variables.index, 0, count - 1));
    Launcher launcher{variables.launcher, index, count};
    if (!textOf(variables.indexOnHost).empty()) {
      SHOAL_LET(indexOnHost, numberIn(variables.indexOnHost, 0, count - 1));
      launcher.indexOnHost = indexOnHost;
    }
    return std::optional(launcher);
  }
  // These launchers tell no process how many there are, so only the later ones can know.
  for (const char *variable : {"PMIX_RANK", "PALS_RANKID", "ALPS_APP_PE", "FLUX_TASK_RANK"})
    if (!textOf(variable).empty() && textOf(variable) != "0")
      return makeError(variable,
                       " shows a launcher that Shoal cannot join; set RANK and WORLD_SIZE "
                       "from it, or unset it if each process is to train alone");
  return std::optional<Launcher>();
}

Result<std::unique_ptr<Job>> joinLaunchedJob(double timeoutSeconds) {
  SHOAL_LET(launcher, findLauncher());
  if (!launcher || launcher->processCount == 1)
    return startLocalJob();
  if (launcher->name == "mpirun")
    return joinMpiJob(timeoutSeconds);
  if (launcher->name == "torchrun" && textOf("TORCHELASTIC_USE_AGENT_STORE") == "True") {
    SHOAL_LET(port, numberIn("MASTER_PORT", 1, lastPort));
    return joinStoreJob({textOf("MASTER_ADDR"), port}, findJobName(), launcher->processIndex,
                        launcher->processCount, timeoutSeconds);
  }
  SHOAL_LET(point, findMeetingPoint());
  return joinSocketJob(point, launcher->processIndex, launcher->processCount, timeoutSeconds);
}

} // namespace shoal::runtime
