// Names as users type them.
#ifndef SHOAL_RUNTIME_SPELLING_H
#define SHOAL_RUNTIME_SPELLING_H

#include <string>
#include <vector>

namespace shoal::runtime {

std::string lowered(std::string text);

/// " (did you mean ...?)", or nothing if no name is near.
std::string suggestion(const std::string &typed, const std::vector<std::string> &names);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_SPELLING_H
