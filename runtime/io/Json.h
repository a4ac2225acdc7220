// Strict reading of JSON that comes from files.
#ifndef SHOAL_RUNTIME_IO_JSON_H
#define SHOAL_RUNTIME_IO_JSON_H

#include "shoal/runtime/Shapes.h"
#include "shoal/runtime/Status.h"

#include <nlohmann/json.hpp>

namespace shoal::runtime {

using Json = nlohmann::json;

/// Refuses repeated keys and deep nesting, besides bad syntax.
Result<Json> parseJsonObject(std::string_view text);
/// Likewise.
Result<Json> parseMessagePack(std::string_view bytes, size_t maxDepth);

/// Replaces bytes that are not UTF-8, which users' names may hold.
std::string printJson(const Json &value, int indent = -1);

/// Each refuses a member that is absent or of another kind. Counts are integers from 0 to 2^63-1.
Result<int64_t> countIn(const Json &object, const char *key);
Result<Shape> countsIn(const Json &object, const char *key);
Result<std::string> stringIn(const Json &object, const char *key);
Result<const Json *> listIn(const Json &object, const char *key);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_IO_JSON_H
