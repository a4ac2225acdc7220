#include "library/CallReader.h"

#include <algorithm>

namespace shoal::runtime {
namespace {

using enum Attention::Tensor;

constexpr std::array names{"query",      "key",      "value",      "bias",
                           "seeds",      "output",   "logarithms", "output_grad",
                           "query_grad", "key_grad", "value_grad"};
constexpr const char *forwardName = "attention.forward", *backwardName = "attention.backward";

bool hasShapes(const Attention &op) {
  if (std::ranges::any_of(std::array{Query, Key, Value}, [&](Attention::Tensor tensor) {
        return op.shapeOf(tensor).size() != 4 || elementCount(op.shapeOf(tensor)) <= 0;
      }))
    return false;
  const Shape &query = op.shapeOf(Query);
  int64_t heads = query[1], shared = op.shapeOf(Key)[1];
  int64_t queries = query[2], keys = op.shapeOf(Key)[2];
  auto shapes = Attention::shapesFor(query, shared, keys, op.shapeOf(Value)[3]);
  for (size_t tensor = 0; tensor < TensorCount; ++tensor)
    if (const auto &given = op.tensors[tensor])
      if (given->shape != shapes[tensor] || given->strides.size() != given->shape.size() ||
          (given->shape.size() == 4 && given->strides.back() != 1))
        return false;
  return heads % shared == 0 &&
         (op.window == 0 || (op.window > 0 && op.window <= keys && op.isCausal && queries <= keys));
}

} // namespace

std::array<Shape, TensorCount> Attention::shapesFor(const Shape &query, int64_t keyHeads,
                                                    int64_t keys, int64_t valueFeatures) {
  int64_t batch = query[0], heads = query[1], queries = query[2];
  Shape key{batch, keyHeads, keys, query[3]}, value{batch, keyHeads, keys, valueFeatures};
  Shape bias{batch, heads, queries, keys}, seeds{batch};
  Shape output{batch, heads, queries, valueFeatures}, logarithms{batch, heads, queries};
  return {query, key, value, bias, seeds, output, logarithms, output, query, key, value};
}

ElementType Attention::typeOf(Tensor tensor) const {
  return tensor == Seeds ? ElementType::I64 : tensor == Logarithms ? sumTypeOf(type) : type;
}

std::array<std::byte *, TensorCount> Attention::bind(std::span<std::byte *const> operands) const {
  std::array<std::byte *, TensorCount> bound{};
  for (size_t tensor = 0, next = 0; tensor < TensorCount; ++tensor)
    bound[tensor] = tensors[tensor] ? operands[next++] : nullptr;
  return bound;
}

LibraryCall Attention::toCall() const {
  const Shape &query = shapeOf(Query);
  int64_t keys = shapeOf(Key)[2], features = shapeOf(Value)[3];
  int64_t products = isBackward() ? 3 * query[3] + 2 * features : query[3] + features;
  // Under a causal mask, the mean number of keys that a query sees, twice.
  int64_t square = std::min(query[2], keys);
  int64_t seen = isCausal ? 2 * square - square * square / query[2] : 2 * keys;
  seen = window ? std::min(seen, 2 * window) : seen;
  LibraryCall call{.name = isBackward() ? backwardName : forwardName,
                   .attributes = {{"scale", scale}},
                   .flops = saturatingProduct({query[0], query[1], query[2], seen, products})};
  for (size_t number = 0; number < TensorCount; ++number)
    if (auto tensor = static_cast<Tensor>(number); const auto &given = tensors[tensor])
      call.operands.push_back({names[tensor], typeOf(tensor), given->address, given->shape,
                               given->strides, !writes(tensor), writes(tensor)});
  if (tensors[Seeds])
    call.attributes["dropout"] = dropout;
  if (isCausal)
    call.attributes["causal"] = int64_t{1};
  if (window)
    call.attributes["window"] = window;
  if (allowsTf32)
    call.attributes[tf32Attribute] = int64_t{1};
  return call;
}

Result<Attention> Attention::of(const LibraryCall &call) {
  CallReader reader(call);
  bool isBackward = call.name == backwardName;
  reader.require(isBackward || call.name == forwardName, "this release does not know it");
  Attention op;
  bool hasTypes = true;
  for (size_t number = 0, count = isBackward ? TensorCount : OutputGrad; number < count; ++number) {
    auto tensor = static_cast<Tensor>(number);
    auto isIt = [&](const CallOperand &operand) { return operand.name == names[tensor]; };
    if ((tensor == Bias || tensor == Seeds) && std::ranges::none_of(call.operands, isIt))
      continue;
    const CallOperand &operand =
        reader.operand(names[tensor], tensor >= (isBackward ? QueryGrad : Output));
    op.type = tensor == Query ? operand.type : op.type;
    op.tensors[tensor] = {operand.address, operand.shape, operand.strides};
    hasTypes &= operand.type == op.typeOf(tensor);
  }
  op.scale = reader.attribute<double>("scale");
  op.dropout = op.tensors[Seeds] ? reader.attribute<double>("dropout") : 0;
  op.isCausal = reader.attribute<int64_t>("causal") != 0;
  op.window = reader.attribute<int64_t>("window");
  op.allowsTf32 = reader.attribute<int64_t>(tf32Attribute) != 0;
  SHOAL_TRY(reader.finish());
  reader.require(hasTypes && isFloat(op.type) && hasShapes(op), "its shapes or types disagree");
  reader.require(op.dropout >= 0 && op.dropout < 1, "its dropout is not from 0 up to 1");
  SHOAL_TRY(reader.finish());
  return op;
}

} // namespace shoal::runtime
