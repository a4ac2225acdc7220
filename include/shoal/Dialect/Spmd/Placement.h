// Where a tensor lies along one mesh axis.
#ifndef SHOAL_DIALECT_SPMD_PLACEMENT_H
#define SHOAL_DIALECT_SPMD_PLACEMENT_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "llvm/ADT/Hashing.h"

#include "shoal/Dialect/Spmd/SpmdEnums.h.inc"

namespace shoal::spmd {

/// The middle factor of a dimension that is outer x size x inner.
struct Shard {
  int64_t dim = 0;
  int64_t outer = 1;
  int64_t inner = 1;

  int64_t getSize(llvm::ArrayRef<int64_t> globalShape) const {
    return globalShape[dim] / (outer * inner);
  }
  bool operator==(const Shard &) const = default;
};

class Placement {
public:
  enum class Kind : uint8_t { Replicate, Shard, Partial, Open };

  Placement() = default;
  static Placement replicate() { return {}; }
  static Placement shard(Shard shard) { return {Kind::Shard, shard, Reduction::Sum}; }
  static Placement partial(Reduction reduction) { return {Kind::Partial, {}, reduction}; }
  /// Not decided yet.
  static Placement open() { return {Kind::Open, {}, Reduction::Sum}; }

  Kind getKind() const { return kind; }
  bool isReplicate() const { return kind == Kind::Replicate; }
  bool isShard() const { return kind == Kind::Shard; }
  bool isPartial() const { return kind == Kind::Partial; }
  bool isOpen() const { return kind == Kind::Open; }
  Shard getShard() const { return part; }
  Reduction getReduction() const { return reduction; }

  bool operator==(const Placement &) const = default;

private:
  Placement(Kind kind, Shard part, Reduction reduction)
      : kind(kind), reduction(reduction), part(part) {}

  Kind kind = Kind::Replicate;
  Reduction reduction = Reduction::Sum;
  Shard part;
};

// NOLINTBEGIN(readability-identifier-naming): LLVM finds these by name.
inline llvm::hash_code hash_value(const Shard &shard) {
  return llvm::hash_combine(shard.dim, shard.outer, shard.inner);
}
inline llvm::hash_code hash_value(const Placement &placement) {
  return llvm::hash_combine(placement.getKind(), placement.getShard(), placement.getReduction());
}
// NOLINTEND(readability-identifier-naming)

llvm::raw_ostream &operator<<(llvm::raw_ostream &out, const Shard &shard);
llvm::raw_ostream &operator<<(llvm::raw_ostream &out, const Placement &placement);

/// Whether two shards of a tensor have no factor in common.
bool areSeparate(Shard first, Shard second, llvm::ArrayRef<int64_t> globalShape);

/// Whether placements along different axes can hold for one tensor at once.
bool areCompatible(Placement first, Placement second, llvm::ArrayRef<int64_t> globalShape);

bool suitsElementType(Reduction reduction, mlir::Type elementType);

/// The value that leaves the reduction unchanged. `avg` has none.
mlir::TypedAttr getIdentity(Reduction reduction, mlir::Type elementType);

} // namespace shoal::spmd

#endif // SHOAL_DIALECT_SPMD_PLACEMENT_H
