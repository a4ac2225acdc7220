#include "Support/Entry.h"

#include "StableHlo/Syntax.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using func::FuncOp;

namespace shoal::importer {
namespace {

// Limits on a function with its calls inlined, which keep time and stack use in bounds.
constexpr int64_t maxOps = 10'000'000;
constexpr int64_t maxDepth = 500;

FailureOr<FuncOp> findEntry(ModuleOp module, StringRef name) {
  SmallVector<FuncOp> candidates;
  for (FuncOp function : module.getOps<FuncOp>()) {
    if (function.isExternal())
      continue;
    if (function.getName() == (name.empty() ? "main" : name))
      return function;
    if (function.isPublic())
      candidates.push_back(function);
  }
  if (name.empty() && candidates.size() == 1)
    return candidates.front();
  InFlightDiagnostic error = emitError(module.getLoc());
  error << "the module has no function named '" << (name.empty() ? "main" : name) << "'";
  if (!candidates.empty()) {
    error << "; choose one of ";
    llvm::interleaveComma(candidates, error,
                          [&](FuncOp function) { error << "'" << function.getName() << "'"; });
  }
  return error;
}

/// The function that `op` calls, if it is a call or a composite.
FlatSymbolRefAttr calleeOf(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return call.getCalleeAttr();
  if (isSourceOp(op) && op->getName().stripDialect() == "composite" && !isOwnComposite(op))
    return dyn_cast_if_present<FlatSymbolRefAttr>(findAttribute(op, "decomposition"));
  return {};
}

class Inliner {
public:
  explicit Inliner(ModuleOp module) : symbols(module) {}

  LogicalResult run(FuncOp entry) {
    if (failed(checkReturn(entry)) || failed(measure(entry, entry, 0)))
      return failure();
    inlineCalls(entry.front());
    return success();
  }

private:
  struct Size {
    int64_t ops = 0, depth = 0;
  };

  /// Checks all that `function` reaches, and returns its size once inlined.
  FailureOr<Size> measure(FuncOp function, Operation *call, int64_t depth) {
    if (auto known = sizes.find(function); known != sizes.end()) {
      if (!known->second)
        return emitError(call->getLoc())
               << "'" << function.getName() << "' calls itself; write the recursion as a loop";
      return *known->second;
    }
    sizes[function] = std::nullopt;
    DenseSet<Value> defined;
    FailureOr<Size> size = measure(function.getBody(), defined, depth);
    if (succeeded(size))
      sizes[function] = *size;
    return size;
  }

  FailureOr<Size> measure(Region &region, DenseSet<Value> &defined, int64_t depth) {
    if (region.empty())
      return Size();
    if (!region.hasOneBlock())
      return emitError(region.getLoc(), "branches between blocks are not supported; write "
                                        "control flow with loops and conditionals");
    defined.insert(region.args_begin(), region.args_end());
    Size total;
    for (Operation &op : region.front()) {
      FailureOr<Size> size = measure(&op, defined, depth);
      if (failed(size))
        return failure();
      total = {total.ops + size->ops, std::max(total.depth, size->depth)};
      if (total.ops > maxOps)
        return emitError(op.getLoc())
               << "the step has more than " << maxOps << " ops once its calls are inlined";
    }
    return total;
  }

  FailureOr<Size> measure(Operation *op, DenseSet<Value> &defined, int64_t depth) {
    // MLIR does not check the order of ops inside those that it does not know.
    if (!llvm::all_of(op->getOperands(), [&](Value value) { return defined.contains(value); }))
      return op->emitOpError("uses a value before it is defined");
    if (depth > maxDepth)
      return tooDeep(op);
    Size total{1, 0};
    auto add = [&](FailureOr<Size> inner) {
      if (succeeded(inner))
        total = {total.ops + inner->ops, std::max(total.depth, inner->depth + 1)};
      return succeeded(inner);
    };
    for (Region &region : op->getRegions())
      if (!add(measure(region, defined, depth + 1)))
        return failure();
    if (FlatSymbolRefAttr name = calleeOf(op)) {
      auto callee = symbols.lookup<FuncOp>(name.getAttr());
      if (failed(checkCall(op, callee, name)) || !add(measure(callee, op, depth + 1)))
        return failure();
    }
    if (depth + total.depth > maxDepth)
      return tooDeep(op);
    defined.insert(op->result_begin(), op->result_end());
    return total;
  }

  static LogicalResult tooDeep(Operation *op) {
    return emitError(op->getLoc())
           << "calls and regions are nested more than " << maxDepth << " deep";
  }

  static LogicalResult checkCall(Operation *call, FuncOp callee, FlatSymbolRefAttr name) {
    if (!callee || callee.isExternal())
      return emitError(call->getLoc()) << "'" << name.getValue() << "' has no body in this module";
    if (!llvm::equal(call->getOperandTypes(), callee.getArgumentTypes()) ||
        !llvm::equal(call->getResultTypes(), callee.getResultTypes()))
      return call->emitOpError("does not match the type of '") << name.getValue() << "'";
    return checkReturn(callee);
  }

  static LogicalResult checkReturn(FuncOp function) {
    Operation &last = function.front().back();
    if (function.getBody().hasOneBlock() &&
        (last.getName().stripDialect() != "return" ||
         !llvm::equal(last.getOperandTypes(), function.getResultTypes())))
      return emitError(last.getLoc())
             << "'" << function.getName() << "' must end by returning values of its result types";
    return success();
  }

  void inlineCalls(Block &block) {
    for (auto op = block.begin(); op != block.end();) {
      if (FlatSymbolRefAttr name = calleeOf(&*op)) {
        op = replaceByBody(&*op, symbols.lookup<FuncOp>(name.getAttr()));
        continue;
      }
      for (Region &region : op->getRegions())
        for (Block &nested : region)
          inlineCalls(nested);
      ++op;
    }
  }

  /// Returns the position of the first op that replaces `call`.
  static Block::iterator replaceByBody(Operation *call, FuncOp callee) {
    OpBuilder builder(call->getContext());
    builder.setInsertionPointAfter(call);
    IRMapping mapping;
    mapping.map(callee.getArguments(), call->getOperands());
    for (Operation &op : llvm::drop_end(callee.front()))
      builder.clone(op, mapping)->walk([&](Operation *copy) {
        // JAX gives the ops of its shared helpers only a name.
        if (!copy->getLoc()->findInstanceOf<FileLineColLoc>())
          copy->setLoc(call->getLoc());
      });
    for (auto [result, value] :
         llvm::zip_equal(call->getResults(), callee.front().back().getOperands()))
      result.replaceAllUsesWith(mapping.lookup(value));
    Block::iterator next = std::next(call->getIterator());
    call->erase();
    return next;
  }

  SymbolTable symbols;
  /// Holds nothing for a function that is being measured.
  DenseMap<Operation *, std::optional<Size>> sizes;
};

} // namespace

bool isPartitioned(ModuleOp module) {
  return llvm::any_of(module.getOps<FuncOp>(),
                      [](FuncOp function) { return function->hasAttr("spmd.partitioned"); });
}

FailureOr<FuncOp> isolateEntry(ModuleOp module, StringRef name) {
  FailureOr<FuncOp> entry = findEntry(module, name);
  if (failed(entry) || failed(Inliner(module).run(*entry)))
    return failure();
  for (FuncOp function : llvm::make_early_inc_range(module.getOps<FuncOp>()))
    if (function != *entry)
      function.erase();
  entry->setName("main");
  entry->setPublic();
  return entry;
}

} // namespace shoal::importer
