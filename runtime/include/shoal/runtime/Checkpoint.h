// Checkpoints: whole, logical tensors, stored as slices in one file for each rank.
// docs/formats.md describes the files.
#ifndef SHOAL_RUNTIME_CHECKPOINT_H
#define SHOAL_RUNTIME_CHECKPOINT_H

#include "shoal/runtime/Executor.h"
#include "shoal/runtime/RankGrid.h"
#include "shoal/runtime/Safetensors.h"

namespace shoal::runtime {

constexpr int64_t checkpointFormatVersion = 1;

struct SavedSlice {
  /// An index into CheckpointIndex::files.
  int64_t file = 0;
  /// Its name in that file.
  std::string key;
  Box box;
  /// One for each block of its bytes, so that a part can be read and checked alone.
  std::vector<uint64_t> checksums;
};

struct SavedTensor {
  std::string name;
  /// Which argument of the step it was, if that is known.
  std::optional<int64_t> argument;
  Role role = Role::Other;
  ElementType type = ElementType::F32;
  Shape shape;
  /// How data parallelism and tensor parallelism cut it, if they ever have. These name no axes.
  std::optional<Split> dataSplit, tensorSplit;
  /// They hold each element once.
  std::vector<SavedSlice> slices;

  int64_t sizeBytes() const { return elementCount(shape) * elementBytes(type); }
};

struct TrainingPosition {
  /// Steps done, and batches of the data used.
  int64_t step = 0, batch = 0;
  /// What the Python package keeps of the user's objects. With it, a checkpoint may hold tensors
  /// that no program takes.
  std::string objects;
  /// Tells a run from others of the same step. One that resumes keeps it.
  std::string run;
  /// Of a reproducible run, or 0. A save takes it from the program.
  int64_t virtualShards = 0;
};

/// The runs whose checkpoint a save may replace. With none, any will do.
using Runs = std::vector<std::string>;

struct CheckpointIndex {
  TrainingPosition position;
  /// Of the run that saved it. Loading does not depend on them.
  Mesh mesh;
  std::string strategy;
  /// By rank; names within the folder.
  std::vector<std::string> files;
  std::vector<SavedTensor> tensors;
};

/// Told of the bytes done since it was last called, from any thread.
using ProgressObserver = std::function<void(int64_t bytes)>;

class Checkpoint {
public:
  /// Reads and checks the index, and holds the files open, which a later save may remove.
  static Result<Checkpoint> open(const std::string &folder);

  const std::string &folder() const;
  const CheckpointIndex &index() const;
  int64_t sizeBytes() const;

  /// Reads only the blocks that a region touches, and checks each. It keeps the files open.
  TensorSource sourceOf(size_t tensor) const;

  /// Checks that each file is there, and that its header agrees with the index.
  Status checkFiles() const;
  /// Does that, and checks every byte.
  Status verify(const ProgressObserver &observe = {}) const;

  /// For each argument, its saved tensor, or -1. Refuses the checkpoint of another step: one that
  /// lacks some state, has a tensor of another type, or has one that is no argument.
  Result<std::vector<int64_t>> match(const Signature &signature) const;

private:
  class Store;
  std::shared_ptr<Store> store;
};

/// Saves a run's state and frozen weights. Each save replaces the one before, in one atomic step.
/// Every process of the job makes the same calls, between steps, and all must see the folder.
class CheckpointSaver {
public:
  /// Makes the folder, and refuses one that holds the checkpoint of another step or that another
  /// run is saving to. The executor and the job must outlive the saver.
  static Result<std::unique_ptr<CheckpointSaver>>
  open(const std::string &folder, Executor &executor, Job &job, const Runs &own = {});
  /// Fills a region from what a local rank holds of an argument. Several threads may call at once.
  using ShardReader =
      std::function<Status(int64_t argument, int64_t rank, std::byte *, const Region &)>;
  /// Likewise, for arguments that lie elsewhere. They may replace a checkpoint of the same weights,
  /// whatever else it holds.
  static Result<std::unique_ptr<CheckpointSaver>> open(const std::string &folder,
                                                       const Program &program, ShardReader reader,
                                                       Job &job, const Runs &own = {});
  virtual ~CheckpointSaver() = default;

  /// The host memory that `start` takes for its copy, in a process that holds these ranks.
  static int64_t copyBytes(const Signature &signature, RankRange ranks);

  /// Waits for the save before, copies the tensors, and writes them while training goes on.
  virtual Status start(TrainingPosition position) = 0;
  /// Moves a started save along without waiting. Call after each step.
  virtual Status poll() = 0;
  /// Waits for the save before, and saves with no copy. On success, all is on the disk.
  virtual Status save(TrainingPosition position) = 0;
  /// Waits for a started save.
  virtual Status finish() = 0;
  /// Whether a started save has yet to end. All processes give the same answer.
  virtual bool isBusy() const = 0;
};

/// A hash of the state's names, types and bits, as 16 hexadecimal digits. It does not depend on the
/// layout. Fails if ranks that should hold the same bits do not, and names them. Every process of
/// the job calls this.
Result<std::string> fingerprintState(const Signature &signature,
                                     const CheckpointSaver::ShardReader &reader, Job &job);
Result<std::string> fingerprintState(Executor &executor, Job &job);

struct ExportOptions {
  /// A larger model is written as several files and an index, as Hugging Face does.
  int64_t maxFileBytes = 5'000'000'000;
  bool weightsOnly = false;

  bool includes(const SavedTensor &tensor) const {
    return tensor.role != Role::ErrorFeedback &&
           (!weightsOnly || tensor.role != Role::OptimizerState);
  }
};

/// Returns the path to load: `path`, or that of the index.
Result<std::string> exportCheckpoint(const Checkpoint &source, const std::string &path,
                                     const ExportOptions &options,
                                     const ProgressObserver &observe = {});

/// Tensors, however they are stored.
struct WholeTensors {
  static Result<WholeTensors> of(const Checkpoint &checkpoint);
  /// One safetensors file, or the files that a Hugging Face index names.
  static Result<WholeTensors> open(const std::string &path);

  TrainingPosition position;
  /// Their slices do not matter.
  std::vector<SavedTensor> tensors;
  std::vector<TensorSource> sources;
};

/// Reshards or imports. It streams, and replaces what the folder held only when it is done.
Status writeCheckpoint(const WholeTensors &source, const std::string &folder, const RankGrid &grid,
                       const ProgressObserver &observe = {});

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_CHECKPOINT_H
