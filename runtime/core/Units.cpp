#include "shoal/runtime/Units.h"

#include "support/Text.h"

#include <array>
#include <charconv>
#include <cmath>
#include <map>

namespace shoal::runtime {

std::string formatBytes(int64_t bytes) {
  if (bytes < 1024)
    return concat(bytes, " B");
  static constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 999.5; ++unit)
    amount /= 1024;
  return concat(formatNumber(amount, 3), " ", units[unit]);
}

Result<int64_t> parseSize(const std::string &text) {
  double amount = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), amount);
  std::string unit(end, text.data() + text.size());
  for (char &letter : unit)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  std::erase(unit, ' ');
  std::map<std::string, double> scales{{"", 1}, {"b", 1}};
  int power = 0;
  for (char prefix : std::string_view("kmgt")) {
    scales[concat(prefix, "b")] = std::pow(1000.0, ++power);
    for (const char *suffix : {"", "i", "ib"})
      scales[concat(prefix, suffix)] = std::pow(1024.0, power);
  }
  double bytes = error == std::errc() && scales.contains(unit) ? amount * scales[unit] : 0;
  if (!(bytes >= 1 && bytes < 0x1p62))
    return makeError("expected a size such as 512MiB or 2GB, not ", quote(text));
  return std::llround(bytes);
}

} // namespace shoal::runtime
