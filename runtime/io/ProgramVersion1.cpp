// Version 1 held each struct's members by position, and products as instructions of their own.
#include "io/ProgramFields.h"
#include "io/ProgramPayload.h"
#include "shoal/runtime/Library.h"

namespace shoal::runtime {
namespace {

template <typename T, typename... Types>
constexpr bool isOneOf = (std::is_same_v<T, Types> || ...);

/// Later members come after these.
template <typename T>
constexpr size_t memberCount() {
  if (isOneOf<T, Wait>)
    return 1;
  if (isOneOf<T, MeshAxis, Launch, RankIndex, Case>)
    return 2;
  if (isOneOf<T, Signature, Copy, While>)
    return 3;
  if (isOneOf<T, Split, Address>)
    return 4;
  if (isOneOf<T, TensorInfo, Argument, Transfer, For>)
    return 5;
  return isOneOf<T, Kernel, Collective> ? 7 : 9;
}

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
    } else if constexpr ((std::is_same_v<T, std::string> ||
                          std::is_same_v<T, std::vector<uint8_t>>)) {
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
      auto members = fieldsOf(value).second;
      [&]<size_t... Places>(std::index_sequence<Places...>) {
        (get(std::get<Places>(members)), ...);
      }(std::make_index_sequence<memberCount<T>()>());
    }
  }

  void get(Matrix &matrix) {
    getAll(matrix.address, matrix.rowStride, matrix.columnStride, matrix.batchStrides);
  }
  void get(StridedTensor &tensor) { getAll(tensor.address, tensor.shape, tensor.strides); }

  void get(Instruction &instruction) {
    failed |= ++depth > maxBlockDepth;
    getOneOf<Launch, Copy, Matmul, Convolution, Collective, Wait, RankIndex, For, While, Case>(
        instruction);
    get(instruction.location);
    --depth;
  }

private:
  void getAll(auto &...values) { (get(values), ...); }

  template <typename... Kinds>
  void getOneOf(Instruction &instruction) {
    size_t kind = getUpTo(sizeof...(Kinds) - 1), next = 0;
    ((kind == next++ ? getOp(instruction, Kinds()) : void()), ...);
  }

  void getOp(Instruction &instruction, auto op) {
    get(op);
    instruction.op = std::move(op);
  }

  void getOp(Instruction &instruction, Matmul op) {
    getAll(op.inputType, op.batchShape, op.m, op.n, op.k, op.lhs, op.rhs, op.result, op.accumulate);
    instruction.op = op.toCall();
  }

  void getOp(Instruction &instruction, Convolution op) {
    getAll(op.inputType, op.input, op.filter, op.result, op.windowStrides, op.lowPadding,
           op.inputDilations, op.filterDilations, op.featureGroups, op.batchGroups);
    instruction.op = op.toCall();
  }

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

Result<Program> decodeVersion1(std::string_view payload) {
  Program program;
  Decoder decoder(payload);
  decoder.get(program);
  if (!decoder.hasReadAll())
    return makeError("it is malformed");
  return program;
}

} // namespace shoal::runtime
