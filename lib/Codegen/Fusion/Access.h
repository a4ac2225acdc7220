// What fusion knows about an op: whether it can be computed element by element, what that costs,
// and which elements it reads.
#ifndef SHOAL_LIB_CODEGEN_FUSION_ACCESS_H
#define SHOAL_LIB_CODEGEN_FUSION_ACCESS_H

#include "Support.h"

#include "llvm/ADT/MapVector.h"

namespace shoal::codegen {

enum class OpKind : uint8_t {
  /// Any one element of its result can be computed by itself.
  Elemental,
  /// A kernel.reduce.
  Reduce,
  /// It needs loops of its own: an ordered reduction, insert_slice, scatter, scan or sort.
  Standalone,
  /// It is no kernel, and needs its operands in memory.
  Anchor,
};

OpKind classify(Operation *op);

/// The operands that an op's results overwrite, in the order of the results.
MutableArrayRef<OpOperand> getTiedOperands(Operation *op);

/// How many points an op's loops have; its result's elements, unless it reduces or scatters.
int64_t getPointCount(Operation *op);

/// Roughly the instructions that one element of an elemental op takes.
int64_t getCost(Operation *op);

/// Whether the op is an elementwise generic whose consecutive points read elements far apart.
bool transposesInnermost(Operation *op);

struct Read {
  Value value;
  /// Cut the reader's points and the value's elements, in row-major order, into R equal rows each.
  /// If R divides `sharedRows`, each row of points reads only the matching row of the value.
  int64_t sharedRows = 1;
  /// Whether an element is read many times.
  bool repeats = false;
};

/// What an op reads, including the values that its regions use. Tied operands are left out.
SmallVector<Read> getReads(Operation *op);

/// For each value, the `sharedRows` of all the ways in which it is read.
using RowSharing = llvm::MapVector<Value, int64_t>;

void addRead(RowSharing &reads, Value value, int64_t sharedRows);

/// The values that computing `root` reads from memory, looking through the ops that `isInlined`.
RowSharing collectReads(Operation *root, function_ref<bool(Operation *)> isInlined);

/// Whether each of `pointCount` points reads only the element of `value` at its own position.
inline bool isPointwise(int64_t pointCount, Value value, int64_t sharedRows) {
  return sharedRows == pointCount && pointCount == countOf(value);
}

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_FUSION_ACCESS_H
