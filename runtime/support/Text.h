// Numbers and names as messages show them.
#ifndef SHOAL_RUNTIME_SUPPORT_TEXT_H
#define SHOAL_RUNTIME_SUPPORT_TEXT_H

#include "shoal/runtime/Units.h"

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace shoal::runtime {

/// "12.3 ms".
std::string formatSeconds(double seconds);
std::string formatNumber(double value, int digits = 6);
/// "1 rank", "2 ranks".
std::string countOf(int64_t count, std::string_view noun);
/// With control characters escaped, since the text may come from a file.
std::string printable(std::string_view text);
std::string quote(std::string_view text);
std::string join(std::span<const std::string> parts, std::string_view separator);
/// The text of `errno`.
std::string lastSystemError();

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_SUPPORT_TEXT_H
