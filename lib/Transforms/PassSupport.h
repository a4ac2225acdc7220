// What every pass over a step shares.
#ifndef SHOAL_LIB_TRANSFORMS_PASSSUPPORT_H
#define SHOAL_LIB_TRANSFORMS_PASSSUPPORT_H

#include "shoal/Analysis/Carries.h"
#include "shoal/Analysis/Step.h"
#include "shoal/Dialect/Prim/PrimOps.h"
#include "shoal/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <map>

namespace shoal {

/// Calls `transform` on a step that is well formed and not partitioned yet.
llvm::LogicalResult transformStep(mlir::func::FuncOp step,
                                  llvm::function_ref<llvm::LogicalResult()> transform);

/// Reads an option such as "3:0,4:1" whose keys are arguments of `step`. `form` names the two
/// numbers in messages.
llvm::FailureOr<std::map<unsigned, unsigned>> parseArgumentMap(mlir::func::FuncOp step,
                                                               llvm::StringRef option,
                                                               llvm::StringRef form,
                                                               llvm::StringRef text);

/// The dimension of each argument that the `batch-args` option names.
llvm::FailureOr<std::map<unsigned, unsigned>> parseBatchArguments(mlir::func::FuncOp step,
                                                                  llvm::StringRef text);

/// A layout that the user has asked for is a pin, however it was written.
void pinRedistributions(mlir::func::FuncOp step);

/// Collects changes to the attributes of a function's arguments or results. Setting them one at a
/// time copies the whole list for each.
class BoundaryAttributes {
public:
  static BoundaryAttributes ofArguments(mlir::func::FuncOp step);
  static BoundaryAttributes ofResults(mlir::func::FuncOp step);

  mlir::NamedAttrList &operator[](unsigned index) { return lists[index]; }
  void apply();

private:
  BoundaryAttributes(mlir::func::FuncOp step, bool areResults);

  mlir::func::FuncOp step;
  bool areResults;
  std::vector<mlir::NamedAttrList> lists;
};

inline mlir::Operation *getReturn(mlir::func::FuncOp step) { return step.front().getTerminator(); }

/// Of two scalars.
mlir::Value combine(mlir::ImplicitLocOpBuilder &builder, spmd::Reduction reduction,
                    mlir::Value first, mlir::Value second);

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_PASSSUPPORT_H
