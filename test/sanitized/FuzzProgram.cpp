#include "Fuzzing.h"
#include "shoal/runtime/Plan.h"
#include "shoal/runtime/Prediction.h"
#include "shoal/runtime/ProgramFile.h"
#include "support/Checksum.h"

#include <array>
#include <cstring>

using namespace shoal;
using namespace shoal::runtime;

/// With the payload's size and checksum mended, which end the header.
static Result<Program> decodeMended(std::string bytes) {
  constexpr size_t headerBytes = 32;
  if (bytes.size() >= headerBytes) {
    auto payload = std::as_bytes(std::span(bytes)).subspan(headerBytes);
    std::array<uint64_t, 2> fields{payload.size(), checksumOf(payload)};
    std::memcpy(bytes.data() + headerBytes - sizeof(fields), fields.data(), sizeof(fields));
  }
  return decodeProgram(bytes);
}

/// Most of a real file is machine code, which no parser of ours reads.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize, unsigned) {
  Result<Program> program = decodeProgram(asText(data, size));
  if (!program.ok() || program->code.empty())
    return LLVMFuzzerMutate(data, size, maxSize);
  program->code.clear();
  return encodeProgram(*program).copy(reinterpret_cast<char *>(data), maxSize);
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Result<Program> program = decodeMended(std::string(asText(data, size)));
  if (!program.ok())
    return 0;
  Result<Program> again = decodeProgram(encodeProgram(*program));
  expect(again.ok() && fingerprintOf(*again) == fingerprintOf(*program), "a program round-trips");
  expect(computePlan(*program).sentBytes >= 0, "the plan's figures do not overflow");
  static const Machine machine = *findMachine("h100", "cpu");
  predict(*program, machine);
  return 0;
}
