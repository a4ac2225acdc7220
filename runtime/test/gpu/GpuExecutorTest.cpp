// What holds on any GPUs, real or not.
#include "test/gpu/TestPrograms.h"

namespace shoal::runtime {
namespace {

class GpuExecutor : public testing::Test {
protected:
  void SetUp() override {
    if (std::string reason = whyNoGpus(); !reason.empty())
      GTEST_SKIP() << reason;
  }
};

TEST_F(GpuExecutor, MatmulsOfAnyLayout) {
  EXPECT_TRUE(succeeds(runAsOnCpu(randomMatmuls(1, 300))));
}

TEST_F(GpuExecutor, ConvolutionsOfAnyGeometry) {
  EXPECT_TRUE(succeeds(runAsOnCpu(randomConvolutions(1, 300))));
}

TEST_F(GpuExecutor, CountedLoopsWithOverlappedCollectives) {
  for (const Mesh &mesh : {Mesh{{"data", 1}}, Mesh{{"data", 3}}, Mesh{{"outer", 2}, {"inner", 2}}})
    EXPECT_TRUE(succeeds(runAsOnCpu(layerLoop(mesh), {.steps = 3})));
}

TEST_F(GpuExecutor, ControlFlowThatDependsOnData) {
  for (int64_t ranks : {1, 3})
    EXPECT_TRUE(succeeds(runAsOnCpu(dataDependentSteps(ranks), {.steps = 3})));
}

TEST_F(GpuExecutor, RanksMayShareADevice) {
  GpuRun run{.steps = 2};
  EXPECT_TRUE(succeeds(
      runAsOnCpu(layerLoop({{"data", take(gpus().deviceCount()) + 1}}), *startLocalJob(), run)));
  EXPECT_TRUE(run.remarks.at(0).starts_with("some ranks share a GPU"));
}

TEST_F(GpuExecutor, RefusesWhatCannotRun) {
  Program program{.signature = {{{"data", 1}}}, .target = "cpu"};
  auto create = [&] {
    return gpus().createExecutor(program, *startLocalJob(), {}, nullptr).status();
  };
  EXPECT_TRUE(failsWith(create(), "compiled for 'cpu'"));
  program.target = "sm_80";
  program.arenaBytes = int64_t{1} << 50;
  EXPECT_TRUE(failsWith(create(), "cannot spare", "--strategy fsdp"));
  program.kernels.push_back({"kernel"});
  EXPECT_TRUE(failsWith(create(), "only a plan"));
}

} // namespace
} // namespace shoal::runtime
