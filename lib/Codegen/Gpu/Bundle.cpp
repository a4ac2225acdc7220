#include "Fusion/KernelPlan.h"
#include "Rewrite/Rewriting.h"

#include <deque>

namespace shoal::codegen {

#define GEN_PASS_DEF_GPUBUNDLEPASS
#include "shoal/Codegen/Passes.h.inc"

namespace {

/// Of a launch, which has 4 KiB for them.
constexpr size_t maxBuffers = 480;
/// Results of this size may exist earlier than they did.
constexpr int64_t smallBytes = 64 << 10;

struct Bundle {
  SmallVector<func::CallOp> calls;
  /// Where it runs.
  Operation *place = nullptr;
  int64_t position = 0;
  bool isUsed = false;
};

class Bundler {
public:
  explicit Bundler(ModuleOp module) : module(module), symbols(module) {}

  void run() {
    walkStep(module, [&](Operation *op) { visit(op); });
    for (Bundle &bundle : bundles)
      if (bundle.calls.size() > 1)
        merge(bundle);
  }

private:
  void visit(Operation *op) {
    positions[op] = ++clock;
    int64_t readyAt = 0;
    for (Value operand : op->getOperands()) {
      Bundle *producer = bundleOf.lookup(operand.getDefiningOp());
      readyAt = std::max(readyAt,
                         producer ? producer->position : positions.lookup(operand.getDefiningOp()));
      if (producer)
        producer->isUsed = true;
    }
    if (auto call = dyn_cast<func::CallOp>(op))
      add(call, readyAt);
    else if (!isa<arith::ConstantOp, prim::ReshapeOp, tensor::ExtractSliceOp, tensor::EmptyOp>(op))
      open.clear();
  }

  void add(func::CallOp call, int64_t readyAt) {
    Bundle *&bundle = open[call.getCalleeAttr()];
    bool isSmall =
        llvm::all_of(call.getResults(), [](Value v) { return bytesOf(v) <= smallBytes; });
    bool hasRoom =
        bundle && canBundle(call) &&
        (bundle->calls.size() + 1) * (call.getNumOperands() + call.getNumResults()) <= maxBuffers;
    if (!hasRoom || !isSmall || readyAt >= bundle->position) {
      if (!hasRoom || bundle->isUsed)
        bundle = &bundles.emplace_back();
      bundle->place = call;
      bundle->position = clock;
    }
    bundle->calls.push_back(call);
    bundleOf[call] = bundle;
  }

  bool canBundle(func::CallOp call) {
    auto [known, isNew] = isPlain.try_emplace(call.getCalleeAttr());
    if (isNew)
      known->second =
          KernelPlan(symbols.lookup<func::FuncOp>(call.getCallee())).kind <= KernelKind::Fold;
    return known->second;
  }

  func::FuncOp createFunction(func::CallOp model, size_t copies, FunctionType type) {
    OpBuilder builder = OpBuilder::atBlockEnd(module.getBody());
    auto function = func::FuncOp::create(builder, model.getLoc(),
                                         (model.getCallee() + "x" + Twine(copies)).str(), type);
    function.setPrivate();
    builder.setInsertionPointToEnd(function.addEntryBlock());
    SmallVector<Value> results;
    for (size_t copy = 0, count = model.getNumOperands(); copy < copies; ++copy)
      llvm::append_range(results,
                         func::CallOp::create(builder, model.getLoc(), model.getCallee(),
                                              model.getResultTypes(),
                                              function.getArguments().slice(copy * count, count))
                             .getResults());
    func::ReturnOp::create(builder, model.getLoc(), results);
    return function;
  }

  void merge(Bundle &bundle) {
    SmallVector<Value> operands, results;
    for (func::CallOp call : bundle.calls) {
      llvm::append_range(operands, call.getOperands());
      llvm::append_range(results, call.getResults());
    }
    TensorBuilder rewriter(bundle.place);
    func::CallOp model = bundle.calls.front();
    func::FuncOp &function = functions[{model.getCalleeAttr(), bundle.calls.size()}];
    if (!function)
      function = createFunction(model, bundle.calls.size(),
                                rewriter.getFunctionType(ValueRange(operands).getTypes(),
                                                         ValueRange(results).getTypes()));
    auto merged = func::CallOp::create(rewriter, function, operands);
    for (auto [before, after] : llvm::zip(results, merged.getResults()))
      before.replaceAllUsesWith(after);
    for (func::CallOp call : bundle.calls)
      call->erase();
  }

  ModuleOp module;
  SymbolTable symbols;
  int64_t clock = 0;
  DenseMap<Operation *, int64_t> positions;
  std::deque<Bundle> bundles;
  DenseMap<Operation *, Bundle *> bundleOf;
  /// By kernel: the bundle that may yet grow, and whether it can have one.
  DenseMap<Attribute, Bundle *> open;
  DenseMap<Attribute, bool> isPlain;
  DenseMap<std::pair<Attribute, size_t>, func::FuncOp> functions;
};

struct GpuBundlePass : impl::GpuBundlePassBase<GpuBundlePass> {
  void runOnOperation() override { Bundler(getOperation()).run(); }
};

} // namespace
} // namespace shoal::codegen
