#include "Fuzzing.h"
#include "checkpoint/Index.h"
#include "io/Json.h"
#include "support/Checksum.h"

#include <filesystem>
#include <fstream>

using namespace shoal;
using namespace shoal::runtime;

/// An index that is accepted is tried on the shards of a real checkpoint.
static void load(const std::string &text) {
  static const std::string folder = [] {
    std::filesystem::copy(SHOAL_FIXTURES "/checkpoint-v1", "fuzzed-checkpoint",
                          std::filesystem::copy_options::overwrite_existing |
                              std::filesystem::copy_options::recursive);
    return "fuzzed-checkpoint";
  }();
  std::ofstream(concat(folder, "/", indexFileName)) << text;
  Result<Checkpoint> checkpoint = Checkpoint::open(folder);
  expect(checkpoint.ok(), "a printed index parses");
  expect(checkpoint->sizeBytes() >= 0, "the size does not overflow");
  if (!checkpoint->verify().ok())
    return;
  for (size_t index = 0; index < checkpoint->index().tensors.size(); ++index) {
    const SavedTensor &tensor = checkpoint->index().tensors[index];
    std::vector<std::byte> values(tensor.sizeBytes());
    Region whole = Region::dense(Box::whole(tensor.shape), tensor.type);
    expect(checkpoint->sourceOf(index)(values.data(), whole).ok(), "a verified tensor can be read");
  }
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Result<Json> json = parseJsonObject(asText(data, size));
  if (!json.ok())
    return 0;
  json->erase("checksum");
  std::string checksum = toHex(checksumOf(printJson(*json)));
  (*json)["checksum"] = checksum;
  if (Result<CheckpointIndex> index = parseIndex(printJson(*json)); index.ok())
    load(printIndex(*index));
  return 0;
}
