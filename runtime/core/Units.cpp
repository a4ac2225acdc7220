#include "shoal/runtime/Units.h"

#include "shoal/runtime/Spelling.h"
#include "support/Text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <sstream>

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

Result<std::vector<MeshAxis>> parseMesh(const std::string &text) {
  constexpr int64_t maxRanks = 1 << 20;
  bool isNamed = text.find('=') != std::string::npos;
  char separator = isNamed ? ',' : 'x';
  std::string spelt = isNamed ? text : lowered(text);
  std::erase(spelt, ' ');
  std::istringstream parts(spelt + separator);
  std::vector<MeshAxis> mesh;
  int64_t ranks = 1;
  for (std::string part; std::getline(parts, part, separator);) {
    size_t equals = part.find('=');
    MeshAxis axis{isNamed ? part.substr(0, equals) : "", 0};
    const char *last = part.data() + part.size();
    auto [end, error] = std::from_chars(part.data() + (equals + 1), last, axis.size);
    auto isLetter = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
    if (error != std::errc() || end != last || axis.size < 1 || axis.size > maxRanks / ranks ||
        (isNamed && (equals == std::string::npos || equals == 0)) ||
        !std::ranges::all_of(axis.name, isLetter))
      return makeError("expected OUTERxINNER, such as 2x4, or named sizes, such as data=4,model=2, "
                       "with at most ",
                       maxRanks, " ranks in all, not ", quote(text));
    if (isNamed && std::ranges::count(mesh, axis.name, &MeshAxis::name) > 0)
      return makeError("two axes are named ", quote(axis.name));
    ranks *= axis.size;
    mesh.push_back(std::move(axis));
  }
  for (size_t axis = 0; axis < mesh.size() && !isNamed; ++axis)
    mesh[axis].name = mesh.size() == 1   ? "data"
                      : mesh.size() == 2 ? (axis == 0 ? "outer" : "inner")
                                         : concat("axis", axis);
  return mesh;
}

bool isModelAxis(std::string_view name) {
  return name == "model" || name == "tensor" || name == "tp" || name == "mp";
}

} // namespace shoal::runtime
