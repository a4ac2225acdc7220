// Whole tensors in safetensors files, as Hugging Face and PyTorch keep them.
#include "checkpoint/Index.h"
#include "io/Json.h"
#include "support/Text.h"

#include <charconv>
#include <filesystem>

namespace shoal::runtime {
namespace {

namespace fs = std::filesystem;

constexpr const char *stepKey = "shoal.step", *batchKey = "shoal.data_position";
constexpr std::string_view suffix = ".safetensors", indexSuffix = ".index.json";

/// The tensors of one exported file.
struct Part {
  std::vector<StoredTensor> tensors;
  std::vector<TensorSource> sources;
  int64_t sizeBytes = 0;
};

std::vector<Part> divide(const Checkpoint &source, const ExportOptions &options) {
  std::vector<Part> parts(1);
  for (size_t index = 0; index < source.index().tensors.size(); ++index) {
    const SavedTensor &tensor = source.index().tensors[index];
    if (!options.includes(tensor))
      continue;
    if (parts.back().sizeBytes > 0 &&
        parts.back().sizeBytes + tensor.sizeBytes() > options.maxFileBytes)
      parts.emplace_back();
    parts.back().tensors.push_back({tensor.name, tensor.type, tensor.shape});
    parts.back().sources.push_back(source.sourceOf(index));
    parts.back().sizeBytes += tensor.sizeBytes();
  }
  return parts;
}

/// "model-00001-of-00003.safetensors".
std::string pathOfPart(std::string_view path, size_t part, size_t parts) {
  auto padded = [](size_t number) {
    std::string digits = concat(number);
    return std::string(5 - std::min<size_t>(5, digits.size()), '0') + digits;
  };
  if (path.ends_with(suffix))
    path.remove_suffix(suffix.size());
  return concat(path, "-", padded(part + 1), "-of-", padded(parts), suffix);
}

Status checkNotPartOf(const Checkpoint &source, const std::string &path) {
  std::vector<std::string> names = source.index().files;
  names.emplace_back(indexFileName);
  for (const std::string &name : names)
    if (std::error_code error; fs::equivalent(fs::path(source.folder()) / name, path, error))
      return makeError(printable(path), " is a file of the checkpoint itself");
  return {};
}

int64_t numberIn(const Metadata &metadata, const char *key) {
  int64_t number = 0;
  if (auto entry = metadata.find(key); entry != metadata.end())
    std::from_chars(entry->second.data(), entry->second.data() + entry->second.size(), number);
  return std::max<int64_t>(number, 0);
}

using Reader = std::shared_ptr<const SafetensorsReader>;

Result<Reader> openShared(const std::string &path) {
  SHOAL_LET(reader, SafetensorsReader::open(path));
  return Reader(std::make_shared<SafetensorsReader>(std::move(reader)));
}

void add(WholeTensors &whole, const Reader &file, const StoredTensor &stored) {
  whole.position = {numberIn(file->metadata(), stepKey), numberIn(file->metadata(), batchKey)};
  whole.tensors.push_back({stored.name, std::nullopt, Role::Other, stored.type, stored.shape});
  whole.sources.emplace_back([file, &stored](std::byte *target, const Region &region) {
    return file->read(stored, target, region);
  });
}

Status addIndexed(WholeTensors &whole, const std::string &path, std::string_view text) {
  SHOAL_LET(json, parseJsonObject(text));
  const Json &places = json["weight_map"];
  if (!places.is_object())
    return makeError("it has no 'weight_map'");
  std::map<std::string, Reader> files;
  for (const auto &item : places.items()) {
    SHOAL_LET(name, stringIn(places, item.key().c_str()));
    SHOAL_TRY(checkFileName(name).within("tensor ", quote(item.key())));
    if (!files.contains(name)) {
      Result<Reader> file = openShared(fs::path(path).parent_path() / name);
      SHOAL_TRY(file.status().within("tensor ", quote(item.key())));
      files[name] = *file;
    }
    const StoredTensor *stored = files[name]->find(item.key());
    if (!stored)
      return makeError("tensor ", quote(item.key()), " is not in ", quote(name));
    add(whole, files[name], *stored);
  }
  return {};
}

} // namespace

Result<std::string> exportCheckpoint(const Checkpoint &source, const std::string &path,
                                     const ExportOptions &options,
                                     const ProgressObserver &observe) {
  SHOAL_TRY(checkNotPartOf(source, path));
  SHOAL_TRY(source.checkFiles());
  std::vector<Part> parts = divide(source, options);
  TrainingPosition position = source.index().position;
  // The transformers library refuses a file that names no framework.
  Metadata metadata{
      {"format", "pt"}, {stepKey, concat(position.step)}, {batchKey, concat(position.batch)}};
  auto count = [&](size_t, std::span<const std::byte> bytes) {
    if (observe)
      observe(std::ssize(bytes));
  };
  if (parts.size() == 1) {
    SHOAL_TRY(writeSafetensors(path, parts[0].tensors, parts[0].sources, metadata, count));
    return path;
  }

  if (std::error_code error; fs::exists(path, error))
    return makeError(printable(path), " exists, and loaders would take it in place of the ",
                     parts.size(), " files that this model needs; move it away first");
  // No file replaces one of an earlier export until all are written.
  std::vector<AtomicFile> files;
  Json places = Json::object();
  int64_t totalBytes = 0;
  for (size_t index = 0; index < parts.size(); ++index) {
    const Part &part = parts[index];
    std::string partPath = pathOfPart(path, index, parts.size());
    SHOAL_LET(file, startSafetensors(partPath, part.tensors, metadata));
    SHOAL_TRY(appendTensors(file, part.tensors, part.sources, count));
    files.push_back(std::move(file));
    for (const StoredTensor &tensor : part.tensors)
      places[tensor.name] = fs::path(partPath).filename().string();
    totalBytes += part.sizeBytes;
  }
  for (AtomicFile &file : files)
    SHOAL_TRY(file.commit());
  std::string indexPath = concat(path, indexSuffix);
  Json index{{"metadata", {{"total_size", totalBytes}}}, {"weight_map", places}};
  SHOAL_TRY(writeFile(indexPath, printJson(index, 2) + "\n"));
  return indexPath;
}

Result<WholeTensors> WholeTensors::of(const Checkpoint &checkpoint) {
  SHOAL_TRY(checkpoint.checkFiles());
  WholeTensors whole{checkpoint.index().position, checkpoint.index().tensors};
  for (size_t tensor = 0; tensor < whole.tensors.size(); ++tensor)
    whole.sources.push_back(checkpoint.sourceOf(tensor));
  return whole;
}

Result<WholeTensors> WholeTensors::open(const std::string &path) {
  std::error_code error;
  if (fs::is_directory(path, error))
    return open(fs::path(path) / "model.safetensors");
  if (!fs::exists(path, error) && fs::exists(concat(path, indexSuffix), error))
    return open(concat(path, indexSuffix));
  WholeTensors whole;
  if (path.ends_with(".json")) {
    SHOAL_LET(text, readFile(path));
    SHOAL_TRY(addIndexed(whole, path, text).within(printable(path)));
    return whole;
  }
  SHOAL_LET(file, openShared(path));
  for (const StoredTensor &stored : file->tensors())
    add(whole, file, stored);
  return whole;
}

} // namespace shoal::runtime
