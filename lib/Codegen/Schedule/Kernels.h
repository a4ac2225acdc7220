#ifndef SHOAL_LIB_CODEGEN_SCHEDULE_KERNELS_H
#define SHOAL_LIB_CODEGEN_SCHEDULE_KERNELS_H

#include "Fusion/KernelPlan.h"

namespace shoal::codegen {

/// The kernels of a fused module, numbered in its order.
class Kernels {
public:
  explicit Kernels(ModuleOp module) {
    func::FuncOp step = findStep(module);
    // One that only bundles call needs no code of its own.
    DenseSet<StringAttr> called;
    walkStep(module, [&](Operation *op) {
      if (auto call = dyn_cast<func::CallOp>(op))
        called.insert(call.getCalleeAttr().getAttr());
    });
    for (auto function : module.getOps<func::FuncOp>()) {
      if (function == step || function.isExternal() || !called.contains(function.getSymNameAttr()))
        continue;
      KernelPlan plan(function);
      if (plan.stages.empty())
        continue;
      numbers[function.getSymNameAttr()] = plans.size();
      plans.push_back(std::move(plan));
    }
  }

  bool contains(func::CallOp call) const {
    return numbers.contains(call.getCalleeAttr().getAttr());
  }
  size_t getNumber(func::CallOp call) const { return numbers.at(call.getCalleeAttr().getAttr()); }
  const KernelPlan &getPlan(func::CallOp call) const { return plans[getNumber(call)]; }
  ArrayRef<KernelPlan> getPlans() const { return plans; }

private:
  std::vector<KernelPlan> plans;
  DenseMap<StringAttr, size_t> numbers;
};

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_SCHEDULE_KERNELS_H
