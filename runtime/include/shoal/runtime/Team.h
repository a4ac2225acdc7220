// The ranks of this process, which run any number of programs on memory that they are given.
#ifndef SHOAL_RUNTIME_TEAM_H
#define SHOAL_RUNTIME_TEAM_H

#include "shoal/runtime/Job.h"
#include "shoal/runtime/Shards.h"

namespace shoal::runtime {

struct ExecutorOptions {
  /// Per rank. A run repeats bit for bit on the same number.
  int64_t threads = 1;
  double timeoutSeconds = defaultTimeoutSeconds;
  /// Starts new memory as 0xFF bytes, which are NaN in every float type, instead of zeros.
  bool poison = false;
  /// Records when each instruction of a step runs.
  bool recordsTimings = false;
  /// Host memory that the caller needs besides, for the check that everything fits.
  int64_t reservedBytes = 0;
};

/// One run of an instruction that holds no others. Times count from the start of the step.
struct Timing {
  const Instruction *instruction = nullptr;
  double startSeconds = 0, endSeconds = 0;
};

/// Bounds the memory that a long loop's timings take.
constexpr size_t maxTimings = 1 << 20;

/// In place of a GPU's index.
constexpr int64_t hostMemory = -1;

using Memory = std::shared_ptr<std::byte>;
/// Takes a device and a size, and gives memory aligned to 256 bytes.
using Allocator = std::function<Result<Memory>(int64_t device, int64_t sizeBytes)>;

/// Some elements of a tensor, at `data` plus the region's offsets.
struct Piece {
  int64_t device = hostMemory;
  std::byte *data = nullptr;
  Region region;
};

/// The two pieces have one box. One lies on the rank's device, or both on the host.
struct PieceCopy {
  int64_t rank = 0;
  Piece source, target;
};

/// Where one rank's step finds its arena.
struct RankMemory {
  /// Each argument's shard.
  std::vector<std::byte *> arguments;
  /// Holds nothing from one step to the next but its results, so programs may share it.
  std::byte *workspace = nullptr;

  bool operator==(const RankMemory &) const = default;
};

/// From offsets in a program's arena to addresses.
class ArenaMap {
public:
  explicit ArenaMap(const Program &program);

  std::byte *locate(const RankMemory &memory, int64_t offsetBytes) const;
  bool isInArguments(int64_t offsetBytes) const { return offsetBytes < argumentsEnd; }

  /// The temporaries, and then the packing buffer.
  int64_t workspaceBytes() const { return packingOffset + packingBytes; }
  std::byte *packingBuffer(const RankMemory &memory) const {
    return memory.workspace + packingOffset;
  }

  /// For an arena that lies in one piece, of `wholeBytes`.
  RankMemory within(std::byte *arena) const;
  int64_t wholeBytes() const { return workspaceStart + workspaceBytes(); }

private:
  std::vector<int64_t> argumentOffsets;
  /// The offset and number of each argument that has bytes, ascending.
  std::vector<std::pair<int64_t, size_t>> starts;
  int64_t argumentsEnd = 0, workspaceStart = 0, packingOffset = 0, packingBytes = 0;
};

/// A program that a team has loaded. Calls take one RankMemory for each local rank.
class LoadedStep {
public:
  explicit LoadedStep(const Program &program) : program(program), arena(program) {}
  virtual ~LoadedStep() = default;

  /// Call once, before the first `run`. It overwrites the workspace.
  virtual Status warmUp(std::span<const RankMemory>) { return {}; }
  /// On a GPU it may return before the step has run. `number` is for messages.
  virtual Status run(std::span<const RankMemory> memory, int64_t number) = 0;
  /// What a local rank recorded in the last step, if it was asked to.
  virtual std::span<const Timing> timings(int64_t rank) const = 0;

  const Program &program;
  const ArenaMap arena;
};

/// A cudaStream_t of the caller's.
struct CallerStream {
  int64_t device = 0;
  void *handle = nullptr;
};

/// Has the threads, streams and connections that programs on one mesh share. Work runs in the order
/// of the calls, which one thread at a time makes. After a step has failed, only `copy` works.
class Team {
public:
  Team(Job &job, Mesh mesh, const ExecutorOptions &options)
      : job(job), mesh(std::move(mesh)), options(options),
        ranks(job.ranksOf(job.processIndex(), rankCount(this->mesh))) {}
  virtual ~Team() = default;

  virtual int64_t deviceOf(int64_t rank) const = 0;
  /// The error that has ended the team, if any.
  virtual Status failure() const = 0;

  /// Every process calls this. The program and the team must outlive the result. Without an
  /// allocator, memory is the team's own.
  virtual Result<std::unique_ptr<LoadedStep>> load(const Program &program,
                                                   const Allocator &allocator) = 0;

  /// A block for each local rank, which holds anything.
  Result<std::vector<Memory>> allocateEach(int64_t sizeBytes, const Allocator &allocator);
  Result<Memory> allocate(int64_t rank, int64_t sizeBytes, const Allocator &allocator);
  /// Takes a block of each local rank, or null.
  virtual Status fill(std::span<const Memory> blocks, int64_t sizeBytes, uint8_t value) = 0;

  /// Host memory has been read or written when it returns.
  virtual Status copy(std::span<const PieceCopy> copies) = 0;
  /// Every process calls this, with a block of each local rank.
  virtual Status broadcast(int64_t root, std::span<const Memory> blocks, int64_t sizeBytes) = 0;

  /// Later work follows what is on the streams now.
  virtual Status follow(std::span<const CallerStream>) { return {}; }
  /// Later work on the streams follows the team's.
  virtual Status precede(std::span<const CallerStream>) { return {}; }
  virtual Status synchronize() { return {}; }

  Job &job;
  const Mesh mesh;
  const ExecutorOptions options;
  const RankRange ranks;

private:
  virtual Result<Memory> allocateOwn(int64_t rank, int64_t sizeBytes) = 0;
};

/// Every process calls this. The job must outlive the team.
Result<std::shared_ptr<Team>> createCpuTeam(Job &job, const Mesh &mesh,
                                            const ExecutorOptions &options);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_TEAM_H
