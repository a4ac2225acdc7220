// Where each argument of a run comes from.
#ifndef SHOAL_RUNTIME_DRIVER_INPUTS_H
#define SHOAL_RUNTIME_DRIVER_INPUTS_H

#include "driver/RunOptions.h"
#include "shoal/runtime/Checkpoint.h"

namespace shoal::runtime {

class Inputs {
public:
  /// Opens the files, and checks every argument against them before any tensor is read.
  static Result<Inputs> open(const RunOptions &options, const Signature &signature);

  /// Where the run starts: at 0, or where its checkpoint left off.
  TrainingPosition start() const {
    return checkpoint ? checkpoint->index().position : TrainingPosition();
  }

  /// Sets all arguments but those that change each step. The executor's program may have another
  /// layout than the one given to `open`.
  Status setFixed(Executor &executor) const;
  /// Sets those that do, to the batch at `position`, which wraps.
  Status setBatch(Executor &executor, int64_t position) const;

private:
  Status findBatches(const Signature &signature);
  Result<TensorSource> findFixed(const RunOptions &options, const Signature &signature,
                                 size_t index) const;

  std::unique_ptr<SafetensorsReader> inputFile, dataFile;
  std::optional<Checkpoint> checkpoint;
  /// By argument: its tensor in the checkpoint, or -1.
  std::vector<int64_t> saved;
  /// By argument. Each argument has one of the two.
  std::vector<TensorSource> fixed;
  std::vector<const StoredTensor *> batches;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DRIVER_INPUTS_H
