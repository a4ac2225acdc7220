#include "Fusion/Groups.h"
#include "Fusion/KernelPlan.h"
#include "Fusion/Recompute.h"
#include "Rewrite/Rewriting.h"

#include "mlir/IR/IRMapping.h"

#include <map>

namespace shoal::codegen {

#define GEN_PASS_DEF_FUSEPASS
#include "shoal/Codegen/Passes.h.inc"

namespace {

/// A group's ops and arguments, in an order that depends only on what the group computes.
class Outline {
public:
  Outline(const Group &group, const Roles &roles) : group(group), roles(roles) {
    for (Operation *root : group.roots)
      add(root);
  }

  ArrayRef<Value> getArguments() const { return arguments; }

  /// Equal for two groups exactly if they are the same kernel.
  std::vector<uintptr_t> getKey() {
    for (Value argument : arguments)
      define(argument);
    for (Operation *op : ops) {
      key.push_back(roles.isInlined(op));
      describe(op);
    }
    for (Value result : group.results)
      key.push_back(numbers.lookup(result));
    return std::move(key);
  }

  func::FuncOp createFunction(OpBuilder &builder, StringRef name) {
    auto type = builder.getFunctionType(ValueRange(arguments).getTypes(),
                                        ValueRange(group.results).getTypes());
    auto function = func::FuncOp::create(builder, group.place->getLoc(), name, type);
    function.setPrivate();
    OpBuilder body = OpBuilder::atBlockEnd(function.addEntryBlock());
    IRMapping mapping;
    mapping.map(arguments, function.getArguments());
    for (Operation *op : ops) {
      Operation *copy = body.clone(*op, mapping);
      if (!roles.isInlined(op))
        copy->setDiscardableAttr(rootAttrName, body.getUnitAttr());
    }
    auto results = llvm::map_to_vector(group.results, [&](Value v) { return mapping.lookup(v); });
    func::ReturnOp::create(body, function.getLoc(), results);
    return function;
  }

private:
  void add(Operation *op) {
    known.insert_range(op->getResults());
    op->walk([&](Operation *user) {
      for (Value value : user->getOperands())
        if (value.getParentRegion()->getParentOp() != op)
          addOperand(value);
    });
    ops.push_back(op);
  }

  void addOperand(Value value) {
    if (!known.insert(value).second)
      return;
    Operation *producer = value.getDefiningOp();
    if (producer && roles.isInlined(producer))
      add(producer);
    else
      arguments.push_back(value);
  }

  void describe(const void *pointer) { key.push_back(reinterpret_cast<uintptr_t>(pointer)); }

  void define(Value value) {
    numbers.try_emplace(value, numbers.size());
    describe(value.getType().getAsOpaquePointer());
  }

  void describe(Operation *op) {
    describe(op->getName().getAsOpaquePointer());
    describe(op->getPropertiesAsAttribute().getAsOpaquePointer());
    key.push_back(op->getNumOperands());
    for (Value operand : op->getOperands())
      key.push_back(numbers.lookup(operand));
    for (Region &region : op->getRegions()) {
      for (Value argument : region.getArguments())
        define(argument);
      for (Operation &scalar : region.front())
        describe(&scalar);
    }
    for (Value result : op->getResults())
      define(result);
  }

  const Group &group;
  const Roles &roles;
  SmallVector<Operation *> ops;
  SmallVector<Value> arguments;
  DenseSet<Value> known;
  DenseMap<Value, size_t> numbers;
  std::vector<uintptr_t> key;
};

struct FusePass : impl::FusePassBase<FusePass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp step = findStep(getOperation());
    if (!step)
      return;
    Roles roles = chooseRoots(step, isForGpu);
    if (recomputeLateUses(roles))
      roles = chooseRoots(step, isForGpu);
    OpBuilder functionBuilder = OpBuilder::atBlockEnd(getOperation().getBody());
    std::map<std::vector<uintptr_t>, func::FuncOp> kernels;
    SmallVector<std::pair<Value, Value>> replacements;
    for (const Group &group : groupRoots(roles, isForGpu)) {
      Outline outline(group, roles);
      func::FuncOp &kernel = kernels[outline.getKey()];
      if (!kernel)
        kernel =
            outline.createFunction(functionBuilder, "kernel" + std::to_string(kernels.size() - 1));
      TensorBuilder rewriter(group.place);
      auto call = func::CallOp::create(rewriter, kernel, outline.getArguments());
      for (auto [before, after] : llvm::zip(group.results, call.getResults()))
        replacements.push_back({before, after});
    }
    for (auto [before, after] : replacements)
      before.replaceAllUsesWith(after);
    for (Operation *op : llvm::reverse(roles.ops))
      if (roles.entries.lookup(op).role != Role::Anchor)
        op->erase();
  }
};

} // namespace
} // namespace shoal::codegen
