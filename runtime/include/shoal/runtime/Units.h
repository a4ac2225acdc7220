// Sizes as users read and write them.
#ifndef SHOAL_RUNTIME_UNITS_H
#define SHOAL_RUNTIME_UNITS_H

#include "shoal/runtime/Status.h"

#include <cstdint>

namespace shoal::runtime {

/// "1.5 GiB".
std::string formatBytes(int64_t bytes);
/// "2GB" is decimal, and "2G" and "2GiB" are binary.
Result<int64_t> parseSize(const std::string &text);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_UNITS_H
