#ifndef SHOAL_LIB_CODEGEN_CPU_COMPILE_H
#define SHOAL_LIB_CODEGEN_CPU_COMPILE_H

#include "Fusion/KernelPlan.h"
#include "shoal/runtime/Program.h"

namespace shoal::codegen {

/// An instruction set. Code is made for a level of x86-64 and not for one processor, so that a
/// program gives the same bits on every machine that can run it.
struct CpuTarget {
  /// "cpu" is the best one that this machine has.
  static FailureOr<CpuTarget> find(StringRef name, MLIRContext *context);

  /// LLVM's name for it.
  std::string name;
  /// How many f32 fill a vector.
  unsigned lanes = 4;
  std::vector<std::string> features;
};

/// Gives `program`, whose kernels are `plans`, its code.
LogicalResult compileForCpu(ArrayRef<KernelPlan> plans, const CpuTarget &target,
                            runtime::Program &program);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_CPU_COMPILE_H
