// A checkpoint's index.json.
#ifndef SHOAL_RUNTIME_CHECKPOINT_INDEX_H
#define SHOAL_RUNTIME_CHECKPOINT_INDEX_H

#include "shoal/runtime/Checkpoint.h"

namespace shoal::runtime {

constexpr const char *indexFileName = "index.json";
constexpr int64_t checksumBlockBytes = 256 << 10;

std::string printIndex(const CheckpointIndex &index);
/// Checks everything that can be checked without the other files.
Result<CheckpointIndex> parseIndex(std::string_view text);

/// Refuses a name that could lead out of the folder of the index that holds it.
Status checkFileName(const std::string &name);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_CHECKPOINT_INDEX_H
