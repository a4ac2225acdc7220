// Sizes and meshes as users read and write them.
#ifndef SHOAL_RUNTIME_UNITS_H
#define SHOAL_RUNTIME_UNITS_H

#include "shoal/runtime/Program.h"
#include "shoal/runtime/Status.h"

#include <cstdint>

namespace shoal::runtime {

/// "1.5 GiB".
std::string formatBytes(int64_t bytes);
/// "2GB" is decimal, and "2G" and "2GiB" are binary.
Result<int64_t> parseSize(const std::string &text);

/// "8", "2x4" or "data=4,model=2". Axes without names are data; outer and inner; or axis0, ...
Result<std::vector<MeshAxis>> parseMesh(const std::string &text);
/// Whether an axis of this name splits the model, and not the batch.
bool isModelAxis(std::string_view name);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_UNITS_H
