#include "checkpoint/Writing.h"

#include "support/Checksum.h"
#include "support/Text.h"

#include <algorithm>
#include <charconv>
#include <fcntl.h>
#include <filesystem>
#include <set>
#include <sys/file.h>

namespace shoal::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view shardPrefix = "save-", shardSuffix = ".safetensors";

std::string fileNameFor(int64_t generation, int64_t rank) {
  auto padded = [](int64_t number) {
    std::string digits = concat(number);
    return std::string(std::max<int64_t>(0, 5 - std::ssize(digits)), '0') + digits;
  };
  return concat(shardPrefix, padded(generation), "-rank-", padded(rank), shardSuffix);
}

/// 0 unless the name is exactly that of a shard, finished or not.
int64_t generationOf(std::string_view name) {
  name = name.substr(0, name.find(".partial-"));
  if (!name.starts_with(shardPrefix))
    return 0;
  int64_t generation = 0, rank = 0;
  std::from_chars(name.data() + shardPrefix.size(), name.data() + name.size(), generation);
  std::from_chars(name.data() + name.rfind('-') + 1, name.data() + name.size(), rank);
  return generation < (int64_t{1} << 62) && name == fileNameFor(generation, rank) ? generation : 0;
}

std::vector<std::string> namesIn(const std::string &folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    names.push_back(entry->path().filename());
  return names;
}

Status makeFolder(const std::string &path) {
  std::error_code error;
  std::vector<fs::path> parentsOfNew;
  for (fs::path at = fs::absolute(path, error); !error && !fs::exists(at, error);
       at = at.parent_path())
    parentsOfNew.push_back(at.parent_path());
  fs::create_directories(path, error);
  if (error)
    return makeError(printable(path), ": cannot make the folder: ", error.message());
  for (const fs::path &parent : parentsOfNew)
    SHOAL_TRY(syncFolder(parent));
  return {};
}

/// Cuts a stream of bytes into blocks, and notes the checksum of each.
class BlockSummer {
public:
  void add(std::span<const std::byte> bytes, int64_t sliceBytes, std::vector<uint64_t> &checksums) {
    while (!bytes.empty()) {
      auto blockBytes = static_cast<size_t>(
          std::min(checksumBlockBytes, sliceBytes - std::ssize(checksums) * checksumBlockBytes));
      std::span<const std::byte> part =
          bytes.first(std::min(bytes.size(), blockBytes - begun.size()));
      bytes = bytes.subspan(part.size());
      if (part.size() < blockBytes) {
        begun.insert(begun.end(), part.begin(), part.end());
        part = begun;
      }
      if (part.size() == blockBytes) {
        checksums.push_back(checksumOf(part));
        begun.clear();
      }
    }
  }

private:
  std::vector<std::byte> begun;
};

} // namespace

CheckpointFolder::~CheckpointFolder() {
  // Closing is not enough: a data loader's forked worker would keep the lock.
  if (lock.isOpen())
    (void)flock(lock.get(), LOCK_UN);
}

Result<CheckpointFolder>
CheckpointFolder::claim(const std::string &path,
                        const std::function<Status(const Checkpoint &)> &mayReplace) {
  SHOAL_TRY(makeFolder(path));
  CheckpointFolder folder;
  folder.path = path;
  folder.lock = Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder.lock.isOpen())
    return makeError(printable(path), ": cannot open the folder: ", lastSystemError());
  // Some network file systems have no locks, which is no reason not to save.
  if (flock(folder.lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return makeError(printable(path), ": another run is saving to this folder");

  std::string indexPath = concat(path, "/", indexFileName);
  if (std::error_code error; fs::exists(indexPath, error) || error) {
    Result<Checkpoint> old = Checkpoint::open(path);
    Status status = old.ok() ? mayReplace(*old) : old.status();
    if (!status.ok())
      return makeError(
          status.message(),
          "; it will not be overwritten, so choose another folder, or remove that one");
    folder.filesInUse = old->index().files;
    folder.sweep();
  } else {
    // Shards with no index may be all that is left of something, so they stay until a commit.
    folder.filesInUse = namesIn(path);
  }
  SHOAL_TRY(checkWritable(indexPath));
  for (const std::vector<std::string> &names : {namesIn(path), folder.filesInUse})
    for (const std::string &name : names)
      folder.freeGeneration = std::max(folder.freeGeneration, generationOf(name) + 1);
  return folder;
}

Status CheckpointFolder::commit(const CheckpointIndex &index) {
  for (const std::string &name : index.files)
    if (std::error_code error; !fs::exists(fs::path(path) / name, error))
      return makeError(printable(path), "/", name,
                       " is not there, though it was written; all hosts must share the folder");
  // If this fails, either index may be the one on the disk.
  filesInUse.insert(filesInUse.end(), index.files.begin(), index.files.end());
  SHOAL_TRY(writeFile(concat(path, "/", indexFileName), printIndex(index)));
  filesInUse = index.files;
  sweep();
  return {};
}

void CheckpointFolder::sweep() const {
  std::set<std::string> kept(filesInUse.begin(), filesInUse.end());
  for (const std::string &name : namesIn(path)) {
    bool isOurs = generationOf(name) > 0 || name.starts_with(concat(indexFileName, ".partial-"));
    // A file that cannot be removed wastes space, and does no other harm.
    if (std::error_code ignored; isOurs && !kept.contains(name))
      fs::remove(fs::path(path) / name, ignored);
  }
}

std::vector<std::string> fileNamesFor(int64_t generation, int64_t ranks) {
  std::vector<std::string> names;
  names.reserve(ranks);
  for (int64_t rank = 0; rank < ranks; ++rank)
    names.push_back(fileNameFor(generation, rank));
  return names;
}

void assignSlices(SavedTensor &tensor, const TensorInfo &layout, const Mesh &mesh, RankRange ranks,
                  std::vector<int64_t> &bytesByRank) {
  std::vector<int64_t> splitAxes;
  for (const Split &split : layout.splits)
    splitAxes.insert(splitAxes.end(), split.axes.begin(), split.axes.end());
  std::map<int64_t, int64_t> writers;
  for (int64_t rank = ranks.first; rank < ranks.end(); ++rank) {
    int64_t &writer = writers.try_emplace(indexInGroup(mesh, splitAxes, rank), rank).first->second;
    if (bytesByRank[rank] < bytesByRank[writer])
      writer = rank;
  }
  tensor.slices.clear();
  for (auto [shard, rank] : writers) {
    std::vector<Region> regions = regionsOf(layout, mesh, rank);
    for (size_t part = 0; part < regions.size(); ++part) {
      std::string key = regions.size() == 1 ? tensor.name : concat(tensor.name, "#", part);
      tensor.slices.push_back({rank, key, regions[part].box, {}});
      bytesByRank[rank] += regions[part].sizeBytes();
    }
  }
}

std::vector<std::vector<SliceInFile>> slicesByFile(CheckpointIndex &index) {
  std::vector<std::vector<SliceInFile>> files(rankCount(index.mesh));
  for (size_t tensor = 0; tensor < index.tensors.size(); ++tensor)
    for (SavedSlice &slice : index.tensors[tensor].slices)
      files[slice.file].push_back({tensor, &slice});
  return files;
}

Status writeShard(const std::string &path, const CheckpointIndex &index,
                  std::span<const SliceInFile> slices, std::span<const TensorSource> sources,
                  const ProgressObserver &observe) {
  std::vector<StoredTensor> stored;
  std::vector<TensorSource> shifted;
  for (size_t position = 0; position < slices.size(); ++position) {
    SavedSlice &slice = *slices[position].slice;
    slice.checksums.clear();
    stored.push_back({slice.key, index.tensors[slices[position].tensor].type, slice.box.size});
    shifted.emplace_back([&slice, &source = sources[position]](std::byte *target, Region region) {
      for (size_t dim = 0; dim < region.box.start.size(); ++dim)
        region.box.start[dim] += slice.box.start[dim];
      return source(target, region);
    });
  }
  BlockSummer summer;
  return writeSafetensors(
      path, stored, shifted, {}, [&](size_t position, std::span<const std::byte> bytes) {
        summer.add(bytes, stored[position].sizeBytes(), slices[position].slice->checksums);
        if (observe)
          observe(std::ssize(bytes));
      });
}

} // namespace shoal::runtime
