#include "Gpu/Compile.h"

#include "Cpu/Compile.h"
#include "Cpu/Link.h"
#include "Emit/Unit.h"
#include "Gpu/KernelEmitter.h"
#include "Gpu/Libdevice.h"
#include "Rewrite/Rewriting.h"
#include "Schedule/Kernels.h"
#include "Schedule/Schedule.h"
#include "shoal/runtime/HostTwin.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"

#include <numeric>

namespace shoal::codegen {

#define GEN_PASS_DEF_GPUPRINTCODEPASS
#include "shoal/Codegen/Passes.h.inc"

namespace {

using namespace gpu;
using KernelFacts = SmallVector<BufferFacts>;

// A result that shares memory with an argument has the argument's whole buffer, at a fixed place.
void learnFrom(const runtime::Launch &launch, size_t argumentCount, KernelFacts &facts) {
  auto results = ArrayRef(launch.buffers).drop_front(argumentCount);
  for (auto [address, known] : llvm::zip_equal(launch.buffers, facts)) {
    known.alignmentBytes =
        std::gcd(known.alignmentBytes, std::gcd(address.offsetBytes, address.indexScaleBytes));
    known.isReadOnly &= llvm::none_of(results, [&](const runtime::Address &result) {
      return result.space == address.space && result.offsetBytes == address.offsetBytes;
    });
  }
}

void learnFrom(const runtime::Block &block, ArrayRef<KernelPlan> plans,
               MutableArrayRef<KernelFacts> facts) {
  for (const runtime::Instruction &instruction : block) {
    if (const auto *launch = std::get_if<runtime::Launch>(&instruction.op)) {
      learnFrom(*launch, plans[launch->kernel].entry.getNumArguments(), facts[launch->kernel]);
    } else if (const auto *counted = std::get_if<runtime::For>(&instruction.op)) {
      learnFrom(counted->body, plans, facts);
    } else if (const auto *loop = std::get_if<runtime::While>(&instruction.op)) {
      learnFrom(loop->condition, plans, facts);
      learnFrom(loop->body, plans, facts);
    } else if (const auto *choice = std::get_if<runtime::Case>(&instruction.op)) {
      for (const runtime::Block &branch : choice->branches)
        learnFrom(branch, plans, facts);
    }
  }
}

class GpuCompiler {
public:
  GpuCompiler(ArrayRef<KernelPlan> plans, runtime::Program &program)
      : plans(plans), program(program), context(plans.front().function.getContext()) {
    for (const KernelPlan &plan : plans) {
      func::FuncOp function = plan.entry;
      facts.emplace_back(function.getNumArguments() + function.getNumResults(),
                         BufferFacts{.isReadOnly = true});
    }
    learnFrom(program.step, plans, facts);
  }

  LogicalResult addPtx() {
    // PTX 7.8 is the first that knows sm_90, so the oldest driver that can run the code takes it.
    FailureOr<Unit> unit = Unit::create(context, "nvptx64-nvidia-cuda", program.target, "+ptx78");
    if (failed(unit))
      return failure();
    for (auto [plan, known, kernel] : llvm::zip_equal(plans, facts, program.kernels)) {
      Builder builder(unit->getContext());
      builder.libraryPrefix = libdevicePrefix;
      builder.roundsNatively = true;
      PtxThread thread(builder, unit->getModule(), kernel.symbol, known);
      if (failed(emit(builder, thread, plan, known, kernel)))
        return failure();
      thread.function->addFnAttr("nvvm.reqntid", std::to_string(kernel.blockThreads));
    }
    if (llvm::Error error = linkLibdevice(unit->getModule()))
      return emitError(UnknownLoc::get(context), llvm::toString(std::move(error)));
    // A GPU has vectors only in loads and stores.
    unit->optimize("function(mem2reg,scalarize-masked-mem-intrin,scalarizer),default<O2>");
    llvm::append_range(program.code, unit->emit(llvm::CodeGenFileType::AssemblyFile));
    return success();
  }

  LogicalResult addHostTwin() {
    FailureOr<Unit> unit = Unit::create(context, "", CpuTarget::find("cpu", context)->name, "");
    if (failed(unit))
      return failure();
    for (auto [plan, known, kernel] : llvm::zip_equal(plans, facts, program.kernels)) {
      Builder builder(unit->getContext());
      HostThread thread(builder, unit->getModule(), kernel.symbol, known.size());
      if (failed(emit(builder, thread, plan, known, kernel)))
        return failure();
    }
    unit->optimize("function(mem2reg,early-cse,adce)");
    auto library = linkSharedObject(unit->emit(llvm::CodeGenFileType::ObjectFile));
    if (!library)
      return emitError(UnknownLoc::get(context), "cannot link the kernels for the host: ")
             << llvm::toString(library.takeError());
    llvm::append_range(program.code, runtime::hostTwinMarker + llvm::toHex(*library, true) + "\n");
    return success();
  }

private:
  static LogicalResult emit(Builder &builder, Thread &thread, const KernelPlan &plan,
                            ArrayRef<BufferFacts> known, runtime::Kernel &kernel) {
    constexpr size_t maxBuffers = 512;
    if (known.size() > maxBuffers)
      return emitError(plan.function.getLoc())
             << "this computation uses " << known.size() << " tensors, but a GPU kernel takes "
             << maxBuffers << "; split it with an optimization barrier";
    Frame frame(builder);
    KernelEmitter(frame, plan, thread, known, kernel).emit();
    return checkKernel(frame);
  }

  ArrayRef<KernelPlan> plans;
  runtime::Program &program;
  MLIRContext *context;
  SmallVector<KernelFacts, 0> facts;
};

struct GpuPrintCodePass : impl::GpuPrintCodePassBase<GpuPrintCodePass> {
  using Base::Base;

  void runOnOperation() override {
    markAllAnalysesPreserved();
    if (failed(print()))
      signalPassFailure();
  }

  LogicalResult print() {
    func::FuncOp step = findStep(getOperation());
    if (!step)
      return emitError(getOperation().getLoc(), "there is no function to compile");
    if (!llvm::is_contained(gpuTargets, StringRef(target)))
      return emitError(UnknownLoc::get(&getContext()))
             << "unknown target '" << StringRef(target) << "'; choose one of "
             << llvm::join(gpuTargets, ", ");
    Kernels kernels(getOperation());
    FailureOr<runtime::Program> program =
        schedule(step, kernels, getBareSignature(step), /*isForGpu=*/true);
    if (failed(program))
      return failure();
    program->target = target;
    if (failed(compileForGpu(kernels.getPlans(), *program)))
      return failure();
    for (const runtime::Kernel &kernel : program->kernels)
      llvm::outs() << "// " << kernel.symbol << ": " << kernel.gridBlocks << " blocks of "
                   << kernel.blockThreads << " threads, " << kernel.sharedBytes
                   << " bytes shared\n";
    llvm::outs() << llvm::toStringRef(program->code);
    llvm::outs().flush();
    return success();
  }
};

} // namespace

LogicalResult compileForGpu(ArrayRef<KernelPlan> plans, runtime::Program &program) {
  if (plans.empty())
    return success();
  GpuCompiler compiler(plans, program);
  if (failed(compiler.addPtx()))
    return failure();
  return llvm::sys::Process::GetEnv(runtime::hostTwinVariable) ? compiler.addHostTwin() : success();
}

} // namespace shoal::codegen
