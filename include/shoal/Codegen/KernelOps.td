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

def Kernel_MatmulOp : Kernel_Op<"matmul", [AttrSizedOperandSegments]> {
  let summary = "Multiply matrices that lie at given strides in their tensors";
  let description = [{
    `sizes` is (batch..., m, n, k). Strides and offsets count row-major elements, so the tensors'
    own shapes do not matter. The strides are for (batch..., m, k) on the left, (batch..., k, n) on
    the right, and (batch..., m, n) in the result. The product is added to `addend`, if there is one.
    Only for GPUs: a `bias` with an element for each n is added too, the result may have the
    operands' 16-bit type, and `tf32` lets tensor cores round f32 operands.

    Constraints: there is a stride for each dimension; every element lies within its tensor; the
    addend has the result's type; the bias has n elements of the result's.
  }];
  let arguments = (ins AnyStaticShapeTensor:$lhs, AnyStaticShapeTensor:$rhs,
                       Optional<AnyStaticShapeTensor>:$addend, Optional<AnyStaticShapeTensor>:$bias,
                       DenseI64ArrayAttr:$sizes,
                       I64Attr:$lhs_offset, DenseI64ArrayAttr:$lhs_strides,
                       I64Attr:$rhs_offset, DenseI64ArrayAttr:$rhs_strides,
                       DenseI64ArrayAttr:$result_strides, UnitAttr:$tf32);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = [{
    $sizes $lhs `at` $lhs_offset $lhs_strides `,` $rhs `at` $rhs_offset $rhs_strides
    `into` $result_strides (`plus` $addend^)? (`bias` $bias^)? attr-dict
    `:` functional-type(operands, results)
  }];
}

def Kernel_ConvolutionPassOp : Kernel_Op<"convolution_pass", [SameOperandsAndResultElementType]> {
  let summary = "A convolution or one of its gradients, as a GPU's library takes them";
  let description = [{
    Features are the correlation of an image with a filter. Of these three, in the order image,
    filter, features, the result is number `sought`, and the operands are the other two. All have
    their channels last, and the filter has its outputs first.

    Constraints: `sought` is 0, 1 or 2; the tensors have four or five dimensions, and the lists an
    entry for each spatial one.
  }];
  let arguments = (ins AnyStaticShapeTensor:$first, AnyStaticShapeTensor:$second, I64Attr:$sought,
                       DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$low, DenseI64ArrayAttr:$high,
                       DenseI64ArrayAttr:$dilations, I64Attr:$groups, UnitAttr:$tf32);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$first `,` $second attr-dict `:` functional-type(operands, results)";
}

def Kernel_AttentionOp : Kernel_Op<"attention"> {
  let summary = "Attention or its gradients, on tensors that lie at given strides";
  let description = [{
    `sizes` is (batch, heads, key heads, queries, keys, key features, value features). `places` has a
    list for each of query, key, value, bias, seeds, output and logarithms, and for the gradients
    also for those of output, query, key and value. A list is empty for an absent tensor. Otherwise
    it is the number of an operand or, counting on, a result; an offset; and the strides.

    Constraints: there are 7 sizes, and 7 or 11 places, each in one of the op's tensors.
  }];
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$inputs, DenseI64ArrayAttr:$sizes,
                       TypedArrayAttrBase<DenseI64ArrayAttr, "lists of integers">:$places,
                       F64Attr:$scale, F64Attr:$dropout, DefaultValuedAttr<I64Attr, "0">:$window,
                       UnitAttr:$causal, UnitAttr:$tf32);
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
  let assemblyFormat = "$sizes $inputs `at` $places attr-dict `:` functional-type(operands, results)";
}

#endif // SHOAL_CODEGEN_KERNELOPS_TD
