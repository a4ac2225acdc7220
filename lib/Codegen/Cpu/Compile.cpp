#include "Cpu/Compile.h"

#include "Cpu/KernelEmitter.h"
#include "Cpu/Link.h"
#include "Rewrite/Rewriting.h"
#include "Schedule/Kernels.h"

#include "mlir/IR/Threading.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

namespace shoal::codegen {

#define GEN_PASS_DEF_PRINTCPUCODEPASS
#include "shoal/Codegen/Passes.h.inc"

/// From the least to the most capable.
static std::vector<CpuTarget> listTargets() {
  if (llvm::Triple(llvm::sys::getProcessTriple()).getArch() != llvm::Triple::x86_64)
    return {{"generic", 4, {}}};
  std::vector<std::string> avx2{"avx2", "bmi2", "f16c", "fma"}, avx512 = avx2;
  llvm::append_values(avx512, "avx512f", "avx512bw", "avx512dq", "avx512vl");
  return {{"x86-64", 4, {}}, {"x86-64-v3", 8, avx2}, {"x86-64-v4", 16, avx512}};
}

FailureOr<CpuTarget> CpuTarget::find(StringRef name, MLIRContext *context) {
  llvm::StringMap<bool> host = llvm::sys::getHostCPUFeatures();
  auto isPresent = [&](const std::string &feature) { return host.lookup(feature); };
  std::vector<CpuTarget> targets = listTargets();
  for (const CpuTarget &target : llvm::reverse(targets))
    if (name == target.name || (name == "cpu" && llvm::all_of(target.features, isPresent)))
      return target;
  InFlightDiagnostic error = emitError(UnknownLoc::get(context));
  error << "unknown target '" << name << "'; choose one of cpu";
  for (const CpuTarget &target : targets)
    error << ", " << target.name;
  return error;
}

namespace {

/// Kernels that are compiled together, on one thread.
class Unit {
public:
  explicit Unit(const CpuTarget &target) : target(target), module("kernels", context) {
    [[maybe_unused]] static const bool isInitialized =
        !llvm::InitializeNativeTarget() && !llvm::InitializeNativeTargetAsmPrinter();
    llvm::Triple triple(llvm::sys::getProcessTriple());
    std::string problem;
    machine.reset(llvm::TargetRegistry::lookupTarget(triple, problem)
                      ->createTargetMachine(triple, target.name, "", {}, llvm::Reloc::PIC_,
                                            std::nullopt, llvm::CodeGenOptLevel::Less));
    context.setDiscardValueNames(true);
    module.setTargetTriple(triple);
    module.setDataLayout(machine->createDataLayout());
  }

  LogicalResult add(const KernelPlan &plan, runtime::Kernel &kernel) {
    Builder builder(context);
    llvm::Type *pointer = builder.getPtrTy(), *integer = builder.getInt64Ty();
    auto *function = llvm::Function::Create(
        llvm::FunctionType::get(builder.getVoidTy(), {pointer, pointer, integer, integer}, false),
        llvm::Function::ExternalLinkage, kernel.symbol, module);
    function->setDoesNotThrow();
    function->addParamAttr(1, llvm::Attribute::NoAlias);
    function->addFnAttr("min-legal-vector-width", std::to_string(32 * target.lanes));
    function->addFnAttr("prefer-vector-width", std::to_string(32 * target.lanes));
    builder.SetInsertPoint(llvm::BasicBlock::Create(context, "", function));
    Frame frame(builder);
    KernelEmitter(frame, plan, target.lanes, kernel).emit();
    if (frame.unsupported)
      return emitError(frame.unsupported->getLoc())
             << "cannot generate code for '" << frame.unsupported->getName() << "'";
    assert(!llvm::verifyFunction(*function, &llvm::errs()));
    return success();
  }

  ObjectCode compile() {
    optimize();
    ObjectCode object;
    llvm::raw_svector_ostream stream(object);
    llvm::legacy::PassManager passes;
    machine->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile);
    passes.run(module);
    return object;
  }

  void print(raw_ostream &out) {
    optimize();
    for (llvm::Function &function : module)
      if (!function.isDeclaration())
        out << function;
  }

private:
  // The code is vectorized already. All that is left is to move invariant work out of its loops.
  void optimize() {
    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager graphs;
    llvm::ModuleAnalysisManager modules;
    llvm::PassBuilder builder(machine.get());
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(graphs);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, graphs, modules);
    llvm::ModulePassManager passes;
    llvm::cantFail(builder.parsePassPipeline(
        passes, "function(mem2reg,early-cse,loop-mssa(licm),early-cse,adce,simplifycfg)"));
    passes.run(module, modules);
  }

  const CpuTarget &target;
  llvm::LLVMContext context;
  llvm::Module module;
  std::unique_ptr<llvm::TargetMachine> machine;
};

struct PrintCpuCodePass : impl::PrintCpuCodePassBase<PrintCpuCodePass> {
  using Base::Base;

  void runOnOperation() override {
    markAllAnalysesPreserved();
    FailureOr<CpuTarget> cpu = CpuTarget::find(target, &getContext());
    if (failed(cpu))
      return signalPassFailure();
    Unit unit(*cpu);
    Kernels kernels(getOperation());
    for (const KernelPlan &plan : kernels.getPlans()) {
      runtime::Kernel kernel{plan.function.getSymName().str()};
      if (failed(unit.add(plan, kernel)))
        return signalPassFailure();
    }
    unit.print(llvm::outs());
    llvm::outs().flush();
  }
};

} // namespace

LogicalResult compileForCpu(ArrayRef<KernelPlan> plans, const CpuTarget &target,
                            runtime::Program &program) {
  if (plans.empty())
    return success();
  constexpr size_t kernelsPerUnit = 8;
  std::vector<ObjectCode> objects(llvm::divideCeil(plans.size(), kernelsPerUnit));
  MLIRContext *context = plans.front().function.getContext();
  auto compileUnit = [&](size_t number) {
    Unit unit(target);
    for (size_t kernel = number; kernel < plans.size(); kernel += objects.size())
      if (failed(unit.add(plans[kernel], program.kernels[kernel])))
        return failure();
    objects[number] = unit.compile();
    return success();
  };
  if (failed(failableParallelForEachN(context, 0, objects.size(), compileUnit)))
    return failure();
  llvm::Expected<std::vector<uint8_t>> library = linkSharedObject(objects);
  if (!library)
    return emitError(UnknownLoc::get(context), "cannot link the kernels: ")
           << llvm::toString(library.takeError());
  program.code = std::move(*library);
  program.cpuFeatures = target.features;
  return success();
}

} // namespace shoal::codegen
