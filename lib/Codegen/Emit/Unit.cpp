#include "Emit/Unit.h"

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

#include <mutex>

namespace shoal::codegen {

FailureOr<Unit> Unit::create(MLIRContext *context, StringRef triple, StringRef processor,
                             StringRef features) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
  });
  llvm::Triple parsed(triple.empty() ? llvm::sys::getProcessTriple() : triple.str());
  std::string problem;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(parsed, problem);
  if (!target)
    return emitError(UnknownLoc::get(context))
           << "this LLVM cannot generate code for " << processor
           << "; build Shoal with one that has the " << parsed.getArchName() << " back end";
  Unit unit;
  unit.machine.reset(target->createTargetMachine(parsed, processor, features, {}, llvm::Reloc::PIC_,
                                                 std::nullopt, llvm::CodeGenOptLevel::Less));
  unit.context = std::make_unique<llvm::LLVMContext>();
  unit.context->setDiscardValueNames(true);
  unit.module = std::make_unique<llvm::Module>("kernels", *unit.context);
  unit.module->setTargetTriple(parsed);
  unit.module->setDataLayout(unit.machine->createDataLayout());
  return unit;
}

void Unit::optimize(StringRef pipeline) {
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
  llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(*module, modules);
}

llvm::SmallString<0> Unit::emit(llvm::CodeGenFileType type) {
  llvm::SmallString<0> code;
  {
    llvm::raw_svector_ostream stream(code);
    llvm::legacy::PassManager passes;
    machine->addPassesToEmitFile(passes, stream, nullptr, type);
    passes.run(*module);
  }
  return code;
}

LogicalResult checkKernel(const Frame &frame) {
  if (frame.unsupported)
    return emitError(frame.unsupported->getLoc())
           << "cannot generate code for '" << frame.unsupported->getName() << "'";
  assert(!llvm::verifyFunction(*frame.builder.GetInsertBlock()->getParent(), &llvm::errs()));
  return success();
}

} // namespace shoal::codegen
