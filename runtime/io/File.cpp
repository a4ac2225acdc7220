#include "shoal/runtime/File.h"

#include "support/Text.h"

#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace shoal::runtime {

static Status cannot(std::string_view action, const std::string &path) {
  std::string reason = lastSystemError();
  return makeError(printable(path), ": cannot ", action, ": ", reason);
}

Descriptor::~Descriptor() {
  if (isOpen())
    close(number);
}

Status Descriptor::writeAll(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    ssize_t written = write(number, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR)
      return makeError(lastSystemError());
    bytes = bytes.subspan(std::max<ssize_t>(written, 0));
  }
  return {};
}

Result<InputFile> InputFile::open(const std::string &path) {
  // Asked first, since opening a pipe would block, and closing it would end its writer.
  struct stat facts{};
  if (stat(path.c_str(), &facts) == 0 && !S_ISREG(facts.st_mode))
    return makeError(printable(path), ": is ", S_ISDIR(facts.st_mode) ? "a folder" : "a stream",
                     ", not a regular file");
  InputFile file;
  file.descriptor = Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.descriptor.isOpen() || fstat(file.descriptor.get(), &facts) != 0)
    return cannot("open", path);
  file.name = printable(path);
  file.size = facts.st_size;
  return file;
}

Status InputFile::read(int64_t offsetBytes, int64_t sizeBytes, void *target) const {
  for (int64_t done = 0; done < sizeBytes;) {
    ssize_t count = pread(descriptor.get(), static_cast<char *>(target) + done, sizeBytes - done,
                          offsetBytes + done);
    if (count == 0)
      return makeError(name, ": the file is truncated: it has no byte ", offsetBytes + done);
    if (count < 0 && errno != EINTR)
      return cannot("read", name);
    done += std::max<ssize_t>(count, 0);
  }
  return {};
}

static bool isStream(const std::string &path) {
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0)
    return false;
  // These two are links to the file, if any, that the shell has opened for us.
  return (!S_ISREG(facts.st_mode) && !S_ISDIR(facts.st_mode)) || path == "/dev/stdout" ||
         path == "/dev/stderr";
}

Result<AtomicFile> AtomicFile::create(const std::string &path) {
  AtomicFile file;
  file.name = printable(path);
  if (isStream(path)) {
    file.descriptor = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_APPEND));
    if (!file.descriptor.isOpen())
      return cannot("write", path);
    return file;
  }

  std::error_code error;
  if (std::filesystem::is_directory(path, error) || path.ends_with('/'))
    return makeError(file.name, ": cannot write: it names a folder");
  std::filesystem::path resolved = std::filesystem::canonical(path, error);
  file.finalPath = error ? path : resolved.string();
  for (int attempt = 0; !file.descriptor.isOpen(); ++attempt) {
    file.temporaryPath = concat(file.finalPath, ".partial-", getpid(), "-", attempt);
    file.descriptor =
        Descriptor(open(file.temporaryPath.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file.descriptor.isOpen() && errno != EEXIST)
      return cannot("write", path);
  }
  if (struct stat old{}; stat(file.finalPath.c_str(), &old) == 0)
    (void)fchmod(file.descriptor.get(), old.st_mode & 0777);
  return file;
}

AtomicFile::~AtomicFile() {
  if (descriptor.isOpen() && !temporaryPath.empty())
    unlink(temporaryPath.c_str());
}

Status AtomicFile::append(std::span<const std::byte> bytes) {
  SHOAL_TRY(descriptor.writeAll(bytes).within(name, ": cannot write"));
  writtenBytes += std::ssize(bytes);
  // Starts the disk now and not at `commit`, and gives back pages that it has had time to write, so
  // that a large file passes through the same few pages and pushes nothing else out of memory.
  constexpr int64_t flushBytes = 8 << 20, cachedBytes = 24 << 20;
  if (writtenBytes - flushedBytes < flushBytes)
    return {};
  // Both are only advice; `commit` reports any error.
  (void)sync_file_range(descriptor.get(), flushedBytes, writtenBytes - flushedBytes,
                        SYNC_FILE_RANGE_WRITE);
  flushedBytes = writtenBytes;
  if (writtenBytes > cachedBytes)
    (void)posix_fadvise(descriptor.get(), 0, writtenBytes - cachedBytes, POSIX_FADV_DONTNEED);
  return {};
}

Status AtomicFile::commit() {
  if (temporaryPath.empty())
    return {};
  if (fsync(descriptor.get()) != 0 || rename(temporaryPath.c_str(), finalPath.c_str()) != 0)
    return cannot("write", name);
  temporaryPath.clear();
  std::filesystem::path folder = std::filesystem::path(finalPath).parent_path();
  return syncFolder(folder.empty() ? "." : folder.string());
}

Result<std::string> readFile(const std::string &path) {
  SHOAL_LET(file, InputFile::open(path));
  if (constexpr int64_t mostBytes = int64_t{2} << 30; file.sizeBytes() > mostBytes)
    return makeError(printable(path), ": a file of this kind may have at most 2 GiB, but it has ",
                     formatBytes(file.sizeBytes()));
  std::string contents(file.sizeBytes(), '\0');
  SHOAL_TRY(file.read(0, file.sizeBytes(), contents.data()));
  return contents;
}

Status writeFile(const std::string &path, std::string_view contents) {
  SHOAL_LET(file, AtomicFile::create(path));
  SHOAL_TRY(file.append(std::as_bytes(std::span(contents))));
  return file.commit();
}

Status checkWritable(const std::string &path) {
  return isStream(path) ? Status() : AtomicFile::create(path).status();
}

Status syncFolder(const std::string &path) {
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Some folders may be written but not listed, and some file systems cannot sync one.
  if (folder.isOpen() ? fsync(folder.get()) != 0 && errno != EINVAL : errno != EACCES)
    return cannot("sync", path);
  return {};
}

} // namespace shoal::runtime
