// A program as MessagePack. A member that has its default is left out, so a file that does not use
// a new member opens in earlier releases, and one that does is refused there by the member's name.
#include "io/Json.h"
#include "io/ProgramFields.h"
#include "io/ProgramPayload.h"
#include "support/Text.h"

namespace shoal::runtime {
namespace {

template <typename T>
concept Struct = requires(T value) { fieldsOf(value); };
template <typename T>
concept Variant = requires { std::variant_size<T>::value; };
template <typename T>
concept Optional = requires(T value) { value.has_value(); };
template <typename T>
concept Map = requires { typename T::mapped_type; };
using Bytes = std::vector<uint8_t>;

/// Calls `visit(tag, member)` on each.
template <Struct T, typename Visitor>
void forEachField(T &value, const Visitor &visit) {
  auto [tags, members] = fieldsOf(value);
  auto next = [rest = tags]() mutable {
    std::string_view tag = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(rest.size(), tag.size() + 2));
    return tag;
  };
  std::apply([&](auto &...member) { (visit(next(), member), ...); }, members);
}

struct Encoder {
  template <typename T>
  Json encode(const T &value) const {
    if constexpr (Struct<const T>) {
      static const Json defaults = Encoder{true}.encodeAll(T());
      Json object = encodeAll(value);
      for (const auto &[tag, usual] : defaults.items())
        if (auto own = object.find(tag); own != object.end() && *own == usual)
          object.erase(own);
      return object;
    } else if constexpr (Variant<T>) {
      Json chosen = std::visit([&](const auto &each) { return encode(each); }, value);
      return Json::object({{tagsOf(value)[value.index()], std::move(chosen)}});
    } else if constexpr (Optional<T>) {
      return value ? encode(*value) : Json();
    } else if constexpr (Map<T>) {
      Json object = Json::object();
      for (const auto &[key, each] : value)
        object[key] = encode(each);
      return object;
    } else if constexpr (std::is_same_v<T, Bytes>) {
      return Json::binary(value);
    } else if constexpr (std::is_scalar_v<T> || std::is_same_v<T, std::string>) {
      return value;
    } else {
      Json list = Json::array();
      for (const auto &each : value)
        list.push_back(encode(each));
      return list;
    }
  }

  template <typename T>
  Json encodeAll(const T &value) const {
    Json object = Json::object();
    forEachField(value, [&](std::string_view tag, const auto &member) {
      if (keepsLocations || tag != "location")
        object[tag] = encode(member);
    });
    return object;
  }

  bool keepsLocations;
};

Status require(bool holds) { return holds ? Status() : makeError("it has another type"); }

Status refuseUnknown(std::string_view tag) {
  return makeError("it uses ", quote(tag), ", which this release lacks; upgrade Shoal");
}

template <typename T>
Status decode(const Json &json, T &value);

template <Struct T>
Status decodeStruct(const Json &json, T &value) {
  SHOAL_TRY(require(json.is_object()));
  for (const auto &entry : json.items()) {
    std::optional<Status> outcome;
    forEachField(value, [&](std::string_view tag, auto &member) {
      if (tag == entry.key())
        outcome = decode(entry.value(), member);
    });
    SHOAL_TRY(outcome ? outcome->within(printable(entry.key())) : refuseUnknown(entry.key()));
  }
  return {};
}

template <Variant T, size_t Index = 0>
Status decodeAlternative(const std::string &tag, const Json &json, T &value) {
  if constexpr (Index == std::variant_size_v<T>)
    return refuseUnknown(tag);
  else
    return tag == tagsOf(value)[Index] ? decode(json, value.template emplace<Index>())
                                       : decodeAlternative<T, Index + 1>(tag, json, value);
}

template <typename T>
Status decode(const Json &json, T &value) {
  if constexpr (Struct<T>) {
    return decodeStruct(json, value);
  } else if constexpr (Variant<T>) {
    SHOAL_TRY(require(json.is_object() && json.size() == 1));
    return decodeAlternative(json.begin().key(), json.front(), value);
  } else if constexpr (Optional<T>) {
    return decode(json, value.emplace());
  } else if constexpr (Map<T>) {
    SHOAL_TRY(require(json.is_object()));
    for (const auto &entry : json.items())
      SHOAL_TRY(decode(entry.value(), value[entry.key()]));
  } else if constexpr (std::is_same_v<T, Bytes>) {
    SHOAL_TRY(require(json.is_binary()));
    value = json.get_binary();
  } else if constexpr (std::is_enum_v<T>) {
    SHOAL_TRY(require(json.is_number_unsigned()));
    if (json.get<uint64_t>() > static_cast<uint64_t>(lastOf(value)))
      return refuseUnknown(json.dump());
    json.get_to(value);
  } else if constexpr (std::is_scalar_v<T> || std::is_same_v<T, std::string>) {
    SHOAL_TRY(require(std::is_same_v<T, int64_t> ? json.is_number_integer()
                                                 : json.type() == Json(value).type()));
    json.get_to(value);
  } else {
    SHOAL_TRY(require(json.is_array()));
    for (const Json &each : json)
      SHOAL_TRY(decode(each, value.emplace_back()));
  }
  return {};
}

} // namespace

std::string encodeTagged(const Program &program, bool keepsLocations) {
  std::string bytes;
  Json::to_msgpack(Encoder{keepsLocations}.encode(program), bytes);
  return bytes;
}

Result<Program> decodeTagged(std::string_view payload) {
  // A list, an instruction, its op, the op's members and, in a case, the list of branches.
  constexpr int levelsPerBlock = 5;
  SHOAL_LET(json, parseMessagePack(payload, levelsPerBlock * (maxBlockDepth + 2)));
  Program program;
  SHOAL_TRY(decode(json, program));
  return program;
}

} // namespace shoal::runtime
