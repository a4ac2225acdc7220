// Files with checked reads, and writes that happen whole or not at all. Errors name the path.
#ifndef SHOAL_RUNTIME_FILE_H
#define SHOAL_RUNTIME_FILE_H

#include "shoal/runtime/Status.h"

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace shoal::runtime {

/// Owns a file descriptor.
class Descriptor {
public:
  explicit Descriptor(int number = -1) : number(number) {}
  Descriptor(Descriptor &&other) noexcept : number(std::exchange(other.number, -1)) {}
  Descriptor &operator=(Descriptor &&other) noexcept {
    std::swap(number, other.number);
    return *this;
  }
  ~Descriptor();

  int get() const { return number; }
  bool isOpen() const { return number >= 0; }
  Status writeAll(std::span<const std::byte> bytes) const;

private:
  int number;
};

/// A regular file. Several threads may read at once.
class InputFile {
public:
  static Result<InputFile> open(const std::string &path);

  const std::string &path() const { return name; }
  int64_t sizeBytes() const { return size; }
  Status read(int64_t offsetBytes, int64_t sizeBytes, void *target) const;

private:
  Descriptor descriptor;
  std::string name;
  int64_t size = 0;
};

/// Written beside its path, and moved there by `commit`; without that, nothing is left behind. A
/// path that names a device or a pipe is written directly.
class AtomicFile {
public:
  static Result<AtomicFile> create(const std::string &path);
  AtomicFile(AtomicFile &&) = default;
  ~AtomicFile();

  Status append(std::span<const std::byte> bytes);
  /// When this succeeds, the file and its name are on the disk.
  Status commit();

private:
  AtomicFile() = default;

  Descriptor descriptor;
  std::string name, finalPath, temporaryPath;
  int64_t writtenBytes = 0, flushedBytes = 0;
};

Result<std::string> readFile(const std::string &path);
Status writeFile(const std::string &path, std::string_view contents);
/// Finds out, before hours of work, whether `writeFile` could create the file.
Status checkWritable(const std::string &path);
/// Puts a folder's list of names on the disk.
Status syncFolder(const std::string &path);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_FILE_H
