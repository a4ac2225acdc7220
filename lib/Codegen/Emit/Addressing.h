// Index expressions as LLVM values, and the loads and stores that they address.
#ifndef SHOAL_LIB_CODEGEN_EMIT_ADDRESSING_H
#define SHOAL_LIB_CODEGEN_EMIT_ADDRESSING_H

#include "Emit/Builder.h"
#include "IndexExpr.h"

#include <set>

namespace shoal::codegen {

/// `count` consecutive elements of a tensor, from row-major position `first` on.
struct Storage {
  Register pointer = nullptr;
  Type elementType;
  int64_t count = 0;
  IndexExpr first = 0;
  /// What `pointer` is known to be a multiple of, if that is more than an element.
  int64_t alignmentBytes = 1;
};

/// What the code of one kernel shares, whichever loop it is in.
struct Frame {
  explicit Frame(Builder &builder) : builder(builder) {}

  /// An index variable for an integer that is known to be in [0, extent).
  IndexExpr bind(Register value, int64_t extent);

  Builder &builder;
  IndexSpace space;
  DenseMap<unsigned, Register> bindings;
  /// The values that can be loaded. Any other is computed.
  DenseMap<Value, Storage> storage;
  /// Whether an index that all lanes share is an i32 where it fits, as on a GPU.
  bool narrowsScalars = false;
  /// The first op for which there is no code.
  Operation *unsupported = nullptr;
};

/// Addresses memory for one or more lanes. It reuses the values that it has emitted, so it must not
/// outlive the loop body or branch that it was made in.
class Addressing {
public:
  Addressing(Frame &frame, unsigned lanes);

  unsigned getLanes() const { return lanes; }
  /// The number of each lane.
  const IndexExpr &getLane() const { return lane; }

  /// An i64, or a vector of them if the lanes differ.
  Register emitIndex(const IndexExpr &expr);
  /// A variable for a signed integer, clamped to [0, max].
  IndexExpr bindClamped(Register value, int64_t max);
  /// Whether 0 <= expr < size; null if that always holds.
  Register isWithin(const IndexExpr &expr, int64_t size);

  /// Where `condition` is given and false, the position may be outside, and the lane gets anything.
  Register load(const Storage &storage, const IndexExpr &position, Register condition = nullptr);
  void store(const Storage &storage, const IndexExpr &position, Register value);

  /// Roughly what gathers, scatters and divisions of vectors add to the count of instructions.
  int64_t extraCost = 0;
  /// What the lanes' positions were divided by. Loops of these lengths would avoid the division.
  std::set<int64_t> laneDivisors;
  /// If set, marks that stores do not alias the loads that all lanes share, which can then be
  /// moved out of loops.
  llvm::MDNode *aliasScope = nullptr;

protected:
  /// What has been emitted, and can be used again.
  struct Emitted {
    DenseMap<unsigned, Register> atoms;
    std::map<std::pair<Register, int64_t>, IndexExpr> clamped;
    std::map<std::pair<IndexExpr, int64_t>, Register> conditions;
    /// By value, condition and position.
    std::map<std::tuple<const void *, Register, IndexExpr>, Register> elements;
  };

  Frame &frame;
  Builder &b;
  Emitted emitted;

public:
  /// Spans a nested loop body or branch, and forgets what was emitted in it.
  class Scope {
  public:
    explicit Scope(Addressing &owner) : owner(owner), saved(owner.emitted) {}
    Scope(const Scope &) = delete;
    ~Scope() { owner.emitted = std::move(saved); }

  private:
    Addressing &owner;
    Emitted saved;
  };

private:
  bool varies(unsigned atom) const;
  bool varies(const IndexExpr &expr) const;
  /// Moves the terms that differ between lanes out of `expr`.
  IndexExpr takeVarying(IndexExpr &expr) const;
  llvm::Type *getNarrowestType(const IndexExpr &expr) const;
  Register emitSum(const IndexExpr &expr, llvm::Type *type);
  Register emitAtom(unsigned atom);
  Register emitPointers(const Storage &storage, IndexExpr offset, bool clamps);
  Register loadConsecutive(const Storage &storage, const IndexExpr &first, unsigned count,
                           Register condition);
  /// Shuffles a few vectors, if the lanes lie at known, small distances from `shared`; else null.
  Register loadNearby(const Storage &storage, const IndexExpr &shared, const IndexExpr &varying,
                      Register condition);

  unsigned lanes;
  IndexExpr lane;
};

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_EMIT_ADDRESSING_H
