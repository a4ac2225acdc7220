// Launchers' variables, and jobs over TCP on the loopback address.
#include "collectives/sockets/SocketJob.h"
#include "shoal/runtime/File.h"
#include "test/Testing.h"

#include <filesystem>
#include <map>
#include <netinet/in.h>
#include <thread>

namespace shoal::runtime {
namespace {

/// Holds a port for a test, and still lets a listener with SO_REUSEADDR have it.
struct ReservedPort {
  ReservedPort() {
    int on = 1;
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto *general = reinterpret_cast<sockaddr *>(&address);
    socklen_t size = sizeof(address);
    EXPECT_EQ(setsockopt(holder.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)), 0);
    EXPECT_EQ(bind(holder.get(), general, size), 0);
    EXPECT_EQ(getsockname(holder.get(), general, &size), 0);
    number = ntohs(address.sin_port);
  }

  Descriptor holder{socket(AF_INET, SOCK_STREAM, 0)};
  int64_t number = 0;
};

/// Replaces the whole environment while it lives.
class Environment {
public:
  explicit Environment(std::vector<std::string> assignments) : texts(std::move(assignments)) {
    for (std::string &text : texts)
      entries.push_back(text.data());
    entries.push_back(nullptr);
    environ = entries.data();
  }
  ~Environment() { environ = saved; }

private:
  char **saved = environ;
  std::vector<std::string> texts;
  std::vector<char *> entries;
};

void onProcesses(int64_t count, double timeoutSeconds, const std::function<void(Job &)> &body) {
  ReservedPort port;
  std::vector<std::jthread> threads;
  for (int64_t index = count; index-- > 0;)
    threads.emplace_back([&, index] {
      auto job = joinSocketJob({{"127.0.0.1", port.number}, "test", "secret"}, index, count,
                               timeoutSeconds);
      ASSERT_TRUE(succeeds(job));
      body(**job);
    });
}

TEST(Launcher, TheInnermostIsFound) {
  std::vector<std::string> variables{"SLURM_PROCID=5", "SLURM_NTASKS=8", "SLURM_LOCALID=1"};
  auto find = [&](std::initializer_list<std::string> more) {
    variables.insert(variables.end(), more);
    Environment environment(variables);
    std::optional<Launcher> found = take(findLauncher());
    return found ? concat(found->name, " ", found->processIndex, "/", found->processCount, " ",
                          found->indexOnHost)
                 : "none";
  };
  EXPECT_EQ(find({}), "none");
  EXPECT_EQ(find({"PMI_RANK=1", "PMI_SIZE=4"}), "mpiexec 1/4 0");
  EXPECT_EQ(find({"SLURM_STEP_NUM_TASKS=8"}), "srun 5/8 1");
  EXPECT_EQ(find({"OMPI_COMM_WORLD_RANK=2", "OMPI_COMM_WORLD_SIZE=3"}), "mpirun 2/3 0");
  EXPECT_EQ(find({"RANK=7", "WORLD_SIZE=16", "LOCAL_RANK=3"}), "torchrun 7/16 3");
  variables.clear();
  EXPECT_EQ(find({"OMPI_COMM_WORLD_RANK=2", "OMPI_COMM_WORLD_SIZE=3", "RANK=2", "WORLD_SIZE=3"}),
            "mpirun 2/3 0");
}

TEST(Launcher, BadVariablesAreNamed) {
  auto joinWith = [](std::vector<std::string> variables) {
    Environment environment(std::move(variables));
    return joinLaunchedJob(1);
  };
  EXPECT_TRUE(failsWith(joinWith({"PMIX_RANK=2"}), "PMIX_RANK", "cannot join"));
  EXPECT_TRUE(failsWith(joinWith({"RANK=2", "WORLD_SIZE=2"}), "RANK", "'2'"));
  EXPECT_TRUE(failsWith(joinWith({"RANK=1", "WORLD_SIZE=2"}), "MASTER_ADDR"));
  EXPECT_TRUE(
      failsWith(joinWith({"RANK=1", "WORLD_SIZE=2", "MASTER_ADDR=127.0.0.1"}), "MASTER_PORT"));
}

TEST(Launcher, ProcessesOfTorchrunAndSrunFindTheLeader) {
  ReservedPort port;
  for (std::vector<std::string> variables :
       {std::vector<std::string>{"RANK=1", "WORLD_SIZE=2", "MASTER_ADDR=127.0.0.1"},
        {"SLURM_PROCID=1", "SLURM_STEP_NUM_TASKS=2",
         "SLURM_STEP_NODELIST=127.0.0.[1-3,7],127.0.0.9"}}) {
    variables.push_back(concat("MASTER_PORT=", port.number - 1));
    variables.emplace_back("SHOAL_SECRET=secret");
    Environment environment(variables);
    std::jthread leader([&] {
      auto job = joinSocketJob({{"127.0.0.1", port.number}, "/", "secret"}, 0, 2, 30);
      EXPECT_TRUE(job.ok() && (*job)->broadcast("identifier").ok());
    });
    EXPECT_EQ(take(take(joinLaunchedJob(30))->broadcast("")), "identifier");
  }
}

TEST(SocketJob, GathersBroadcastsAndAgrees) {
  onProcesses(3, 30, [](Job &job) {
    auto bytesOf = [](int64_t process) { return std::string(process * 3'000'000, 'a' + process); };
    std::vector<std::string> all = take(job.gather(bytesOf(job.processIndex())));
    EXPECT_TRUE(!job.isLeader() || all == (std::vector{bytesOf(0), bytesOf(1), bytesOf(2)}));
    EXPECT_TRUE(failsWith(job.agree(job.processIndex() == 2 ? makeError("no disk") : Status()),
                          "process 2: no disk"));
  });
}

TEST(SocketJob, ALostProcessIsNamedOnAllOthers) {
  onProcesses(3, 30, [](Job &job) {
    if (job.processIndex() == 2)
      return;
    Status status = job.agree({});
    EXPECT_TRUE(failsWith(status, "process 2: it has gone away"));
    job.leave(status);
  });
}

TEST(SocketJob, SilentStrangersKeepNobodyWaiting) {
  ReservedPort port;
  MeetingPoint point{{"127.0.0.1", port.number}, "test", "secret"};
  std::jthread leader([&] { EXPECT_TRUE(succeeds(joinSocketJob(point, 0, 2, 30))); });
  sockaddr_in address{.sin_family = AF_INET,
                      .sin_port = htons(static_cast<uint16_t>(port.number)),
                      .sin_addr = {htonl(INADDR_LOOPBACK)}};
  std::vector<Descriptor> strangers;
  for (int tries = 0; strangers.size() < 100 && tries < 10'000; ++tries) {
    Descriptor stranger(socket(AF_INET, SOCK_STREAM, 0));
    if (connect(stranger.get(), reinterpret_cast<sockaddr *>(&address), sizeof(address)) == 0)
      strangers.push_back(std::move(stranger));
    else
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_EQ(strangers.size(), 100U);
  EXPECT_TRUE(succeeds(joinSocketJob(point, 1, 2, 30)));
}

TEST(SocketJob, OnlyThoseWhoKnowTheSecretAreAdmitted) {
  ReservedPort port;
  MeetingPoint point{{"127.0.0.1", port.number}, "test", "secret"};
  std::jthread leader(
      [&] { EXPECT_EQ(take(take(joinSocketJob(point, 0, 2, 30))->gather("")).back(), "genuine"); });
  EXPECT_TRUE(
      failsWith(joinSocketJob({point.endpoint, "test", "guess"}, 1, 2, 30), "SHOAL_SECRET"));
  EXPECT_TRUE(
      failsWith(joinSocketJob({point.endpoint, "other", "secret"}, 1, 2, 30), "another job"));
  EXPECT_TRUE(succeeds(take(joinSocketJob(point, 1, 2, 30))->gather("genuine")));
}

TEST(SocketJob, TheSecretIsMadeOnceAndKeptPrivate) {
  TemporaryFolder home;
  Environment environment({"HOME=" + home.path});
  std::string secret = take(findSecret()), path = home / ".config/shoal/secret";
  EXPECT_EQ(secret.size(), 32U);
  EXPECT_EQ(take(findSecret()), secret);
  std::filesystem::permissions(path, std::filesystem::perms::others_read,
                               std::filesystem::perm_options::add);
  EXPECT_TRUE(failsWith(findSecret(), path, "other users"));
}

TEST(SocketJob, AProcessThatNeverComesIsNamed) {
  ReservedPort port;
  EXPECT_TRUE(failsWith(joinSocketJob({{"127.0.0.1", port.number}}, 0, 2, 0.1), "from process 1"));
  EXPECT_TRUE(failsWith(joinSocketJob({{"127.0.0.1", port.number}}, 1, 2, 0.1), "from process 0"));
}

} // namespace
} // namespace shoal::runtime
