// What only the double can show: which calls are made, and what follows when they fail.
#include "CudaDouble.h"
#include "shoal/runtime/Coalesced.h"
#include "shoal/runtime/DeviceGroup.h"
#include "test/devices/TestTensors.h"
#include "test/gpu/TestPrograms.h"

#include <barrier>
#include <cuda_runtime_api.h>
#include <thread>

namespace shoal::runtime {
namespace {

using cuda_double::settings;
using cuda_double::timesRun;

/// A job whose processes are threads, since the double's NCCL does not cross processes.
class ThreadJob final : public Job {
public:
  struct Board {
    explicit Board(int64_t count) : barrier(count), notes(count) {}
    std::barrier<> barrier;
    std::vector<std::string> notes;
  };

  ThreadJob(Board &board, int64_t index) : board(board), index(index) {}

  int64_t processIndex() const override { return index; }
  int64_t processCount() const override { return std::ssize(board.notes); }
  Result<std::vector<std::string>> gather(std::string bytes) override {
    std::vector<std::string> all = share(std::move(bytes));
    return isLeader() ? all : std::vector<std::string>();
  }
  Result<std::string> broadcast(std::string bytes) override {
    return share(std::move(bytes)).front();
  }
  Result<std::unique_ptr<Collectives>> connect(const Topology &) override {
    return makeError("the ranks share a GPU");
  }
  void leave(const Status &) override {}

private:
  std::vector<std::string> share(std::string bytes) {
    board.notes[index] = std::move(bytes);
    board.barrier.arrive_and_wait();
    std::vector<std::string> all = board.notes;
    board.barrier.arrive_and_wait();
    return all;
  }

  Board &board;
  int64_t index;
};

std::vector<Status> runInProcesses(const TestProgram &test, int64_t processes, const GpuRun &run) {
  ThreadJob::Board board(processes);
  std::vector<Status> outcomes(processes);
  std::vector<std::jthread> threads;
  for (int64_t index = 0; index < processes; ++index)
    threads.emplace_back([&, index, own = run]() mutable {
      ThreadJob job(board, index);
      outcomes[index] = runAsOnCpu(test, job, own);
    });
  threads.clear();
  return outcomes;
}

class OnDouble : public testing::Test {
protected:
  void SetUp() override { cuda_double::reset(); }
  void TearDown() override { EXPECT_EQ(cuda_double::fault(), ""); }
};

TEST_F(OnDouble, AProcessForEachGpuReplaysAGraph) {
  for (const Status &outcome :
       runInProcesses(layerLoop({{"outer", 2}, {"inner", 2}}), 4, {.steps = 4}))
    EXPECT_TRUE(succeeds(outcome));
  EXPECT_EQ(timesRun("cudaGraphLaunch"), 4 * 3);
  EXPECT_EQ(timesRun("ncclAllGather"), 4 * 4 * 40);
  EXPECT_EQ(timesRun("ncclCommAbort"), 0);
}

TEST_F(OnDouble, SeveralGpusInAProcessReplayGraphsToo) {
  for (const Status &outcome : runInProcesses(layerLoop({{"data", 3}}), 2, {.steps = 3}))
    EXPECT_TRUE(succeeds(outcome));
  EXPECT_EQ(timesRun("cudaGraphLaunch"), 3 * 2);
}

TEST_F(OnDouble, NoGraphWithBranches) {
  for (const Status &outcome : runInProcesses(dataDependentSteps(2), 2, {.steps = 3}))
    EXPECT_TRUE(succeeds(outcome));
  EXPECT_EQ(timesRun("cudaGraphLaunch"), 0);
}

TEST_F(OnDouble, ATimeOutNamesTheCollectiveAndAbortsAllCommunicators) {
  settings().trouble = "stall";
  EXPECT_TRUE(
      failsWith(runAsOnCpu(layerLoop({{"outer", 2}, {"inner", 2}}), {.timeoutSeconds = 0.5}),
                "step 1", "no word from the other ranks for"));
  EXPECT_EQ(timesRun("ncclCommAbort"), 4 * 2);
  for (const Status &outcome : runInProcesses(layerLoop({{"data", 2}}), 2, {.timeoutSeconds = 0.5}))
    EXPECT_TRUE(failsWith(outcome, "of 2: step 1: all_gather at step.mlir:7:3: no word"));
}

TEST_F(OnDouble, ANetworkErrorEndsTheStepAtOnce) {
  settings().trouble = "remote";
  EXPECT_TRUE(failsWith(runAsOnCpu(layerLoop({{"data", 3}})), "all_gather at step.mlir:7:3",
                        "network error"));
  EXPECT_EQ(timesRun("ncclCommAbort"), 3);
}

TEST_F(OnDouble, WhatTheLibrariesRefuseStillRuns) {
  settings().trouble = "refuse";
  for (const TestProgram &test : {randomMatmuls(3, 100), randomConvolutions(3, 100)}) {
    GpuRun run;
    EXPECT_TRUE(succeeds(runAsOnCpu(test, *startLocalJob(), run)));
    EXPECT_TRUE(failsWith(Status::error(run.remarks.at(0)), "slow general kernel"));
  }
  EXPECT_EQ(timesRun("cublasLtMatmul"), 0);
}

TEST_F(OnDouble, TheTargetFollowsTheGpu) {
  EXPECT_EQ(take(gpus().nativeTarget()), "sm_90");
  settings().architecture = 86;
  EXPECT_EQ(take(gpus().nativeTarget()), "sm_80");
  Program program{.signature = {{{"data", 1}}}, .target = "sm_90"};
  EXPECT_TRUE(failsWith(gpus().createExecutor(program, *startLocalJob(), {}, nullptr),
                        "sm_90, but GPU 0 is sm_86"));
  settings().architecture = 75;
  EXPECT_TRUE(failsWith(gpus().nativeTarget(), "sm_75"));
}

TEST_F(OnDouble, AHundredTensorsTakeOnePackAndOneCollective) {
  Topology topology{{{"data", 1}}, {{0}}};
  std::unique_ptr<Job> job = startLocalJob();
  std::unique_ptr<GpuCollectives> collectives = take(gpus().connect(topology, *job, {}));
  std::vector<DeviceTensor> tensors(100, tensorOn(take(gpus().openDevice(0)), {1, 2, 3}));
  EXPECT_TRUE(succeeds(reduceScatterCoalesced({*collectives, topology}, tensors)));
  EXPECT_EQ(timesRun("shoalTransformU32U32"), 1);
  EXPECT_EQ(timesRun("ncclReduceScatter"), 1);
}

TEST_F(OnDouble, BuffersCanBeFreedAfterAFailedCall) {
  settings().trouble = "remote";
  Topology topology{{{"data", 2}}, {{0}}};
  std::unique_ptr<Job> job = startLocalJob();
  std::unique_ptr<GpuCollectives> collectives = take(gpus().connect(topology, *job, {}));
  std::vector<std::jthread> threads;
  for (int64_t rank : {0, 1})
    threads.emplace_back([&, rank] {
      std::vector<DeviceTensor> tensors{tensorOn(take(gpus().openDevice(rank)), {1, 2, 3})};
      EXPECT_TRUE(
          failsWith(allReduceCoalesced({*collectives, topology, rank}, tensors), "network"));
    });
}

TEST_F(OnDouble, TheDeviceGroupUsesNcclWhereItCan) {
  DeviceGroup group = take(DeviceGroup::openGpus());
  DeviceTensor matrix =
      tensorOn(take(group.device(0)), {1, 2, 3, 4}, ElementType::F32, Shape{2, 2});
  EXPECT_TRUE(succeeds(group.broadcast(matrix, {1, 1})));
  EXPECT_TRUE(succeeds(group.reduceAdd(take(group.broadcast(transposed(matrix), {0, 1})))));
  EXPECT_EQ(timesRun("an NCCL group"), 0);
  EXPECT_TRUE(succeeds(group.reduceAdd(take(group.broadcast(matrix, {0, 1, 2})))));
  EXPECT_EQ(timesRun("ncclBroadcast"), 3);
  EXPECT_EQ(timesRun("ncclReduce"), 3);
}

TEST_F(OnDouble, AScattersStreamMustBeItsTargets) {
  DeviceGroup group = take(DeviceGroup::openGpus());
  DeviceTensor source = tensorOn(makeHostDevice(), {1, 2});
  cudaStream_t ofDeviceZero = nullptr;
  ASSERT_EQ(cudaStreamCreateWithPriority(&ofDeviceZero, 0, 0), cudaSuccess);
  EXPECT_EQ(valuesOf(take(group.scatter(source, {1, 0}, {.streams = {nullptr, ofDeviceZero}}))[1]),
            Values{2});
  EXPECT_TRUE(failsWith(group.scatter(source, {1, 0}, {.streams = {ofDeviceZero}}), "stream 0",
                        "belongs to gpu:0"));
}

} // namespace
} // namespace shoal::runtime
