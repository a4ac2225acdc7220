#include "gpu/GpuStep.h"

#include "gpu/Module.h"
#include "support/Text.h"

namespace shoal::runtime::cuda {

GpuStep::GpuStep(GpuTeam &team, const Program &program)
    : LoadedStep(program), team(team), loaded(program, arena, team.crew->topology) {
  team.steps.insert(this);
}

// Its code and constants may still be in use.
GpuStep::~GpuStep() {
  (void)team.synchronize();
  std::scoped_lock lock(team.mutex);
  team.steps.erase(this);
}

void GpuStep::dropGraphs() {
  for (GpuRank &rank : ranks)
    rank.dropGraph();
  hasGraphs = false;
}

Status GpuStep::checkTarget() const {
  if (program.target != "sm_80" && program.target != "sm_90")
    return makeError("the program is compiled for ", quote(program.target), ", not for a GPU");
  for (int64_t rank = team.ranks.first; rank < team.ranks.end(); ++rank) {
    SHOAL_LET(architecture, architectureOf(team.deviceOf(rank)));
    if (architecture < (program.target == "sm_90" ? 90 : 80))
      return makeError("the program is compiled for ", program.target, ", but GPU ",
                       team.deviceOf(rank), " is sm_", architecture,
                       "; compile it for that GPU with --target");
  }
  return {};
}

Status GpuStep::loadKernels() {
  std::vector<std::string> symbols;
  symbols.reserve(program.kernels.size());
  for (const Kernel &kernel : program.kernels)
    symbols.push_back(kernel.symbol);
  if (symbols.empty())
    return {};
  if (loaded.ptx.empty())
    return makeError("the program is only a plan, and has no machine code");
  DeviceScope scope(team.deviceOf(team.ranks.first));
  SHOAL_TRY(scope.status());
  auto kernels = KernelLibrary::load(loaded.ptx.c_str(), symbols);
  SHOAL_TRY(kernels.status().within("cannot load the program's code"));
  loaded.kernels = std::move(*kernels);
  return {};
}

Status GpuStep::prepare(const Allocator &allocator) {
  SHOAL_TRY(checkTarget());
  SHOAL_TRY(loadKernels());
  SHOAL_LET(constants, team.allocateEach(std::ssize(program.constants), allocator));
  for (int64_t rank = team.ranks.first; Memory &own : constants) {
    ranks.emplace_back(loaded, team.laneOf(rank), rank, std::move(own));
    ++rank;
  }
  return team.forEachRank([&](int64_t rank) { return ranks[rank - team.ranks.first].prepare(); });
}

Status GpuStep::warmUp(std::span<const RankMemory> memory) {
  std::vector<std::string> lines;
  SHOAL_TRY(team.forEachRank([&](int64_t rank) -> Status {
    int64_t own = rank - team.ranks.first;
    SHOAL_LET(refusals, ranks[own].warmUp(memory[own]));
    if (rank == 0)
      lines = std::move(refusals);
    return {};
  }));
  if (team.gpuOptions.remark)
    std::ranges::for_each(lines, team.gpuOptions.remark);
  return {};
}

// A graph holds addresses, so it is made when a step has those of the step before. That first step
// has let NCCL make its connections, and shown whether the host ever needs a value from the device.
// NCCL wants all ranks to use a graph, or none. Making one is dear, so each that is lost doubles
// the steps that the next waits for.
Status GpuStep::updateGraphs(std::span<const RankMemory> memory) {
  if (team.crew->sharesDevices() || team.options.recordsTimings || ranks.front().hasFetched())
    return {};
  bool hasMoved = !std::ranges::equal(memory, lastMemory);
  if (hasMoved)
    lastMemory.assign(memory.begin(), memory.end());
  SHOAL_LET(moves, team.job.gather(hasMoved ? "moved" : ""));
  SHOAL_LET(anyMove, team.job.broadcast(team.job.isLeader() ? std::ranges::max(moves) : ""));
  steadySteps = anyMove.empty() ? steadySteps + 1 : 0;
  bool wantsGraphs = steadySteps >= patience;
  if (hasGraphs != wantsGraphs)
    SHOAL_TRY(team.synchronize());
  if (hasGraphs && !wantsGraphs)
    patience *= 2;
  if (!wantsGraphs)
    dropGraphs();
  else if (!std::exchange(hasGraphs, true))
    // Making a graph may wait for the device, so no rank launches one until all have theirs.
    return team.forEachRank([&](int64_t rank) {
      return ranks[rank - team.ranks.first].capture(memory[rank - team.ranks.first]);
    });
  return {};
}

Status GpuStep::run(std::span<const RankMemory> memory, int64_t number) {
  std::scoped_lock lock(team.mutex);
  SHOAL_TRY(team.failure());
  SHOAL_TRY(updateGraphs(memory));
  size_t turn = team.stepsRun++ % 2;
  team.lastStepNumber = number;
  return team.forEachRank([&](int64_t rank) {
    int64_t own = rank - team.ranks.first;
    Lane &lane = team.laneOf(rank);
    cudaEvent_t end = lane.stepEnds[turn].get();
    // The host stays within two steps of the device, so that no launch blocks.
    Status status = lane.link->await(end);
    if (status.ok())
      status = team.options.recordsTimings ? ranks[own].timeStep(memory[own])
                                           : ranks[own].step(memory[own]);
    if (status.ok())
      status = check(cudaEventRecord(end, lane.stream.get()), "cudaEventRecord");
    return status.within("step ", number);
  });
}

} // namespace shoal::runtime::cuda
