// The conformance suite under mpirun, and what only this back end must do.
#include "shoal/runtime/Job.h"
#include "support/Memory.h"
#include "support/Threads.h"
#include "test/Testing.h"
#include "test/collectives/Conformance.h"

#include <mpi.h>

namespace shoal::runtime {
namespace {

std::unique_ptr<Job> job;
int processes = 0;

void leaveJob() {
  if (job)
    job->leave({});
  job.reset();
}

/// An error ruins a job, so each connection has its own.
Result<std::unique_ptr<Collectives>> connectAnew(const Topology &topology) {
  leaveJob();
  job = take(joinMpiJob(120));
  return job->connect(topology);
}

Topology oneRankEach() { return {{{"data", processes}}, {{0}}, 120}; }

TEST(Mpi, ProcessesExchangeBytesAndAgree) {
  take(connectAnew(oneRankEach()));
  std::vector<std::string> all = take(job->gather(std::string(job->processIndex() * 70000, 'x')));
  ASSERT_EQ(std::ssize(all), job->isLeader() ? processes : 0);
  for (size_t process = 0; process < all.size(); ++process)
    EXPECT_TRUE(all[process] == std::string(process * 70000, 'x'));
  EXPECT_EQ(take(job->broadcast(concat("from ", job->processIndex()))), "from 0");
  EXPECT_TRUE(succeeds(job->agreeOn("plan", "same")));
  EXPECT_TRUE(failsWith(job->agreeOn("plan", job->processIndex() == 1 ? "odd" : "same"),
                        "process 1: it has another plan (odd) than process 0 (same)"));
}

TEST(Mpi, AStartedCollectiveAdvancesWhileRanksCompute) {
  std::unique_ptr<Collectives> collectives = take(connectAnew(oneRankEach()));
  std::vector<int32_t> ones(1 << 22, 1), sums(ones.size());
  Call call{.buffers = {{ones.data(), sums.data(), ElementType::I32, 1, std::ssize(ones)}},
            .overlapped = true};
  ASSERT_TRUE(succeeds(collectives->start(job->processIndex(), call)));
  const volatile int32_t &last = sums.back();
  for (Patience patience(60); last != processes && !patience.expired();)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_EQ(last, processes) << "nothing arrived before the wait";
  ASSERT_TRUE(succeeds(collectives->wait(job->processIndex(), call)));
  EXPECT_EQ(std::ranges::count(sums, processes), std::ssize(sums));
}

TEST(Mpi, StagingIsReusedForLongStridedMessages) {
  int64_t ranks = 2 * processes, rows = 1500, columns = 1001;
  std::unique_ptr<Collectives> collectives = take(connectAnew({{{"data", ranks}}, {{0}}, 120}));
  auto runRank = [&](int64_t rank) {
    std::vector<int32_t> whole(rows * ranks * columns), piece(rows * columns);
    for (size_t at = 0; at < whole.size(); ++at)
      whole[at] = static_cast<int32_t>(at);
    Call call{CollectiveKind::ReduceScatter,
              Reduction::Sum,
              0,
              {{whole.data(), piece.data(), ElementType::I32, rows, columns}}};
    EXPECT_TRUE(succeeds(collectives->run(rank, call)));
    call.kind = CollectiveKind::AllGather;
    call.buffers[0] = {piece.data(), whole.data(), ElementType::I32, rows, columns};
    EXPECT_TRUE(succeeds(collectives->run(rank, call)));
    for (int64_t at = 0; at < std::ssize(whole); ++at)
      ASSERT_EQ(whole[at], at * ranks);
  };
  std::jthread other(runRank, collectives->localRanks().first + 1);
  runRank(collectives->localRanks().first);
}

TEST(MpiHuge, AMessageMayPassTwoGibibytes) {
  constexpr int64_t size = (int64_t{1} << 31) + 8;
  if (machineMemoryBytes() < 2 * size * processes)
    GTEST_SKIP() << "this machine has too little memory";
  std::unique_ptr<Collectives> collectives = take(connectAnew(oneRankEach()));
  Pages pages = take(Pages::allocate(size));
  auto *values = reinterpret_cast<int8_t *>(pages.data());
  std::array<int64_t, 4> places{0, size - 9, size - 8, size - 1};
  for (size_t index = 0; index < places.size(); ++index)
    values[places[index]] = static_cast<int8_t>(index + 1);
  Call call{.buffers = {{values, values, ElementType::I8, 1, size}}};
  ASSERT_TRUE(succeeds(collectives->run(job->processIndex(), call)));
  for (size_t index = 0; index < places.size(); ++index)
    EXPECT_EQ(values[places[index]], (index + 1) * processes);
}

} // namespace

const BackEnd &backEnd() {
  static const BackEnd mpi{.connect = connectAnew,
                           .fewestRanks = processes,
                           .sumsInRankOrder = [](int64_t ranks) { return ranks == processes; }};
  return mpi;
}

} // namespace shoal::runtime

int main(int argc, char **argv) {
  int provided = 0;
  if (MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided) != MPI_SUCCESS ||
      MPI_Comm_size(MPI_COMM_WORLD, &shoal::runtime::processes) != MPI_SUCCESS)
    return 1;
  testing::InitGoogleTest(&argc, argv);
  int status = RUN_ALL_TESTS();
  shoal::runtime::leaveJob();
  return MPI_Finalize() == MPI_SUCCESS ? status : 1;
}
