#include "shoal/runtime/Shapes.h"

#include "shoal/runtime/Status.h"

#include <algorithm>
#include <array>

namespace shoal::runtime {

int64_t elementBytes(ElementType type) {
  static constexpr std::array<int64_t, 13> sizes{1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
  return sizes[static_cast<size_t>(type)];
}

bool isFloat(ElementType type) { return type >= ElementType::F16; }

std::string_view nameOf(ElementType type) {
  static constexpr std::array names{"bool", "i8",  "i16", "i32",  "i64", "u8", "u16",
                                    "u32",  "u64", "f16", "bf16", "f32", "f64"};
  return names[static_cast<size_t>(type)];
}

std::string_view nameOf(Role role) {
  static constexpr std::array names{"batch",           "parameter", "frozen weight",
                                    "optimizer state", "other",     "error feedback"};
  return names[static_cast<size_t>(role)];
}

std::string_view nameOf(CollectiveKind kind) {
  static constexpr std::array names{"all_reduce", "all_gather", "reduce_scatter",
                                    "all_to_all", "broadcast",  "reduce",
                                    "scatter",    "gather",     "permute"};
  return names[static_cast<size_t>(kind)];
}

std::string_view nameOf(Reduction reduction) {
  static constexpr std::array names{"sum", "avg", "max", "min", "prod"};
  return names[static_cast<size_t>(reduction)];
}

std::string describe(ElementType type, std::span<const int64_t> shape) {
  std::string text;
  for (int64_t size : shape)
    text += concat(size, "x");
  return concat(text, nameOf(type));
}

int64_t saturatingProduct(std::initializer_list<int64_t> factors) {
  int64_t product = 1;
  for (int64_t factor : factors)
    if (__builtin_mul_overflow(product, factor, &product))
      product = INT64_MAX;
  return product;
}

int64_t elementCount(std::span<const int64_t> shape) {
  int64_t count = 1;
  for (int64_t size : shape)
    count *= size;
  return count;
}

std::optional<int64_t> checkedBytes(ElementType type, std::span<const int64_t> shape) {
  // An empty dimension does not excuse the others: strides are products of them.
  int64_t bytes = elementBytes(type);
  bool empty = false;
  for (int64_t size : shape) {
    empty |= size == 0;
    if (size < 0 || (size > 0 && __builtin_mul_overflow(bytes, size, &bytes)))
      return std::nullopt;
  }
  return empty ? 0 : bytes;
}

int64_t rankCount(const Mesh &mesh) {
  int64_t count = 1;
  for (const MeshAxis &axis : mesh)
    count *= axis.size;
  return count;
}

int64_t groupSize(const Mesh &mesh, std::span<const int64_t> axes) {
  int64_t count = 1;
  for (int64_t axis : axes)
    count *= mesh[axis].size;
  return count;
}

static int64_t rankStride(const Mesh &mesh, int64_t axis) {
  int64_t stride = 1;
  for (size_t later = axis + 1; later < mesh.size(); ++later)
    stride *= mesh[later].size;
  return stride;
}

static int64_t coordinate(const Mesh &mesh, int64_t axis, int64_t rank) {
  return rank / rankStride(mesh, axis) % mesh[axis].size;
}

int64_t indexInGroup(const Mesh &mesh, std::span<const int64_t> axes, int64_t rank) {
  int64_t index = 0;
  for (int64_t axis : axes)
    index = index * mesh[axis].size + coordinate(mesh, axis, rank);
  return index;
}

std::vector<int64_t> groupOf(const Mesh &mesh, std::span<const int64_t> axes, int64_t rank) {
  std::vector<int64_t> members{rank};
  for (int64_t axis : axes) {
    int64_t stride = rankStride(mesh, axis), own = coordinate(mesh, axis, rank);
    std::vector<int64_t> wider;
    for (int64_t member : members)
      for (int64_t index = 0; index < mesh[axis].size; ++index)
        wider.push_back(member + (index - own) * stride);
    members = std::move(wider);
  }
  return members;
}

std::vector<std::vector<int64_t>> groupsAlong(const Mesh &mesh, std::span<const int64_t> axes) {
  std::vector<std::vector<int64_t>> groups;
  for (int64_t rank = 0; rank < rankCount(mesh); ++rank)
    if (indexInGroup(mesh, axes, rank) == 0)
      groups.push_back(groupOf(mesh, axes, rank));
  return groups;
}

Shape localShape(const TensorInfo &tensor, const Mesh &mesh) {
  Shape shape = tensor.globalShape;
  for (const Split &split : tensor.splits) {
    int64_t unsplit = split.outer * split.inner;
    if (int64_t size = unsplit > 0 ? tensor.globalShape[split.dim] / unsplit : 0; size > 0)
      shape[split.dim] = shape[split.dim] / size * ceilDiv(size, groupSize(mesh, split.axes));
  }
  return shape;
}

int64_t localBytes(const TensorInfo &tensor, const Mesh &mesh) {
  return elementCount(localShape(tensor, mesh)) * elementBytes(tensor.type);
}

int64_t globalBytes(const TensorInfo &tensor) {
  return elementCount(tensor.globalShape) * elementBytes(tensor.type);
}

std::string uniqueNameOf(const Signature &signature, size_t argument) {
  const std::string &name = signature.arguments[argument].tensor.name;
  bool looksNumbered =
      name.starts_with("arg") && name.find_first_not_of("0123456789", 3) == std::string::npos;
  auto hasName = [&](const Argument &other) { return other.tensor.name == name; };
  if (name.empty() || looksNumbered || std::ranges::count_if(signature.arguments, hasName) > 1)
    return concat("arg", argument);
  return name;
}

std::span<const TensorInfo> ownResults(const Signature &signature) {
  size_t added = std::ranges::count(signature.arguments, Role::ErrorFeedback, &Argument::role);
  return std::span(signature.results)
      .first(signature.results.size() - std::min(added, signature.results.size()));
}

int64_t tripCount(const For &loop) {
  return loop.end > loop.begin ? ceilDiv(loop.end - loop.begin, loop.step) : 0;
}

} // namespace shoal::runtime
