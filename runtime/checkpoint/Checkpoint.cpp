#include "checkpoint/Index.h"
#include "support/Checksum.h"
#include "support/Text.h"
#include "support/Threads.h"

#include <cstring>
#include <filesystem>
#include <mutex>
#include <unistd.h>

namespace shoal::runtime {
namespace {

/// Reads a slice's bytes, and gives out none whose block it has not checked.
class CheckedReader {
public:
  CheckedReader(const InputFile &file, const StoredTensor &stored, const SavedSlice &slice)
      : file(file), stored(stored), slice(slice), sizeBytes(stored.sizeBytes()) {}

  Status read(int64_t offset, int64_t bytes, std::byte *target) {
    for (int64_t end = offset + bytes; offset < end;) {
      int64_t block = offset / checksumBlockBytes, within = offset % checksumBlockBytes;
      int64_t count = std::min(sizeOf(block) - within, end - offset);
      if (count == sizeOf(block)) {
        SHOAL_TRY(readBlock(block, target));
      } else {
        SHOAL_TRY(cache(block));
        std::memcpy(target, cached.data() + within, count);
      }
      offset += count;
      target += count;
    }
    return {};
  }

private:
  int64_t sizeOf(int64_t block) const {
    return std::min(checksumBlockBytes, sizeBytes - block * checksumBlockBytes);
  }

  Status readBlock(int64_t block, std::byte *target) const {
    int64_t start = stored.offsetBytes + block * checksumBlockBytes;
    SHOAL_TRY(file.read(start, sizeOf(block), target));
    if (checksumOf(std::span(target, sizeOf(block))) != slice.checksums[block])
      return makeError(file.path(), ": the file is damaged: the checksum of bytes ", start, " to ",
                       start + sizeOf(block), " does not match");
    return {};
  }

  Status cache(int64_t block) {
    if (std::exchange(cachedBlock, block) == block)
      return {};
    cached.resize(sizeOf(block));
    return readBlock(block, cached.data());
  }

  const InputFile &file;
  const StoredTensor &stored;
  const SavedSlice &slice;
  int64_t sizeBytes, cachedBlock = -1;
  std::vector<std::byte> cached;
};

} // namespace

class Checkpoint::Store {
public:
  std::string folder;
  CheckpointIndex index;

  Status read(const SavedTensor &tensor, std::byte *target, const Region &region) {
    for (const SavedSlice &slice : tensor.slices) {
      std::optional<Box> shared = intersect(slice.box, region.box);
      if (!shared)
        continue;
      SHOAL_TRY(withSlice(tensor, slice, [&](CheckedReader &reader) {
        return forEachRun(Region::dense(slice.box, tensor.type).narrow(*shared),
                          region.narrow(*shared), [&](int64_t from, int64_t to, int64_t size) {
                            return reader.read(from, size, target + to);
                          });
      }));
    }
    return {};
  }

  /// Calls `use` on every slice, file by file.
  Status forEachSlice(const std::function<Status(CheckedReader &, int64_t sizeBytes)> &use) {
    std::vector<std::vector<std::pair<const SavedTensor *, const SavedSlice *>>> byFile(
        index.files.size());
    for (const SavedTensor &tensor : index.tensors)
      for (const SavedSlice &slice : tensor.slices)
        byFile[slice.file].emplace_back(&tensor, &slice);
    return runSideBySide(std::ssize(byFile), [&](int64_t file) -> Status {
      for (auto [tensor, slice] : byFile[file]) {
        int64_t sizeBytes = elementCount(slice->box.size) * elementBytes(tensor->type);
        SHOAL_TRY(withSlice(*tensor, *slice,
                            [&](CheckedReader &reader) { return use(reader, sizeBytes); }));
      }
      return openFile(file).status();
    });
  }

  /// False if one cannot be opened. Why not, shows when it is read.
  bool holdFiles() {
    for (int64_t file = 0; file < std::min<int64_t>(std::ssize(index.files), mostOpen); ++file)
      if (!openFile(file).ok())
        return false;
    return true;
  }

private:
  using Reader = std::shared_ptr<const SafetensorsReader>;

  Status withSlice(const SavedTensor &tensor, const SavedSlice &slice,
                   const std::function<Status(CheckedReader &)> &use) {
    auto attempt = [&]() -> Status {
      SHOAL_LET(file, openFile(slice.file));
      const StoredTensor *stored = file->find(slice.key);
      if (!stored || stored->type != tensor.type || stored->shape != slice.box.size)
        return makeError(file->file().path(), ": it lacks the slice ", quote(slice.key), ", a ",
                         describe(tensor.type, slice.box.size));
      CheckedReader reader(file->file(), *stored, slice);
      return use(reader);
    };
    return attempt().within("tensor ", quote(tensor.name));
  }

  /// A checkpoint may have more files than a process may have open.
  static int64_t shareOfOpenFiles() {
    return std::clamp<int64_t>(sysconf(_SC_OPEN_MAX) / 4, 1, 256);
  }

  Result<Reader> openFile(int64_t file) {
    std::scoped_lock lock(mutex);
    if (auto known = openFiles.find(file); known != openFiles.end())
      return known->second;
    SHOAL_LET(reader, SafetensorsReader::open(concat(folder, "/", index.files[file])));
    if (std::ssize(openFiles) == mostOpen)
      openFiles.erase(std::prev(openFiles.end()));
    return openFiles[file] = std::make_shared<SafetensorsReader>(std::move(reader));
  }

  const int64_t mostOpen = shareOfOpenFiles();
  std::mutex mutex;
  std::map<int64_t, Reader> openFiles;
};

Result<Checkpoint> Checkpoint::open(const std::string &folder) {
  std::string path = concat(folder, "/", indexFileName);
  if (std::error_code error; !std::filesystem::exists(path, error) && !error)
    return makeError(printable(folder), ": not a checkpoint: ",
                     std::filesystem::is_directory(folder, error)
                         ? concat("it has no ", indexFileName)
                         : "there is no such folder");
  Checkpoint checkpoint;
  // A run that goes on saving removes the files of one index once it has written the next.
  for (std::string before;;) {
    SHOAL_LET(text, readFile(path));
    if (checkpoint.store && text == before)
      return checkpoint;
    Result<CheckpointIndex> index = parseIndex(text);
    SHOAL_TRY(index.status().within(printable(path)));
    checkpoint.store = std::make_shared<Store>();
    checkpoint.store->folder = folder;
    checkpoint.store->index = std::move(*index);
    if (checkpoint.store->holdFiles())
      return checkpoint;
    before = std::move(text);
  }
}

const std::string &Checkpoint::folder() const { return store->folder; }
const CheckpointIndex &Checkpoint::index() const { return store->index; }

int64_t Checkpoint::sizeBytes() const {
  int64_t bytes = 0;
  for (const SavedTensor &tensor : index().tensors)
    bytes += tensor.sizeBytes();
  return bytes;
}

TensorSource Checkpoint::sourceOf(size_t tensor) const {
  return [shared = store, tensor](std::byte *target, const Region &region) {
    return shared->read(shared->index.tensors[tensor], target, region);
  };
}

Status Checkpoint::checkFiles() const {
  return store->forEachSlice([](CheckedReader &, int64_t) { return Status(); });
}

Status Checkpoint::verify(const ProgressObserver &observe) const {
  return store->forEachSlice([&](CheckedReader &reader, int64_t sizeBytes) -> Status {
    std::vector<std::byte> block(std::min(sizeBytes, checksumBlockBytes));
    for (int64_t offset = 0; offset < sizeBytes; offset += checksumBlockBytes) {
      int64_t count = std::min(checksumBlockBytes, sizeBytes - offset);
      SHOAL_TRY(reader.read(offset, count, block.data()));
      if (observe)
        observe(count);
    }
    return {};
  });
}

/// By name. Only where the step or the checkpoint has none does the argument's number decide.
static std::vector<int64_t> pairUp(const Signature &signature,
                                   const std::vector<SavedTensor> &tensors) {
  std::map<std::string, int64_t> byName;
  std::map<int64_t, int64_t> byNumber;
  for (int64_t tensor = 0; tensor < std::ssize(tensors); ++tensor) {
    byName[tensors[tensor].name] = tensor;
    if (tensors[tensor].argument)
      byNumber[*tensors[tensor].argument] = tensor;
  }
  std::vector<int64_t> matches;
  for (int64_t argument = 0; argument < std::ssize(signature.arguments); ++argument) {
    std::string name = uniqueNameOf(signature, argument), number = concat("arg", argument);
    if (byName.contains(name) || byName.contains(number))
      matches.push_back(byName[byName.contains(name) ? name : number]);
    else
      matches.push_back(name == number && byNumber.contains(argument) ? byNumber[argument] : -1);
  }
  return matches;
}

Result<std::vector<int64_t>> Checkpoint::match(const Signature &signature) const {
  auto refuse = [&](const auto &...reason) {
    return makeError(printable(folder()), ": the checkpoint is of another step: ", reason...);
  };
  const std::vector<SavedTensor> &tensors = index().tensors;
  std::vector<int64_t> matches = pairUp(signature, tensors);
  std::vector<bool> isUsed(tensors.size());
  for (size_t argument = 0; argument < matches.size(); ++argument) {
    const TensorInfo &wanted = signature.arguments[argument].tensor;
    // Error feedback belongs to one plan, and starts anew under another.
    if (matches[argument] < 0 && signature.arguments[argument].stateResult &&
        signature.arguments[argument].role != Role::ErrorFeedback)
      return refuse("it lacks tensor ", quote(uniqueNameOf(signature, argument)), ", a ",
                    describe(wanted.type, wanted.globalShape));
    if (matches[argument] < 0)
      continue;
    const SavedTensor &saved = tensors[matches[argument]];
    if (saved.type != wanted.type || saved.shape != wanted.globalShape)
      return refuse("tensor ", quote(saved.name), " is ", describe(saved.type, saved.shape),
                    ", but the step takes ", describe(wanted.type, wanted.globalShape));
    isUsed[matches[argument]] = true;
  }
  for (size_t tensor = 0; tensor < tensors.size() && index().position.objects.empty(); ++tensor)
    if (!isUsed[tensor] && tensors[tensor].role != Role::ErrorFeedback)
      return refuse("the step has no argument for tensor ", quote(tensors[tensor].name));
  return matches;
}

} // namespace shoal::runtime
