// One rank of the GPU executor: its memory, its compute stream, and its way through a step.
#ifndef SHOAL_RUNTIME_GPU_GPURANK_H
#define SHOAL_RUNTIME_GPU_GPURANK_H

#include "executor/CollectiveTable.h"
#include "gpu/Link.h"
#include "gpu/Products.h"

namespace shoal::runtime::cuda {

/// What the ranks of a process share.
struct GpuProgram {
  GpuProgram(const Program &program, double timeoutSeconds);

  const Program &program;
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
  GpuRank(const GpuProgram &loaded, int64_t rank)
      : loaded(loaded), rank(rank), calls(loaded.table.calls) {}

  Status allocate(bool poison);
  Status attach(Link &own, bool mayCapture);
  const Products &products() const { return contractions; }

  Status download(int64_t offsetBytes, std::span<std::byte> bytes) const;
  Status upload(int64_t offsetBytes, std::span<const std::byte> bytes) const;

  Status step();
  /// NCCL cannot leave while a graph holds its work.
  void dropGraph() { graph.reset(); }

private:
  Status capture();

  Status run(const Block &block);
  Status run(const Launch &op);
  Status run(const Copy &op);
  Status run(const Matmul &op);
  Status run(const Convolution &op);
  Status run(const Collective &op);
  Status run(const Wait &op);
  Status run(const RankIndex &op);
  Status run(const For &op);
  Status run(const While &op);
  Status run(const Case &op);

  Status multiply(const void *op, const Address &lhs, const Address &rhs, const Address &result);
  Status store(const Address &address, int64_t value);
  std::byte *baseOf(const Address &address) const;
  Result<std::byte *> resolve(const Address &address);
  Result<int64_t> valueAt(const Address &address, size_t bytes);
  Status keepPace();

  const GpuProgram &loaded;
  int64_t rank;
  Link *link = nullptr;
  const BuiltInKernels *builtIn = nullptr;
  DeviceMemory arena, constants;
  PinnedMemory fetched;
  Stream stream;
  Products contractions;
  std::vector<Call> calls;
  std::vector<void *> buffers, parameters;

  /// The counters of the loops that the host is in, and what it has fetched since the last
  /// instruction that could change it, by offset in the arena.
  std::unordered_map<int64_t, int64_t> counters, recent;
  std::array<Event, 2> milestones;
  int64_t instructionsRun = 0;

  bool wantsGraph = false, isCapturing = false;
  int64_t stepsRun = 0;
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> graph;
};

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_GPURANK_H
