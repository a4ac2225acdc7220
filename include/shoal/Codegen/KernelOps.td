#ifndef SHOAL_CODEGEN_KERNELOPS_TD
#define SHOAL_CODEGEN_KERNELOPS_TD

include "mlir/Dialect/Arith/IR/ArithBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kernel_Dialect : Dialect {
  let name = "kernel";
  let cppNamespace = "::shoal::kernel";
  let summary = "The forms that lowering gives to contractions and simple reductions";
}

class Kernel_Op<string mnemonic, list<Trait> traits = []>
    : Op<Kernel_Dialect, mnemonic, traits # [Pure]> {
  let hasVerifier = 1;
}

def Kernel_ReduceOp : Kernel_Op<"reduce", [SameOperandsAndResultElementType]> {
  let summary = "Combine elements along the middle dimension, in any order";
  let description = [{
    ```mlir
    %sums = kernel.reduce addf %x : tensor<8x768x1xf32> -> tensor<8x1xf32>
    ```

    Constraints: the input is outer x length x inner, and the result is outer x inner.
  }];
  let arguments = (ins AtomicRMWKindAttr:$kind, AnyStaticShapeTensor:$input);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$kind $input attr-dict `:` type($input) `->` type($result)";
  let extraClassDeclaration = [{
    int64_t getOuter() { return getInput().getType().getDimSize(0); }
    int64_t getLength() { return getInput().getType().getDimSize(1); }
    int64_t getInner() { return getInput().getType().getDimSize(2); }
  }];
}

def Kernel_MatmulOp : Kernel_Op<"matmul"> {
  let summary = "Multiply matrices that lie at given strides in their tensors";
  let description = [{
    `sizes` is (batch..., m, n, k). Strides and offsets count row-major elements, so the tensors'
    own shapes do not matter. The strides are for (batch..., m, k) on the left, (batch..., k, n) on
    the right, and (batch..., m, n) in the result. The product is added to `addend`, if there is one.

    Constraints: there is a stride for each dimension; every element lies within its tensor; the
    addend has the result's type.
  }];
  let arguments = (ins AnyStaticShapeTensor:$lhs, AnyStaticShapeTensor:$rhs,
                       Optional<AnyStaticShapeTensor>:$addend, DenseI64ArrayAttr:$sizes,
                       I64Attr:$lhs_offset, DenseI64ArrayAttr:$lhs_strides,
                       I64Attr:$rhs_offset, DenseI64ArrayAttr:$rhs_strides,
                       DenseI64ArrayAttr:$result_strides);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = [{
    $sizes $lhs `at` $lhs_offset $lhs_strides `,` $rhs `at` $rhs_offset $rhs_strides
    `into` $result_strides (`plus` $addend^)? attr-dict `:` functional-type(operands, results)
  }];
}

#endif // SHOAL_CODEGEN_KERNELOPS_TD
