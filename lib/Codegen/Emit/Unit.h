#ifndef SHOAL_LIB_CODEGEN_EMIT_UNIT_H
#define SHOAL_LIB_CODEGEN_EMIT_UNIT_H

#include "Emit/Addressing.h"

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace shoal::codegen {

/// An LLVM module of kernels that are compiled together, on one thread.
class Unit {
public:
  /// An empty `triple` names this machine.
  static FailureOr<Unit> create(MLIRContext *context, StringRef triple, StringRef processor,
                                StringRef features);

  llvm::LLVMContext &getContext() { return *context; }
  llvm::Module &getModule() { return *module; }

  /// `pipeline` is in the syntax of LLVM's `opt`.
  void optimize(StringRef pipeline);
  llvm::SmallString<0> emit(llvm::CodeGenFileType type);

private:
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> module;
  std::unique_ptr<llvm::TargetMachine> machine;
};

/// Once a kernel is emitted, reports any op for which there was no code.
LogicalResult checkKernel(const Frame &frame);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_EMIT_UNIT_H
