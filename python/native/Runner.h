// A program that runs on tensors in a pool, and on arrays of the caller's.
#ifndef SHOAL_PYTHON_NATIVE_RUNNER_H
#define SHOAL_PYTHON_NATIVE_RUNNER_H

#include "Pool.h"

#include <map>

namespace shoal::runtime::python {

/// A rank works on an array's own memory where that has its shard's layout, and else on a copy in
/// the workspace.
class Runner {
public:
  /// Every process calls this. `unchanged` lists, ascending, the state that a step leaves as it is.
  static Result<std::unique_ptr<Runner>> create(std::shared_ptr<Pool> pool,
                                                std::shared_ptr<const Program> program,
                                                std::span<const size_t> unchanged);
  ~Runner();

  /// Whether a step would update this argument with no copy back, given an array without gaps, in
  /// the argument's order and on the first rank's device.
  bool updatesInPlace(size_t argument) const;

  /// Shards must have their argument's layout. Updates the state among the arguments, and fills the
  /// whole arrays given for some results. On a GPU it only enqueues the work.
  Status run(std::span<const Operand> arguments, const std::map<size_t, const View *> &results,
             int64_t number);

  const std::shared_ptr<Pool> pool;

private:
  /// What one rank holds of one argument.
  struct Share {
    /// Set if the shard is one box of the tensor, with no padding.
    std::optional<Region> region;
    /// Whether no earlier local rank holds the same.
    bool isFirst = false;
  };
  struct Staged {
    size_t argument;
    int64_t own, offsetBytes;
  };

  Runner(std::shared_ptr<Pool> pool, std::shared_ptr<const Program> program);

  /// The shard's address within the array, if it lies there as the program expects.
  std::optional<std::byte *> findShard(size_t argument, int64_t own, const Piece &array) const;
  bool mayWorkOn(size_t argument, std::span<const Operand> arguments) const;
  /// Sets `memory`, and returns the shards that are copies.
  Result<std::vector<Staged>> place(std::span<const Operand> arguments);
  Status collect(std::span<const Operand> arguments, std::span<const Staged> staged,
                 const std::map<size_t, const View *> &results);

  const std::shared_ptr<const Program> program;
  const Signature &signature;
  Team &team;
  std::shared_ptr<Workspace> workspace;
  std::unique_ptr<LoadedStep> loaded;
  /// By argument, and then by local rank.
  std::vector<std::vector<Share>> shares;
  std::vector<bool> isWritten;
  std::vector<RankMemory> memory;
  bool isWarm = false;
};

} // namespace shoal::runtime::python

#endif // SHOAL_PYTHON_NATIVE_RUNNER_H
