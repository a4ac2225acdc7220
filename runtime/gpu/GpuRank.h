// One GPU rank's way through a step.
#ifndef SHOAL_RUNTIME_GPU_GPURANK_H
#define SHOAL_RUNTIME_GPU_GPURANK_H

#include "core/CollectiveTable.h"
#include "gpu/Lane.h"

namespace shoal::runtime::cuda {

/// What the ranks of a process share.
struct GpuProgram {
  GpuProgram(const Program &program, const ArenaMap &arena, Topology &topology);

  const Program &program;
  const ArenaMap &arena;
  CollectiveTable table;
  /// For messages, by call.
  std::vector<std::string> callNames;
  std::string ptx;
  KernelLibrary kernels;
};

/// The host walks the step, and puts its work on the stream without waiting for it, unless it needs
/// a value that the device computes. The rank's device must be current in every call.
class GpuRank {
public:
  GpuRank(const GpuProgram &loaded, Lane &lane, int64_t rank, Memory constants)
      : loaded(loaded), lane(lane), stream(lane.stream.get()), rank(rank),
        constants(std::move(constants)), calls(loaded.table.calls) {}

  Status prepare();
  /// Tries each library call once, in the workspace, which also makes the libraries load their
  /// kernels before any collective. Returns a line for each that is left to the general kernel.
  Result<std::vector<std::string>> warmUp(const RankMemory &on);

  /// Whether the host has needed a value from the device, which rules out a graph.
  bool hasFetched() const { return fetches; }
  Status capture(const RankMemory &on);
  /// NCCL cannot leave while a graph holds its work.
  void dropGraph() { graph.reset(); }

  /// Launches the graph, if there is one.
  Status step(const RankMemory &on);
  /// Waits for the step, and records when each instruction ran.
  Status timeStep(const RankMemory &on);
  std::span<const Timing> timings() const { return recorded; }

private:
  Status run(const Block &block);
  Status run(const Launch &op);
  Status run(const Copy &op);
  Status run(const LibraryCall &op);
  Status run(const Collective &op);
  Status run(const Wait &op);
  Status run(const RankIndex &op);
  Status run(const For &op);
  Status run(const While &op);
  Status run(const Case &op);

  Status runTimed(const Instruction &instruction);
  Status markTime();
  Status store(const Address &address, int64_t value);
  std::byte *baseOf(const Address &address) const;
  Result<std::byte *> resolve(const Address &address);
  Result<int64_t> valueAt(const Address &address, size_t bytes);
  Status keepPace();

  const GpuProgram &loaded;
  Lane &lane;
  cudaStream_t stream;
  int64_t rank;
  Memory constants;
  const RankMemory *memory = nullptr;
  std::unordered_map<const LibraryCall *, Libraries::Choice *> choices;
  std::vector<Call> calls;
  std::vector<std::byte *> buffers;
  std::vector<void *> parameters;

  /// The counters of the loops that the host is in, and what it has fetched since the last
  /// instruction that could change it.
  std::unordered_map<const std::byte *, int64_t> counters, recent;
  int64_t instructionsRun = 0;

  /// While a step is timed: its start, and then the end of each recorded instruction.
  std::vector<Event> marks;
  std::vector<Timing> recorded;

  bool fetches = false, isCapturing = false;
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> graph;
};

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_GPURANK_H
