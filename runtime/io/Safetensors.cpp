#include "shoal/runtime/Safetensors.h"

#include "io/Json.h"
#include "support/Text.h"

#include <bit>
#include <cstring>
#include <numeric>

namespace shoal::runtime {
namespace {

static_assert(std::endian::native == std::endian::little, "files are read as they lie");

constexpr uint64_t maxHeaderBytes = 100'000'000;
constexpr int64_t lengthBytes = 8, slabBytes = 4 << 20;
constexpr std::string_view metadataKey = "__metadata__";
constexpr std::array<std::string_view, 13> storedNames{
    "BOOL", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64", "F16", "BF16", "F32", "F64"};

/// Its offset counts from the end of the header.
Result<StoredTensor> parseEntry(const std::string &name, const Json &entry) {
  SHOAL_LET(typeName, stringIn(entry, "dtype"));
  SHOAL_LET(shape, countsIn(entry, "shape"));
  SHOAL_LET(offsets, countsIn(entry, "data_offsets"));
  std::optional<ElementType> type = typeStoredAs(typeName);
  if (!type)
    return makeError("the element type ", quote(typeName), " is not supported");
  if (offsets.size() != 2 || offsets[1] < offsets[0])
    return makeError("'data_offsets' must be a begin and an end");
  if (checkedBytes(*type, shape) != offsets[1] - offsets[0])
    return makeError("its ", offsets[1] - offsets[0], " bytes do not fit its type, ",
                     describe(*type, shape));
  return StoredTensor{name, *type, shape, offsets[0]};
}

Result<Metadata> parseMetadata(const Json &entry) {
  if (entry.is_null())
    return Metadata();
  if (!entry.is_object() ||
      !std::all_of(entry.begin(), entry.end(), [](const Json &v) { return v.is_string(); }))
    return makeError(metadataKey, " must map strings to strings");
  return entry.get<Metadata>();
}

/// Sorts the tensors, which must then fill the data exactly.
Status checkTiling(std::vector<StoredTensor> &tensors, int64_t dataBytes) {
  std::ranges::stable_sort(tensors, {}, [](const StoredTensor &tensor) {
    return std::pair(tensor.offsetBytes, tensor.sizeBytes());
  });
  int64_t end = 0;
  for (const StoredTensor &tensor : tensors) {
    if (tensor.offsetBytes != end)
      return makeError("tensor ", quote(tensor.name),
                       tensor.offsetBytes < end ? " overlaps the one before it"
                                                : " follows a hole");
    end += tensor.sizeBytes();
    if (end > dataBytes)
      return makeError("the file is truncated: tensor ", quote(tensor.name), " ends ",
                       countOf(end - dataBytes, "byte"), " past its end");
  }
  if (end < dataBytes)
    return makeError("it has ", countOf(dataBytes - end, "byte"), " after its last tensor");
  return {};
}

} // namespace

std::string_view storedNameOf(ElementType type) { return storedNames[static_cast<size_t>(type)]; }

std::optional<ElementType> typeStoredAs(std::string_view name) {
  auto found = std::ranges::find(storedNames, name);
  if (found == storedNames.end())
    return std::nullopt;
  return static_cast<ElementType>(found - storedNames.begin());
}

Result<SafetensorsReader> SafetensorsReader::open(const std::string &path) {
  SHOAL_LET(file, InputFile::open(path));
  SafetensorsReader reader(std::move(file));
  SHOAL_TRY(reader.readHeader().within(reader.input.path()));
  return reader;
}

Status SafetensorsReader::readHeader() {
  uint64_t headerBytes = 0;
  if (input.sizeBytes() < lengthBytes)
    return makeError("truncated, or not a safetensors file: it has only ",
                     countOf(input.sizeBytes(), "byte"));
  SHOAL_TRY(input.read(0, lengthBytes, &headerBytes));
  if (headerBytes > maxHeaderBytes)
    return makeError("not a safetensors file");
  int64_t dataStart = lengthBytes + static_cast<int64_t>(headerBytes);
  if (dataStart > input.sizeBytes())
    return makeError("the file is truncated: it ends inside its header");
  std::string text(headerBytes, '\0');
  SHOAL_TRY(input.read(lengthBytes, std::ssize(text), text.data()));
  Result<Json> header = parseJsonObject(text);
  SHOAL_TRY(header.status().within("bad safetensors header"));

  for (const auto &item : header->items()) {
    if (item.key() == metadataKey) {
      SHOAL_LET(parsed, parseMetadata(item.value()));
      notes = std::move(parsed);
      continue;
    }
    Result<StoredTensor> tensor = parseEntry(item.key(), item.value());
    SHOAL_TRY(tensor.status().within("tensor ", quote(item.key())));
    stored.push_back(std::move(*tensor));
  }
  SHOAL_TRY(checkTiling(stored, input.sizeBytes() - dataStart));
  for (size_t index = 0; index < stored.size(); ++index) {
    stored[index].offsetBytes += dataStart;
    positions[stored[index].name] = index;
  }
  return {};
}

const StoredTensor *SafetensorsReader::find(const std::string &name) const {
  auto position = positions.find(name);
  return position == positions.end() ? nullptr : &stored[position->second];
}

Status SafetensorsReader::read(const StoredTensor &tensor, std::byte *target,
                               const Region &region) const {
  Region inFile =
      Region::dense(Box::whole(tensor.shape), tensor.type, tensor.offsetBytes).narrow(region.box);
  // Runs that share pages of the file are read through a window, to save system calls.
  constexpr int64_t pageBytes = 4096, windowBytes = 256 << 10;
  std::vector<std::byte> window;
  int64_t windowStart = 0, end = inFile.offsetBytes + inFile.spanBytes();
  return forEachRun(inFile, region, [&](int64_t from, int64_t to, int64_t bytes) -> Status {
    if (inFile.spanBytes() / (inFile.sizeBytes() / bytes) >= pageBytes)
      return input.read(from, bytes, target + to);
    if (from + bytes > windowStart + std::ssize(window)) {
      windowStart = from;
      window.resize(std::min(windowBytes, end - from));
      SHOAL_TRY(input.read(from, std::ssize(window), window.data()));
    }
    std::memcpy(target + to, window.data() + (from - windowStart), bytes);
    return {};
  });
}

std::vector<size_t> storageOrder(std::span<const StoredTensor> tensors) {
  std::vector<size_t> order(tensors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater<>(),
                           [&](size_t index) { return elementBytes(tensors[index].type); });
  return order;
}

Result<AtomicFile> startSafetensors(const std::string &path, std::span<const StoredTensor> tensors,
                                    const Metadata &metadata) {
  Json header = Json::object();
  if (!metadata.empty())
    header[metadataKey] = metadata;
  int64_t end = 0;
  for (size_t index : storageOrder(tensors)) {
    const StoredTensor &tensor = tensors[index];
    if (tensor.name == metadataKey || header.contains(tensor.name))
      return makeError(printable(path), ": the name ", quote(tensor.name), " is taken");
    header[tensor.name] = {{"dtype", storedNameOf(tensor.type)},
                           {"shape", tensor.shape},
                           {"data_offsets", {end, end + tensor.sizeBytes()}}};
    end += tensor.sizeBytes();
  }
  std::string text = printJson(header);
  text.resize(roundUp(std::ssize(text), 8), ' ');
  uint64_t length = text.size();
  if (length > maxHeaderBytes)
    return makeError(printable(path), ": too many tensors for one safetensors file");

  SHOAL_LET(file, AtomicFile::create(path));
  SHOAL_TRY(file.append(std::as_bytes(std::span(&length, 1))));
  SHOAL_TRY(file.append(std::as_bytes(std::span(text))));
  return std::move(file);
}

Status appendTensors(AtomicFile &file, std::span<const StoredTensor> tensors,
                     std::span<const TensorSource> sources, const WriteObserver &observe) {
  std::vector<std::byte> buffer;
  for (size_t index : storageOrder(tensors)) {
    const StoredTensor &tensor = tensors[index];
    auto writeSlab = [&](const Box &slab) -> Status {
      Region region = Region::dense(slab, tensor.type);
      buffer.resize(std::max<size_t>(buffer.size(), region.sizeBytes()));
      SHOAL_TRY(sources[index](buffer.data(), region));
      std::span<const std::byte> bytes = std::span(buffer).first(region.sizeBytes());
      if (observe)
        observe(index, bytes);
      return file.append(bytes);
    };
    SHOAL_TRY(
        forEachSlab(Box::whole(tensor.shape), slabBytes / elementBytes(tensor.type), writeSlab));
  }
  return {};
}

Status writeSafetensors(const std::string &path, std::span<const StoredTensor> tensors,
                        std::span<const TensorSource> sources, const Metadata &metadata,
                        const WriteObserver &observe) {
  SHOAL_LET(file, startSafetensors(path, tensors, metadata));
  SHOAL_TRY(appendTensors(file, tensors, sources, observe));
  return file.commit();
}

} // namespace shoal::runtime
