// The double catches the misuse that it claims to.
#include "CudaDouble.h"

#include <array>
#include <gtest/gtest.h>
#include <nccl.h>

namespace {

class TheDouble : public testing::Test {
protected:
  void SetUp() override {
    cuda_double::reset();
    ncclUniqueId id;
    ncclGetUniqueId(&id);
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    for (int rank : {1, 0}) {
      cudaSetDevice(rank);
      cudaMalloc(reinterpret_cast<void **>(&memory[rank]), 64 * sizeof(float));
      cudaStreamCreateWithPriority(&streams[rank], 0, 0);
      ncclCommInitRankConfig(&communicators[rank], 2, id, rank, &config);
    }
    cudaStreamCreateWithPriority(&second, 0, 0);
    cudaEventCreateWithFlags(&event, 0);
  }

  void TearDown() override {
    cudaEventDestroy(event);
    cudaSetDevice(0);
  }

  /// Gathers from `offset` into the start of the rank's memory.
  void allGather(int rank, size_t offset, size_t count) {
    cudaSetDevice(rank);
    ncclResult_t state = ncclAllGather(memory[rank] + offset, memory[rank], count, ncclFloat32,
                                       communicators[rank], streams[rank]);
    while (state == ncclInProgress)
      ncclCommGetAsyncError(communicators[rank], &state);
  }

  static bool faults(const std::string &words) {
    return cuda_double::fault().find(words) != std::string::npos;
  }

  std::array<float *, 2> memory{};
  std::array<cudaStream_t, 2> streams{};
  std::array<ncclComm_t, 2> communicators{};
  /// Both of device 0.
  cudaStream_t second = nullptr;
  cudaEvent_t event = nullptr;
};

TEST_F(TheDouble, DefersWorkUntilSomethingWaits) {
  float value = 1;
  cudaMemsetAsync(memory[0], 0, sizeof(value), streams[0]);
  cudaEventRecord(event, streams[0]);
  cudaStreamWaitEvent(second, event);
  cudaMemcpyAsync(&value, memory[0], sizeof(value), cudaMemcpyDeviceToHost, second);
  EXPECT_EQ(value, 1);
  EXPECT_EQ(cudaStreamSynchronize(second), cudaSuccess);
  EXPECT_EQ(value, 0);
}

TEST_F(TheDouble, FindsAMissingEventEvenIfTheValuesAreRight) {
  cudaMemsetAsync(memory[0], 0, 8, streams[0]);
  cudaMemcpyAsync(memory[0] + 8, memory[0] + 1, 4, cudaMemcpyDeviceToDevice, second);
  EXPECT_EQ(cudaStreamSynchronize(streams[0]), cudaSuccess);
  EXPECT_NE(cudaStreamSynchronize(second), cudaSuccess);
  EXPECT_TRUE(faults("a missing event"));
}

TEST_F(TheDouble, ACollectiveWaitsForAllRanks) {
  allGather(0, 0, 4);
  EXPECT_EQ(cudaStreamQuery(streams[0]), cudaErrorNotReady);
  allGather(1, 4, 4);
  EXPECT_EQ(cudaStreamQuery(streams[0]), cudaSuccess);
}

TEST_F(TheDouble, FindsCallsInAnotherOrder) {
  for (int rank : {0, 1})
    for (size_t turn : {0, 1})
      allGather(rank, 32, 1 + (turn + rank) % 2);
  EXPECT_NE(cudaStreamQuery(streams[0]), cudaSuccess);
  EXPECT_TRUE(faults("the ranks disagree"));
}

TEST_F(TheDouble, FindsABrokenInPlaceRule) {
  allGather(1, 0, 4);
  EXPECT_TRUE(faults("in-place rule"));
}

TEST_F(TheDouble, FindsAnAccessOutsideAnAllocation) {
  allGather(0, 62, 4);
  EXPECT_TRUE(faults("outside its device's memory"));
}

TEST_F(TheDouble, FindsCapturedWorkThatNeverJoins) {
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeRelaxed);
  cudaEventRecord(event, streams[0]);
  cudaStreamWaitEvent(second, event);
  cudaMemsetAsync(memory[0], 0, 4, second);
  EXPECT_NE(cudaStreamEndCapture(streams[0], &graph), cudaSuccess);
  EXPECT_TRUE(faults("has not joined"));
  cudaGraphDestroy(graph);
}

} // namespace
