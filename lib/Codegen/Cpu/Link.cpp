#include "Cpu/Link.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace llvm;

/// The linker that was found when Shoal was built, or else one on the search path.
static Expected<std::string> findLinker() {
  if (sys::fs::can_execute(SHOAL_LINKER))
    return SHOAL_LINKER;
  for (const char *name : {"ld.lld", "ld"})
    if (ErrorOr<std::string> path = sys::findProgramByName(name))
      return *path;
  return createStringError("no linker was found; install lld or binutils");
}

static Error writeFile(const std::string &path, StringRef contents) {
  std::error_code error;
  raw_fd_ostream file(path, error);
  if (!error) {
    file << contents;
    file.close();
    error = file.error();
    file.clear_error();
  }
  return error ? createFileError(path, error) : Error::success();
}

Expected<std::vector<uint8_t>> shoal::codegen::linkSharedObject(ArrayRef<ObjectCode> objects) {
  Expected<std::string> linker = findLinker();
  if (!linker)
    return linker.takeError();
  SmallString<128> folder;
  if (std::error_code error = sys::fs::createUniqueDirectory("shoal", folder))
    return createStringError("no temporary folder (" + error.message() +
                             "); set TMPDIR to a folder that can be written");
  scope_exit removeFolder([&] { std::ignore = sys::fs::remove_directories(folder); });
  std::string output = (folder + "/kernels.so").str(), log = (folder + "/log").str();
  // The first word tells lld, and a program that holds it, which linker to be.
  std::vector<std::string> arguments{"ld.lld", "-shared", "-z", "noexecstack", "-o", output};
  for (auto [number, object] : enumerate(objects)) {
    arguments.push_back((folder + "/" + Twine(number) + ".o").str());
    if (Error error = writeFile(arguments.back(), object))
      return error;
  }
  std::string problem;
  if (sys::ExecuteAndWait(*linker, to_vector_of<StringRef>(arguments), std::nullopt,
                          {StringRef(), log, log}, 0, 0, &problem) != 0) {
    auto messages = MemoryBuffer::getFile(log);
    return createStringError(*linker + " failed: " + problem +
                             (messages ? (*messages)->getBuffer().trim() : ""));
  }
  auto library = MemoryBuffer::getFile(output);
  if (!library)
    return createFileError(output, library.getError());
  return std::vector<uint8_t>((*library)->getBufferStart(), (*library)->getBufferEnd());
}
