#include "Fuzzing.h"
#include "shoal/runtime/Safetensors.h"

#include <cstring>
#include <sys/mman.h>

using namespace shoal;
using namespace shoal::runtime;

static void readAll(std::string_view bytes) {
  Descriptor file(memfd_create("fuzzed", 0));
  expect(file.writeAll(std::as_bytes(std::span(bytes))).ok(), "the input can be written");
  auto reader = SafetensorsReader::open(concat("/proc/self/fd/", file.get()));
  if (!reader.ok())
    return;
  for (const StoredTensor &tensor : reader->tensors()) {
    expect(tensor.sizeBytes() <= std::ssize(bytes), "a tensor lies inside its file");
    Box box = Box::whole(tensor.shape);
    for (bool half : {false, true}) {
      if (half && !box.size.empty())
        box.size.back() -= box.start.back() = box.size.back() / 2;
      Region region = Region::dense(box, tensor.type);
      std::vector<std::byte> values(region.sizeBytes());
      expect(reader->read(tensor, values.data(), region).ok(), "an accepted tensor can be read");
    }
  }
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string bytes(asText(data, size));
  readAll(bytes);
  // Again, with the header's length mended.
  if (size_t end = bytes.find("}}", sizeof(uint64_t)); end != std::string::npos) {
    uint64_t length = std::min(bytes.find_first_not_of("} ", end), size) - sizeof(length);
    std::memcpy(bytes.data(), &length, sizeof(length));
    readAll(bytes);
  }
  return 0;
}
