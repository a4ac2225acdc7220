#ifndef SHOAL_LIB_CODEGEN_SCHEDULE_LIVENESS_H
#define SHOAL_LIB_CODEGEN_SCHEDULE_LIVENESS_H

#include "Support.h"

namespace shoal::codegen {

/// The operand whose memory a view, barrier or wait gives another name; otherwise null.
Value getViewedValue(Value value);

/// When the values of a fused step are needed. A view counts as the value that owns its memory.
class Liveness {
public:
  explicit Liveness(func::FuncOp step);

  Value getOwner(Value value) const { return owners.lookup_or(value, value); }
  void addUse(Value value, Operation *user);

  /// Ops are numbered in order, and one with regions spans the numbers of the ops in them.
  int64_t getStart(Operation *op) const { return spans.lookup(op).first; }
  int64_t getEnd(Operation *op) const { return spans.lookup(op).second; }
  /// The end of the last op that needs the value, or 0.
  int64_t getLastUse(Value value) const;

  /// Whether nothing needs the value once `op` has run, on any path.
  bool isDeadAfter(Value value, Operation *op) const;
  bool isDeadBefore(Value value, Operation *op) const;
  bool isUsedInside(Value value, Operation *op) const;

private:
  void visit(Block &block);

  int64_t clock = 0;
  DenseMap<Operation *, std::pair<int64_t, int64_t>> spans;
  DenseMap<Value, Value> owners;
  /// The run-time offset of a view, which lives as long as the view does.
  DenseMap<Value, Value> offsets;
  /// For each block on the way from a value to a use: the last op there that is or holds a use.
  DenseMap<std::pair<Value, Block *>, Operation *> lastUsers;
};

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_SCHEDULE_LIVENESS_H
