#include "Fusion/Recompute.h"

#include "mlir/IR/IRMapping.h"

namespace shoal::codegen {
namespace {

constexpr int64_t leastBytes = 1 << 20, maxCost = 24;
/// A use is late if more library calls than this come before it.
constexpr int64_t nearPhases = 3;

class Recomputer {
public:
  explicit Recomputer(const Roles &roles) : roles(roles) {
    for (Operation *op : roles.ops) {
      if (roles.entries.lookup(op).role != Role::Root)
        continue;
      readsOf[op] = collectReads(op, [&](Operation *other) { return roles.isInlined(other); });
      for (Value value : llvm::make_first_range(readsOf[op]))
        readers[value].push_back(op);
    }
  }

  bool run() {
    SmallVector<std::pair<Operation *, SmallVector<OpOperand *>>> chosen;
    for (Operation *op : llvm::make_first_range(readsOf)) {
      if (classify(op) != OpKind::Elemental || bytesOf(op->getResult(0)) < leastBytes)
        continue;
      SmallVector<OpOperand *> uses;
      for (OpOperand &use : op->getUses())
        if (isLate(op, use.getOwner()))
          uses.push_back(&use);
      if (!uses.empty() && isFree(op, uses))
        chosen.push_back({op, uses});
    }
    // All expressions are listed first, since a copy has no role.
    auto expressions =
        llvm::map_to_vector(chosen, [&](auto &each) { return expressionOf(each.first); });
    for (auto [expression, uses] : llvm::zip(expressions, llvm::make_second_range(chosen)))
      for (OpOperand *use : uses) {
        OpBuilder builder(use->getOwner());
        IRMapping mapping;
        for (Operation *part : expression)
          builder.clone(*part, mapping);
        use->set(mapping.lookup(use->get()));
      }
    return !chosen.empty();
  }

private:
  bool isLate(Operation *op, Operation *user) const {
    return user->getBlock() == op->getBlock() && !user->hasTrait<OpTrait::IsTerminator>() &&
           roles.entries.lookup(user).phase > roles.entries.lookup(op).phase + nearPhases;
  }

  /// The root and all that it inlines, each after its operands.
  SetVector<Operation *> expressionOf(Operation *root) const {
    SetVector<Operation *> ops;
    auto add = [&](auto &self, Operation *op) -> void {
      for (const Read &read : getReads(op))
        if (Operation *producer = read.value.getDefiningOp();
            producer && roles.isInlined(producer) && !ops.contains(producer))
          self(self, producer);
      ops.insert(op);
    };
    add(add, root);
    return ops;
  }

  bool isFree(Operation *op, ArrayRef<OpOperand *> uses) const {
    Value result = op->getResult(0);
    auto large = llvm::filter_to_vector(readsOf.find(op)->second, [&](auto read) {
      return 16 * bytesOf(read.first) > bytesOf(result);
    });
    if (large.size() != 1 || isa<BlockArgument>(large[0].first) ||
        !isPointwise(countOf(result), large[0].first, large[0].second) ||
        bytesOf(large[0].first) > bytesOf(result))
      return false;
    // Each such kernel reads one tensor less, and each library call costs a read and a write.
    int64_t spared = llvm::count_if(readers.lookup(result), [&](Operation *reader) {
      return isLate(op, reader) && readsOf.find(reader)->second.contains(large[0].first);
    });
    int64_t stored = llvm::count_if(uses, [&](OpOperand *use) {
      return roles.entries.lookup(use->getOwner()).role == Role::Anchor;
    });
    return spared >= std::max<int64_t>(1, 2 * stored) && costOf(op) <= maxCost;
  }

  int64_t costOf(Operation *root) const {
    int64_t cost = 0;
    for (Operation *op : expressionOf(root))
      cost += countOf(op->getResult(0)) == countOf(root->getResult(0)) ? getCost(op) : 0;
    return cost;
  }

  const Roles &roles;
  llvm::MapVector<Operation *, RowSharing> readsOf;
  DenseMap<Value, SmallVector<Operation *>> readers;
};

} // namespace

bool recomputeLateUses(const Roles &roles) { return Recomputer(roles).run(); }

} // namespace shoal::codegen
