#include "io/Json.h"

#include "support/Text.h"

#include <set>

namespace shoal::runtime {
namespace {

class StrictChecker final : public Json::json_sax_t {
public:
  explicit StrictChecker(size_t maxDepth) : maxDepth(maxDepth) {}

  Status problem;

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t &) override { return true; }
  bool string(string_t &) override { return true; }
  bool binary(binary_t &) override { return true; }
  bool start_object(size_t) override { return enter(); }
  bool start_array(size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t &name) override {
    return keys.back().insert(name).second || refuse(concat(quote(name), " appears twice"));
  }
  bool parse_error(size_t position, const std::string &, const Json::exception &) override {
    return refuse(concat("not valid JSON at byte ", position));
  }

private:
  bool enter() {
    keys.emplace_back();
    return keys.size() <= maxDepth || refuse("the JSON is nested too deeply");
  }
  bool leave() {
    keys.pop_back();
    return true;
  }
  bool refuse(const std::string &reason) {
    problem = Status::error(reason);
    return false;
  }

  size_t maxDepth;
  std::vector<std::set<std::string>> keys;
};

bool isCount(const Json &value) { return value.is_number_integer() && value.get<int64_t>() >= 0; }

const Json &memberOf(const Json &object, const char *key) {
  static const Json absent;
  auto member = object.find(key);
  return member == object.end() ? absent : *member;
}

} // namespace

Result<Json> parseJsonObject(std::string_view text) {
  StrictChecker checker(/*maxDepth=*/16);
  if (!Json::sax_parse(text, &checker))
    return checker.problem;
  Json value = Json::parse(text, nullptr, false);
  if (!value.is_object())
    return makeError("not a JSON object");
  return value;
}

Result<Json> parseMessagePack(std::string_view bytes, size_t maxDepth) {
  StrictChecker checker(maxDepth);
  if (!Json::sax_parse(bytes, &checker, Json::input_format_t::msgpack))
    return makeError("it is malformed, or nested too deeply");
  return Json::from_msgpack(bytes, /*strict=*/true, /*allow_exceptions=*/false);
}

std::string printJson(const Json &value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Result<int64_t> countIn(const Json &object, const char *key) {
  const Json &member = memberOf(object, key);
  if (!isCount(member))
    return makeError("'", key, "' must be an integer that is not negative");
  return member.get<int64_t>();
}

Result<Shape> countsIn(const Json &object, const char *key) {
  const Json &member = memberOf(object, key);
  if (!member.is_array() || !std::all_of(member.begin(), member.end(), isCount))
    return makeError("'", key, "' must be a list of integers that are not negative");
  return member.get<Shape>();
}

Result<std::string> stringIn(const Json &object, const char *key) {
  const Json &member = memberOf(object, key);
  if (!member.is_string())
    return makeError("'", key, "' must be a string");
  return member.get<std::string>();
}

Result<const Json *> listIn(const Json &object, const char *key) {
  const Json &member = memberOf(object, key);
  if (!member.is_array())
    return makeError("'", key, "' must be a list");
  return &member;
}

} // namespace shoal::runtime
