// The members of a Program, under the tags that files know them by.
#ifndef SHOAL_RUNTIME_IO_PROGRAMFIELDS_H
#define SHOAL_RUNTIME_IO_PROGRAMFIELDS_H

#include "shoal/runtime/Program.h"

#include <array>
#include <string_view>
#include <tuple>

namespace shoal::runtime {

/// Binds a struct's members by position, so that a new one does not compile until it is here. The
/// names are the tags, which must never change, whatever the members are called.
#define SHOAL_FIELDS(Type, ...)                                                                    \
  template <typename T>                                                                            \
    requires std::is_same_v<std::remove_const_t<T>, Type>                                          \
  auto fieldsOf(T &value) {                                                                        \
    auto &[__VA_ARGS__] = value;                                                                   \
    return std::pair(std::string_view(#__VA_ARGS__), std::tie(__VA_ARGS__));                       \
  }

SHOAL_FIELDS(MeshAxis, name, size)
SHOAL_FIELDS(Split, dim, outer, inner, axes)
SHOAL_FIELDS(TensorInfo, name, type, shape, splits, offset, order)
SHOAL_FIELDS(Argument, tensor, role, batchDim, stateResult, indexLimit)
SHOAL_FIELDS(Signature, mesh, arguments, results)
SHOAL_FIELDS(Address, space, offset, index, scale)
SHOAL_FIELDS(Kernel, symbol, workItems, scratch, traffic, blocks, threads, shared)
SHOAL_FIELDS(Launch, kernel, buffers)
SHOAL_FIELDS(Copy, source, target, size)
SHOAL_FIELDS(CallOperand, name, type, address, shape, strides, isRead, isWritten)
SHOAL_FIELDS(LibraryCall, name, attributes, operands, workspace, workspaceSize, flops)
SHOAL_FIELDS(Transfer, source, target, type, rows, columns)
SHOAL_FIELDS(Collective, kind, reduction, axes, transfers, root, sources, ticket)
SHOAL_FIELDS(Wait, ticket)
SHOAL_FIELDS(RankIndex, axes, target)
SHOAL_FIELDS(For, begin, end, step, counter, body)
SHOAL_FIELDS(While, condition, predicate, body)
SHOAL_FIELDS(Case, selector, branches)
SHOAL_FIELDS(Instruction, op, location)
SHOAL_FIELDS(Program, signature, target, cpuFeatures, strategy, arenaSize, constants, kernels, code,
             step, microBatches, recomputedFlops, virtualShards)

/// The tags of a variant's alternatives.
constexpr auto tagsOf(const decltype(Instruction::op) &) {
  return std::to_array<std::string_view>(
      {"launch", "copy", "call", "collective", "wait", "rankIndex", "for", "while", "case"});
}
constexpr auto tagsOf(const CallAttribute &) {
  return std::to_array<std::string_view>({"integer", "real", "integers"});
}

constexpr auto lastOf(bool) { return true; }
constexpr auto lastOf(ElementType) { return ElementType::F64; }
constexpr auto lastOf(Role) { return Role::ErrorFeedback; }
constexpr auto lastOf(Address::Space) { return Address::Space::Constants; }
constexpr auto lastOf(CollectiveKind) { return CollectiveKind::Permute; }
constexpr auto lastOf(Reduction) { return Reduction::Prod; }

template <typename T>
concept Choice = std::is_enum_v<T> || std::is_same_v<T, bool>;

/// How deeply blocks may nest in a file.
constexpr int maxBlockDepth = 256;

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_IO_PROGRAMFIELDS_H
