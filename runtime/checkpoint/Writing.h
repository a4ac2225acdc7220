// What saving, resharding and importing share.
//
// A save writes files under new names, and then replaces index.json by a rename. That is the one
// step that changes which checkpoint the folder holds; old files are removed only after it.
#ifndef SHOAL_RUNTIME_CHECKPOINT_WRITING_H
#define SHOAL_RUNTIME_CHECKPOINT_WRITING_H

#include "checkpoint/Index.h"

namespace shoal::runtime {

/// A folder that this process alone may commit checkpoints to.
class CheckpointFolder {
public:
  CheckpointFolder() = default;
  CheckpointFolder(CheckpointFolder &&) = default;
  CheckpointFolder &operator=(CheckpointFolder &&) = default;
  ~CheckpointFolder();

  /// Makes the folder if need be. A checkpoint that is there must be readable, and `mayReplace`
  /// must accept it.
  static Result<CheckpointFolder>
  claim(const std::string &path, const std::function<Status(const Checkpoint &)> &mayReplace);

  /// Higher than that of any file in the folder when it was claimed.
  int64_t firstFreeGeneration() const { return freeGeneration; }

  /// The index's files must be on the disk.
  Status commit(const CheckpointIndex &index);
  /// Removes files of ours that the folder's checkpoint does not use. No save may be under way.
  void sweep() const;

private:
  std::string path;
  Descriptor lock;
  int64_t freeGeneration = 1;
  std::vector<std::string> filesInUse;
};

std::vector<std::string> fileNamesFor(int64_t generation, int64_t ranks);

/// Gives the tensor a slice for each part of `layout`, which only `ranks` hold. Of the ranks that
/// hold the same part, it goes to the one that has the least to write so far.
void assignSlices(SavedTensor &tensor, const TensorInfo &layout, const Mesh &mesh, RankRange ranks,
                  std::vector<int64_t> &bytesByRank);

struct SliceInFile {
  size_t tensor = 0;
  SavedSlice *slice = nullptr;
};

std::vector<std::vector<SliceInFile>> slicesByFile(CheckpointIndex &index);

/// Writes one file, and sets its slices' checksums. There is a source for each slice, which is
/// asked for regions of the whole tensor.
Status writeShard(const std::string &path, const CheckpointIndex &index,
                  std::span<const SliceInFile> slices, std::span<const TensorSource> sources,
                  const ProgressObserver &observe = {});

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_CHECKPOINT_WRITING_H
