#include "Cpu/Compile.h"

#include "Cpu/KernelEmitter.h"
#include "Cpu/Link.h"
#include "Emit/Unit.h"
#include "Gpu/Compile.h"
#include "Rewrite/Rewriting.h"
#include "Schedule/Kernels.h"
#include "shoal/runtime/Spelling.h"

#include "mlir/IR/Threading.h"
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
  std::vector<std::string> names{"cpu"};
  for (const CpuTarget &target : targets)
    names.push_back(target.name);
  for (StringRef target : gpuTargets)
    names.push_back(target.str());
  return emitError(UnknownLoc::get(context))
         << "unknown target '" << name << "'" << runtime::suggestion(name.str(), names)
         << "; choose one of " << llvm::join(names, ", ");
}

namespace {

// The code is vectorized already. All that is left is to move invariant work out of its loops.
constexpr StringLiteral pipeline =
    "function(mem2reg,early-cse,loop-mssa(licm),early-cse,adce,simplifycfg)";

LogicalResult addKernel(Unit &unit, const CpuTarget &target, const KernelPlan &plan,
                        runtime::Kernel &kernel) {
  Builder builder(unit.getContext());
  llvm::Type *pointer = builder.getPtrTy(), *integer = builder.getInt64Ty();
  auto *function = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), {pointer, pointer, integer, integer}, false),
      llvm::Function::ExternalLinkage, kernel.symbol, unit.getModule());
  function->setDoesNotThrow();
  function->addParamAttr(1, llvm::Attribute::NoAlias);
  function->addFnAttr("min-legal-vector-width", std::to_string(32 * target.lanes));
  function->addFnAttr("prefer-vector-width", std::to_string(32 * target.lanes));
  builder.SetInsertPoint(llvm::BasicBlock::Create(unit.getContext(), "", function));
  Frame frame(builder);
  KernelEmitter(frame, plan, target.lanes, kernel).emit();
  return checkKernel(frame);
}

struct PrintCpuCodePass : impl::PrintCpuCodePassBase<PrintCpuCodePass> {
  using Base::Base;

  void runOnOperation() override {
    markAllAnalysesPreserved();
    FailureOr<CpuTarget> cpu = CpuTarget::find(target, &getContext());
    if (failed(cpu))
      return signalPassFailure();
    FailureOr<Unit> unit = Unit::create(&getContext(), "", cpu->name, "");
    if (failed(unit))
      return signalPassFailure();
    Kernels kernels(getOperation());
    for (const KernelPlan &plan : kernels.getPlans()) {
      runtime::Kernel kernel{plan.function.getSymName().str()};
      if (failed(addKernel(*unit, *cpu, plan, kernel)))
        return signalPassFailure();
    }
    unit->optimize(pipeline);
    for (llvm::Function &function : unit->getModule())
      if (!function.isDeclaration())
        llvm::outs() << function;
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
    FailureOr<Unit> unit = Unit::create(context, "", target.name, "");
    if (failed(unit))
      return failure();
    for (size_t kernel = number; kernel < plans.size(); kernel += objects.size())
      if (failed(addKernel(*unit, target, plans[kernel], program.kernels[kernel])))
        return failure();
    unit->optimize(pipeline);
    objects[number] = unit->emit(llvm::CodeGenFileType::ObjectFile);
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
