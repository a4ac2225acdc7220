#ifndef SHOAL_DIALECT_SPMD_COLLECTIVEINTERFACE_TD
#define SHOAL_DIALECT_SPMD_COLLECTIVEINTERFACE_TD

include "mlir/IR/OpBase.td"

def Spmd_CollectiveOpInterface : OpInterface<"CollectiveOpInterface"> {
  let cppNamespace = "::shoal::spmd";
  let description = "An exchange among ranks, in which operand i becomes result i.";
  let methods = [
    InterfaceMethod<"The names of the mesh axes.", "::mlir::ArrayAttr", "getAxes">,
    InterfaceMethod<"Whether a `spmd.wait` completes it.", "bool", "getStart">,
    InterfaceMethod<"", "void", "setStart", (ins "bool":$start)>,
  ];
}

#endif // SHOAL_DIALECT_SPMD_COLLECTIVEINTERFACE_TD
