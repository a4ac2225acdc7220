// The memory of this process's ranks, which all programs on one mesh share.
#ifndef SHOAL_PYTHON_NATIVE_POOL_H
#define SHOAL_PYTHON_NATIVE_POOL_H

#include "shoal/runtime/Gpu.h"

#include <unistd.h>

namespace shoal::runtime::python {

/// An array on the host or on a GPU, as a box of some tensor.
struct View : Piece {
  std::shared_ptr<const void> owner;
  /// Whether what it lacks of an argument is padding, which may hold anything.
  bool isShort = false;
};

class Pool;

/// A tensor that lies in a pool, with a block for each local rank.
struct Shards {
  std::shared_ptr<Pool> pool;
  TensorInfo layout;
  std::vector<Memory> blocks;
};

/// An array may have any strides.
using Operand = std::variant<const View *, const Shards *>;

inline const View *arrayOf(const Operand &operand) {
  const auto *array = std::get_if<const View *>(&operand);
  return array ? *array : nullptr;
}

/// Holds nothing from one call to the next, and is as large as the hungriest program needs.
struct Workspace {
  std::vector<Memory> blocks;
  std::vector<int64_t> sizesBytes;
};

class Pool : public std::enable_shared_from_this<Pool> {
public:
  /// Every process calls this. Without `gpuOptions`, the ranks are on CPUs.
  static Result<std::shared_ptr<Pool>> create(std::shared_ptr<Job> job, const Mesh &mesh,
                                              const ExecutorOptions &options,
                                              const std::optional<GpuTeamOptions> &gpuOptions,
                                              Allocator allocator);
  ~Pool();

  /// A forked child has neither the ranks' threads nor their memory.
  bool isForked() const { return getpid() != owner; }
  Status checkNotForked() const;

  /// A whole tensor on the first rank's device.
  Result<View> allocateWhole(const TensorInfo &layout);
  Result<Shards> allocateShards(const TensorInfo &layout, bool isZero);
  /// It lives as long as somebody holds it.
  std::shared_ptr<Workspace> shareWorkspace();
  Status reserve(Workspace &workspace, std::span<const int64_t> sizesBytes);

  /// Copies what the two boxes share.
  Status copy(const Piece &source, const Piece &target);
  Status write(const Shards &shards, const View &source);
  Status write(const Shards &shards, const TensorSource &source);
  /// Every process calls this, unless each holds the whole tensor.
  Status read(const Shards &shards, const View &whole);
  /// Every process calls this with its own boxes filled in, and gets those of the others.
  Status complete(const View &whole, const std::vector<std::vector<Box>> &boxesByProcess);
  Status complete(const View &whole, const TensorInfo &layout);

  /// The first of a process's ranks to hold each of its shards.
  std::vector<int64_t> holdersOf(const TensorInfo &layout, int64_t process) const;
  std::vector<Box> boxesOf(const TensorInfo &layout, int64_t process) const;
  /// Whether every process holds all of it.
  bool isLocal(const TensorInfo &layout) const;

  enum class Direction : uint8_t { ToShard, FromShard };
  /// Adds the copies between an array and one rank's shard.
  Status plan(Direction direction, const View &array, const TensorInfo &layout, int64_t rank,
              std::byte *shard, std::vector<PieceCopy> &copies) const;

  std::shared_ptr<Job> job;
  std::shared_ptr<Team> team;
  Allocator allocator;

private:
  Pool() = default;
  Status prime(std::span<const Memory> blocks, int64_t sizeBytes);

  pid_t owner = getpid();
  std::weak_ptr<Workspace> workspace;
};

/// Keeps what a forked child must not destroy.
template <typename T>
void abandon(T value) {
  [[maybe_unused]] static const T *volatile last;
  last = new T(std::move(value));
}

} // namespace shoal::runtime::python

#endif // SHOAL_PYTHON_NATIVE_POOL_H
