// Element types, shapes, meshes, and the names that users see for them.
#ifndef SHOAL_RUNTIME_SHAPES_H
#define SHOAL_RUNTIME_SHAPES_H

#include "shoal/runtime/Program.h"

#include <span>
#include <string_view>

namespace shoal::runtime {

using Shape = std::vector<int64_t>;
using Mesh = std::vector<MeshAxis>;

inline int64_t ceilDiv(int64_t a, int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }
inline int64_t roundUp(int64_t a, int64_t multiple) { return ceilDiv(a, multiple) * multiple; }

/// The largest int64_t, if the product is more.
int64_t saturatingProduct(std::initializer_list<int64_t> factors);

int64_t elementBytes(ElementType type);
bool isFloat(ElementType type);

/// "f32", "u8", "bool".
std::string_view nameOf(ElementType type);
/// "optimizer state".
std::string_view nameOf(Role role);
/// "all_reduce".
std::string_view nameOf(CollectiveKind kind);
/// "sum".
std::string_view nameOf(Reduction reduction);
/// "8x4xf32".
std::string describe(ElementType type, std::span<const int64_t> shape);

int64_t elementCount(std::span<const int64_t> shape);
/// The tensor's size, unless a dimension is negative or the product overflows.
std::optional<int64_t> checkedBytes(ElementType type, std::span<const int64_t> shape);

int64_t rankCount(const Mesh &mesh);
/// How many ranks differ only along `axes`.
int64_t groupSize(const Mesh &mesh, std::span<const int64_t> axes);
/// The rank's row-major index along `axes`.
int64_t indexInGroup(const Mesh &mesh, std::span<const int64_t> axes, int64_t rank);
/// The ranks that differ from `rank` only along `axes`, in the order of their index.
std::vector<int64_t> groupOf(const Mesh &mesh, std::span<const int64_t> axes, int64_t rank);
/// All such groups, in the order of their first ranks.
std::vector<std::vector<int64_t>> groupsAlong(const Mesh &mesh, std::span<const int64_t> axes);

/// The shape of every rank's shard, padding included.
Shape localShape(const TensorInfo &tensor, const Mesh &mesh);
int64_t localBytes(const TensorInfo &tensor, const Mesh &mesh);
int64_t globalBytes(const TensorInfo &tensor);

/// The user's name for an argument if no other has it too, and else "arg3".
std::string uniqueNameOf(const Signature &signature, size_t argument);

inline bool holdsBlocks(const Instruction &instruction) {
  return std::holds_alternative<For>(instruction.op) ||
         std::holds_alternative<While>(instruction.op) ||
         std::holds_alternative<Case>(instruction.op);
}

/// Calls `visit` on each instruction of the block and of the blocks nested in it, in order.
template <typename Visitor>
void walk(const Block &block, const Visitor &visit) {
  for (const Instruction &instruction : block) {
    visit(instruction);
    if (const auto *loop = std::get_if<For>(&instruction.op)) {
      walk(loop->body, visit);
    } else if (const auto *repeat = std::get_if<While>(&instruction.op)) {
      walk(repeat->condition, visit);
      walk(repeat->body, visit);
    } else if (const auto *choice = std::get_if<Case>(&instruction.op)) {
      for (const Block &branch : choice->branches)
        walk(branch, visit);
    }
  }
}

/// The results without those that the compiler has added.
std::span<const TensorInfo> ownResults(const Signature &signature);

/// How often the loop runs its body.
int64_t tripCount(const For &loop);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_SHAPES_H
