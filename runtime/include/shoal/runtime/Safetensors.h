// Reads and writes safetensors files, a part at a time.
#ifndef SHOAL_RUNTIME_SAFETENSORS_H
#define SHOAL_RUNTIME_SAFETENSORS_H

#include "shoal/runtime/File.h"
#include "shoal/runtime/Shards.h"

#include <map>

namespace shoal::runtime {

struct StoredTensor {
  std::string name;
  ElementType type = ElementType::F32;
  Shape shape;
  /// From the start of the file.
  int64_t offsetBytes = 0;

  int64_t sizeBytes() const { return elementCount(shape) * elementBytes(type); }
};

using Metadata = std::map<std::string, std::string>;

/// "F32", "BOOL".
std::string_view storedNameOf(ElementType type);
std::optional<ElementType> typeStoredAs(std::string_view name);

class SafetensorsReader {
public:
  /// Reads the header, and checks it against the format's rules and the file's size.
  static Result<SafetensorsReader> open(const std::string &path);

  const InputFile &file() const { return input; }
  /// In the order of their bytes.
  const std::vector<StoredTensor> &tensors() const { return stored; }
  const StoredTensor *find(const std::string &name) const;
  const Metadata &metadata() const { return notes; }

  /// Fills a region of `target` with that part of the tensor, and reads little else.
  Status read(const StoredTensor &tensor, std::byte *target, const Region &region) const;

private:
  explicit SafetensorsReader(InputFile input) : input(std::move(input)) {}
  Status readHeader();

  InputFile input;
  std::vector<StoredTensor> stored;
  std::map<std::string, size_t> positions;
  Metadata notes;
};

/// The order in which to store tensors so that each is aligned: wider types first.
std::vector<size_t> storageOrder(std::span<const StoredTensor> tensors);

/// Starts a file. The caller appends the tensors' bytes in `storageOrder`, and commits it.
Result<AtomicFile> startSafetensors(const std::string &path, std::span<const StoredTensor> tensors,
                                    const Metadata &metadata = {});

/// Told of each run of bytes that is written, with the index of its tensor.
using WriteObserver = std::function<void(size_t tensor, std::span<const std::byte> bytes)>;

/// Appends the tensors to a started file, holding one slab of one tensor in memory at a time.
Status appendTensors(AtomicFile &file, std::span<const StoredTensor> tensors,
                     std::span<const TensorSource> sources, const WriteObserver &observe = {});

/// Starts, appends and commits.
Status writeSafetensors(const std::string &path, std::span<const StoredTensor> tensors,
                        std::span<const TensorSource> sources, const Metadata &metadata = {},
                        const WriteObserver &observe = {});

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_SAFETENSORS_H
