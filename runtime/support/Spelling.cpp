#include "shoal/runtime/Spelling.h"

#include "shoal/runtime/Status.h"

#include <algorithm>
#include <numeric>

namespace shoal::runtime {

std::string lowered(std::string text) {
  for (char &character : text)
    if (character >= 'A' && character <= 'Z')
      character += 'a' - 'A';
  return text;
}

static size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char character : a) {
    size_t diagonal = row[0]++;
    for (size_t at = 1; at <= b.size(); ++at)
      diagonal = std::exchange(row[at], std::min({row[at] + 1, row[at - 1] + 1,
                                                  diagonal + (character == b[at - 1] ? 0 : 1)}));
  }
  return row.back();
}

std::string suggestion(const std::string &typed, const std::vector<std::string> &names) {
  auto distance = [&](const std::string &name) {
    bool isPrefix = typed.size() > 4 && name.starts_with(typed);
    bool isShuffled = std::ranges::is_permutation(lowered(typed), name);
    return isPrefix || isShuffled ? 1 : editDistance(lowered(typed), name);
  };
  auto nearest = std::ranges::min_element(names, {}, distance);
  if (nearest == names.end() || distance(*nearest) > std::max<size_t>(2, typed.size() / 4))
    return "";
  return concat(" (did you mean ", *nearest, "?)");
}

} // namespace shoal::runtime
