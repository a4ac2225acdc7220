#include "support/Text.h"

#include "shoal/runtime/Status.h"

#include <array>
#include <cerrno>
#include <charconv>
#include <system_error>

namespace shoal::runtime {

std::string formatNumber(double value, int digits) {
  std::array<char, 40> text{};
  auto written = std::to_chars(text.begin(), text.end(), value, std::chars_format::general, digits);
  return {text.begin(), written.ptr};
}

std::string formatSeconds(double seconds) {
  if (seconds < 0.9995)
    return formatNumber(seconds * 1000, 3) + " ms";
  return formatNumber(seconds, seconds < 100 ? 3 : 6) + " s";
}

std::string countOf(int64_t count, std::string_view noun) {
  const char *plural = noun.ends_with('s') ? "es" : "s";
  return concat(count, " ", noun, count == 1 ? "" : plural);
}

std::string printable(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string shown;
  for (char character : text) {
    auto code = static_cast<unsigned char>(character);
    if (code < 0x20 || code == 0x7f)
      shown += concat("\\x", digits[code / 16], digits[code % 16]);
    else
      shown += character;
  }
  return shown;
}

std::string quote(std::string_view text) { return concat("'", printable(text), "'"); }

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (size_t index = 0; index < parts.size(); ++index)
    text += concat(index ? separator : "", parts[index]);
  return text;
}

std::string lastSystemError() { return std::generic_category().message(errno); }

} // namespace shoal::runtime
