#include "shoal/runtime/ProgramFile.h"

#include "io/ProgramPayload.h"
#include "shoal/runtime/Executor.h"
#include "shoal/runtime/File.h"
#include "support/Checksum.h"
#include "support/Text.h"

#include <array>
#include <cstring>

namespace shoal::runtime {
namespace {

constexpr std::string_view magic = "\x89SHOAL\r\n";

struct Header {
  std::array<char, 8> magic{};
  uint32_t version = 0, reserved = 0;
  uint64_t payloadBytes = 0, checksum = 0;
};

} // namespace

std::string encodeProgram(const Program &program) {
  std::string payload = encodeTagged(program, /*keepsLocations=*/true);
  Header header{{}, programFormatVersion, 0, payload.size(), checksumOf(payload)};
  magic.copy(header.magic.data(), magic.size());
  return std::string(reinterpret_cast<const char *>(&header), sizeof(header)) + payload;
}

Result<Program> decodeProgram(std::string_view bytes) {
  if (bytes.empty() || !magic.starts_with(bytes.substr(0, magic.size())))
    return makeError("not a compiled program; --emit writes one");
  Header header;
  if (bytes.size() < sizeof(header))
    return makeError("the compiled program is truncated");
  std::memcpy(&header, bytes.data(), sizeof(header));
  bytes.remove_prefix(sizeof(header));
  if (header.version < 1 || header.version > programFormatVersion)
    return makeError("the compiled program has format version ", header.version,
                     ", but this release reads versions up to ", programFormatVersion,
                     "; upgrade Shoal, or compile the step again");
  if (bytes.size() < header.payloadBytes)
    return makeError("the compiled program is truncated: it has ", bytes.size(), " of ",
                     header.payloadBytes, " bytes");
  if (header.reserved != 0 || bytes.size() != header.payloadBytes ||
      checksumOf(std::as_bytes(std::span(bytes))) != header.checksum)
    return makeError("the compiled program is damaged: its checksum does not match");

  Result<Program> program = header.version == 1 ? decodeVersion1(bytes) : decodeTagged(bytes);
  SHOAL_TRY(program.status().within("the compiled program is not readable"));
  SHOAL_TRY(validate(*program));
  return program;
}

bool isProgramFile(const std::string &path) {
  if (path.ends_with(".shoal"))
    return true;
  std::string start(magic.size(), '\0');
  Result<InputFile> file = InputFile::open(path);
  return file.ok() && file->read(0, std::ssize(start), start.data()).ok() && start == magic;
}

Result<Program> readProgram(const std::string &path) {
  SHOAL_LET(bytes, readFile(path));
  Result<Program> program = decodeProgram(bytes);
  SHOAL_TRY(program.status().within(printable(path)));
  return program;
}

uint64_t fingerprintOf(const Program &program) {
  return checksumOf(encodeTagged(program, /*keepsLocations=*/false));
}

} // namespace shoal::runtime
