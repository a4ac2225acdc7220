// A loaded program on this process's ranks, whose tensors Python moves one by one.
#ifndef SHOAL_PYTHON_NATIVE_RANKS_H
#define SHOAL_PYTHON_NATIVE_RANKS_H

#include "shoal/runtime/Tensors.h"

#include <map>
#include <unistd.h>

namespace shoal::runtime::python {

/// Tensors are numbered with the arguments first, and then the results.
class Ranks {
public:
  /// Every process of the job calls this.
  static Result<std::unique_ptr<Ranks>> create(std::shared_ptr<const Program> program,
                                               std::shared_ptr<Job> job, ExecutorOptions options);
  ~Ranks();

  Result<const TensorInfo *> tensorAt(size_t number) const;

  /// The parts of a tensor that a process holds, each once.
  Result<std::vector<Box>> boxesOf(size_t number, int64_t process) const;
  /// Fills whatever part of the region this process holds.
  Status read(size_t number, std::byte *target, const Region &region);
  Status write(const std::map<size_t, TensorSource> &arguments);
  Status step(int64_t number);
  Status save(const std::string &folder, int64_t step);

  /// Gives the system back the host memory of a tensor, or of all but some tensors.
  Status discard(size_t number);
  Status discardAllBut(const std::vector<size_t> &numbers);

private:
  Ranks() = default;
  Status checkNotForked() const;
  std::vector<int64_t> holdersOf(const TensorInfo &tensor, int64_t process) const;
  Status advise(int64_t begin, int64_t end, int advice);

  pid_t owner = getpid();
  std::shared_ptr<const Program> program;
  std::shared_ptr<Job> job;
  std::unique_ptr<Executor> executor;
};

} // namespace shoal::runtime::python

#endif // SHOAL_PYTHON_NATIVE_RANKS_H
