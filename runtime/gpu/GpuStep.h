// A program on a GpuTeam, which it runs as a CUDA graph where it can.
#ifndef SHOAL_RUNTIME_GPU_GPUSTEP_H
#define SHOAL_RUNTIME_GPU_GPUSTEP_H

#include "gpu/GpuRank.h"
#include "gpu/GpuTeam.h"

#include <deque>

namespace shoal::runtime::cuda {

class GpuStep final : public LoadedStep {
public:
  GpuStep(GpuTeam &team, const Program &program);
  ~GpuStep() override;

  Status prepare(const Allocator &allocator);
  void dropGraphs();

  Status warmUp(std::span<const RankMemory> memory) override;
  Status run(std::span<const RankMemory> memory, int64_t number) override;
  std::span<const Timing> timings(int64_t rank) const override {
    return ranks[rank - team.ranks.first].timings();
  }

private:
  Status checkTarget() const;
  Status loadKernels();
  Status updateGraphs(std::span<const RankMemory> memory);

  GpuTeam &team;
  GpuProgram loaded;
  std::deque<GpuRank> ranks;
  std::vector<RankMemory> lastMemory;
  bool hasGraphs = false;
  int64_t steadySteps = 0, patience = 1;
};

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_GPUSTEP_H
