#ifndef SHOAL_DIALECT_SPMD_SHARDINGINTERFACE_TD
#define SHOAL_DIALECT_SPMD_SHARDINGINTERFACE_TD

include "mlir/IR/OpBase.td"

def Spmd_ShardingOpInterface : OpInterface<"ShardingOpInterface"> {
  let cppNamespace = "::shoal::spmd";
  let description = [{
    Says how an op can be divided among ranks. An op without it runs whole on every rank.
  }];
  let methods = [
    InterfaceMethod<"Describes the op, on whole tensors, in an empty rule.",
      "void", "describeSharding", (ins "::shoal::spmd::ShardingRule &":$rule)>,
    InterfaceMethod<[{
        Called once the op's operands and results have their local types, to mend whatever else
        depends on sizes or positions. `tensors` has one entry for each operand and then each
        result, and `builder` inserts before the op.
      }],
      "void", "localize",
      (ins "::mlir::OpBuilder &":$builder,
           "::llvm::ArrayRef<::shoal::spmd::SplitTensor>":$tensors), "", "return;">,
  ];
}

#endif // SHOAL_DIALECT_SPMD_SHARDINGINTERFACE_TD
