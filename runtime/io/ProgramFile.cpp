#include "shoal/runtime/ProgramFile.h"

#include "shoal/runtime/Executor.h"
#include "shoal/runtime/File.h"
#include "support/Checksum.h"
#include "support/Text.h"

#include <array>
#include <cstring>
#include <tuple>

namespace shoal::runtime {
namespace {

constexpr std::string_view magic = "\x89SHOAL\r\n";

struct Header {
  std::array<char, 8> magic{};
  uint32_t version = 0, reserved = 0;
  uint64_t payloadBytes = 0, checksum = 0;
};

template <typename T, typename... Types>
constexpr bool isOneOf = (std::is_same_v<std::remove_const_t<T>, Types> || ...);

/// The payload is each struct's members in the order of their declaration. Binding them by
/// position makes a new member a compile error here: it needs a new format version, and readers of
/// the old one must be kept.
template <typename T>
auto membersOf(T &value) {
  if constexpr (isOneOf<T, Wait>) {
    auto &[a] = value;
    return std::tie(a);
  } else if constexpr (isOneOf<T, MeshAxis, Launch, RankIndex, Case>) {
    auto &[a, b] = value;
    return std::tie(a, b);
  } else if constexpr (isOneOf<T, Signature, Copy, StridedTensor, While>) {
    auto &[a, b, c] = value;
    return std::tie(a, b, c);
  } else if constexpr (isOneOf<T, Split, Address, Matrix>) {
    auto &[a, b, c, d] = value;
    return std::tie(a, b, c, d);
  } else if constexpr (isOneOf<T, TensorInfo, Argument, Transfer, For>) {
    auto &[a, b, c, d, e] = value;
    return std::tie(a, b, c, d, e);
  } else if constexpr (isOneOf<T, Kernel, Collective>) {
    auto &[a, b, c, d, e, f, g] = value;
    return std::tie(a, b, c, d, e, f, g);
  } else if constexpr (isOneOf<T, Matmul, Program>) {
    auto &[a, b, c, d, e, f, g, h, i] = value;
    return std::tie(a, b, c, d, e, f, g, h, i);
  } else {
    static_assert(isOneOf<T, Convolution>);
    auto &[a, b, c, d, e, f, g, h, i, j] = value;
    return std::tie(a, b, c, d, e, f, g, h, i, j);
  }
}

constexpr auto lastOf(bool) { return true; }
constexpr auto lastOf(ElementType) { return ElementType::F64; }
constexpr auto lastOf(Role) { return Role::ErrorFeedback; }
constexpr auto lastOf(Address::Space) { return Address::Space::Constants; }
constexpr auto lastOf(CollectiveKind) { return CollectiveKind::Permute; }
constexpr auto lastOf(Reduction) { return Reduction::Prod; }

template <typename T>
concept Choice = std::is_enum_v<T> || std::is_same_v<T, bool>;
template <typename T>
concept Bytes = std::is_same_v<T, std::string> || std::is_same_v<T, std::vector<uint8_t>>;

class Encoder {
public:
  std::string bytes;
  bool keepsLocations = true;

  /// Zigzag LEB128.
  void put(int64_t value) {
    uint64_t rest = (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
    for (; rest >= 0x80; rest >>= 7)
      bytes += static_cast<char>(rest | 0x80);
    bytes += static_cast<char>(rest);
  }

  template <typename T>
  void put(const T &value) {
    if constexpr (Choice<T>) {
      put(static_cast<int64_t>(value));
    } else if constexpr (Bytes<T>) {
      put(std::ssize(value));
      bytes.append(value.begin(), value.end());
    } else if constexpr (requires { value.size(); }) {
      put(std::ssize(value));
      for (const auto &element : value)
        put(element);
    } else if constexpr (requires { value.has_value(); }) {
      put(value.has_value());
      if (value)
        put(*value);
    } else {
      std::apply([&](const auto &...members) { (put(members), ...); }, membersOf(value));
    }
  }

  void put(const Instruction &instruction) {
    const auto &[op, location] = instruction;
    put(static_cast<int64_t>(op.index()));
    std::visit([&](const auto &alternative) { put(alternative); }, op);
    put(keepsLocations ? location : std::string());
  }
};

class Decoder {
public:
  explicit Decoder(std::string_view bytes) : rest(bytes) {}

  bool hasReadAll() const { return !failed && rest.empty(); }

  void get(int64_t &value) {
    uint64_t bits = 0;
    for (int shift = 0; shift < 64 && !rest.empty(); shift += 7) {
      auto byte = static_cast<uint8_t>(rest.front());
      rest.remove_prefix(1);
      bits |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) {
        value = static_cast<int64_t>((bits >> 1) ^ (0 - (bits & 1)));
        return;
      }
    }
    failed = true;
  }

  template <typename T>
  void get(T &value) {
    if constexpr (Choice<T>) {
      value = static_cast<T>(getUpTo(static_cast<size_t>(lastOf(value))));
    } else if constexpr (Bytes<T>) {
      size_t size = getLength();
      value.assign(rest.begin(), rest.begin() + size);
      rest.remove_prefix(size);
    } else if constexpr (requires { value.size(); }) {
      for (size_t left = getLength(); left > 0 && !failed; --left)
        get(value.emplace_back());
    } else if constexpr (requires { value.has_value(); }) {
      if (getUpTo(1) == 1)
        get(value.emplace());
    } else {
      std::apply([&](auto &...members) { (get(members), ...); }, membersOf(value));
    }
  }

  void get(Instruction &instruction) {
    constexpr int maxDepth = 256;
    constexpr size_t kinds = std::variant_size_v<decltype(instruction.op)>;
    failed |= ++depth > maxDepth;
    size_t kind = getUpTo(kinds - 1);
    [&]<size_t... Kinds>(std::index_sequence<Kinds...>) {
      ((kind == Kinds ? get(instruction.op.emplace<Kinds>()) : void()), ...);
    }(std::make_index_sequence<kinds>());
    get(instruction.location);
    --depth;
  }

private:
  /// 0 after any failure.
  size_t getUpTo(size_t most) {
    int64_t value = 0;
    get(value);
    failed |= static_cast<size_t>(value) > most;
    return failed ? 0 : value;
  }

  size_t getLength() {
    size_t length = getUpTo(rest.size());
    failed |= length > rest.size();
    return failed ? 0 : length;
  }

  std::string_view rest;
  bool failed = false;
  int depth = 0;
};

} // namespace

std::string encodeProgram(const Program &program) {
  Encoder encoder{std::string(sizeof(Header), '\0')};
  encoder.put(program);
  auto payload = std::as_bytes(std::span(encoder.bytes)).subspan(sizeof(Header));
  Header header{{}, programFormatVersion, 0, payload.size(), checksumOf(payload)};
  magic.copy(header.magic.data(), magic.size());
  std::memcpy(encoder.bytes.data(), &header, sizeof(header));
  return std::move(encoder.bytes);
}

Result<Program> decodeProgram(std::string_view bytes) {
  if (bytes.empty() || !magic.starts_with(bytes.substr(0, magic.size())))
    return makeError("not a compiled program; --emit writes one");
  Header header;
  if (bytes.size() < sizeof(header))
    return makeError("the compiled program is truncated");
  std::memcpy(&header, bytes.data(), sizeof(header));
  bytes.remove_prefix(sizeof(header));
  if (header.version != programFormatVersion)
    return makeError("the compiled program has format version ", header.version,
                     ", but this release reads version ", programFormatVersion,
                     "; upgrade Shoal, or compile the step again");
  if (bytes.size() < header.payloadBytes)
    return makeError("the compiled program is truncated: it has ", bytes.size(), " of ",
                     header.payloadBytes, " bytes");
  if (header.reserved != 0 || bytes.size() != header.payloadBytes ||
      checksumOf(std::as_bytes(std::span(bytes))) != header.checksum)
    return makeError("the compiled program is damaged: its checksum does not match");

  Program program;
  Decoder decoder(bytes);
  decoder.get(program);
  if (!decoder.hasReadAll())
    return makeError("the compiled program is malformed");
  SHOAL_TRY(validate(program));
  return program;
}

bool isProgramFile(const std::string &path) {
  if (path.ends_with(".shoal"))
    return true;
  std::string start(magic.size(), '\0');
  Result<InputFile> file = InputFile::open(path);
  return file.ok() && file->read(0, std::ssize(start), start.data()).ok() && start == magic;
}

Result<Program> readProgram(const std::string &path) {
  SHOAL_LET(bytes, readFile(path));
  Result<Program> program = decodeProgram(bytes);
  SHOAL_TRY(program.status().within(printable(path)));
  return program;
}

uint64_t fingerprintOf(const Program &program) {
  Encoder encoder{.keepsLocations = false};
  encoder.put(program);
  return checksumOf(encoder.bytes);
}

} // namespace shoal::runtime
