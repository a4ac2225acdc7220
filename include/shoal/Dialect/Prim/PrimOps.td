#ifndef SHOAL_DIALECT_PRIM_PRIMOPS_TD
#define SHOAL_DIALECT_PRIM_PRIMOPS_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Prim_Dialect : Dialect {
  let name = "prim";
  let cppNamespace = "::shoal::prim";
  let summary = "Tensor operations whose structure linalg would blur";
  let description = [{
    Each op but attention means what the StableHLO op of that name means, on signless types and static shapes.
    Regions take and yield scalars. Indices are signed.
  }];
}

class Prim_Op<string mnemonic, list<Trait> traits = []> : Op<Prim_Dialect, mnemonic, traits> {
  let hasVerifier = 1;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() { return verifyConstraints(*this); }
  }];
}

class Prim_RegionOp<string mnemonic, list<Trait> traits = []>
    : Prim_Op<mnemonic, traits # [RecursiveMemoryEffects, RecursivelySpeculatable]>;

def Prim_YieldOp : Prim_Op<"yield", [Pure, Terminator]> {
  let summary = "End a scalar region";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

def Prim_ReshapeOp : Prim_Op<"reshape", [Pure, SameOperandsAndResultElementType]> {
  let summary = "Give the same row-major elements another shape";
  let arguments = (ins AnyStaticShapeTensor:$input);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}

def Prim_ReverseOp : Prim_Op<"reverse", [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "Reverse the order of elements along some dimensions";
  let arguments = (ins AnyStaticShapeTensor:$input, DenseI64ArrayAttr:$dims);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$input `dims` $dims attr-dict `:` type($input)";
}

def Prim_PadOp : Prim_Op<"pad", [Pure, SameOperandsAndResultElementType]> {
  let summary = "Pad around and between elements";
  let description = [{
    `value` is a tensor with no dimensions. Negative `low` or `high` removes elements.
  }];
  let arguments = (ins AnyStaticShapeTensor:$input, AnyStaticShapeTensor:$value,
                       DenseI64ArrayAttr:$low, DenseI64ArrayAttr:$high,
                       DenseI64ArrayAttr:$interior);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = [{
    $input `,` $value `low` $low `high` $high `interior` $interior attr-dict
    `:` functional-type(operands, results)
  }];
}

def Prim_GatherOp : Prim_Op<"gather", [Pure, AllElementTypesMatch<["input", "result"]>]> {
  let summary = "Read a slice at each index";
  let description = [{
    The last dimension of `indices` is the index vector. Starts are clamped so that the slice fits.
  }];
  let arguments = (ins AnyStaticShapeTensor:$input, AnyStaticShapeTensor:$indices,
                       DenseI64ArrayAttr:$offset_dims, DenseI64ArrayAttr:$collapsed_dims,
                       DenseI64ArrayAttr:$input_batching_dims,
                       DenseI64ArrayAttr:$indices_batching_dims,
                       DenseI64ArrayAttr:$indexed_dims, DenseI64ArrayAttr:$slice_sizes);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$input `[` $indices `]` attr-dict `:` functional-type(operands, results)";
}

def Prim_ScatterOp : Prim_RegionOp<"scatter", [SameVariadicOperandSize]> {
  let summary = "Combine a window of updates into the inputs at each index";
  let description = [{
    The last dimension of `indices` is the index vector. An element that falls outside is dropped.
    The body takes the current value of each input and then each update, and yields the new values.
    Updates apply in the row-major order of `indices`.
  }];
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$inputs, AnyStaticShapeTensor:$indices,
                       Variadic<AnyStaticShapeTensor>:$updates,
                       DenseI64ArrayAttr:$window_dims, DenseI64ArrayAttr:$inserted_dims,
                       DenseI64ArrayAttr:$input_batching_dims,
                       DenseI64ArrayAttr:$indices_batching_dims,
                       DenseI64ArrayAttr:$indexed_dims);
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $inputs `[` $indices `]` `updates` $updates attr-dict-with-keyword $body
    `:` `(` type($inputs) `)` `,` type($indices) `,` `(` type($updates) `)` `->` type($results)
  }];
}

def Prim_ConvolutionOp : Prim_Op<"convolution", [Pure]> {
  let summary = "Convolve with any strides, padding, dilations, groups and dimension order";
  let description = [{
    `input_dims` and `result_dims` list the positions of (batch, feature, spatial...), and
    `filter_dims` those of (output feature, input feature, spatial...). The result's element type
    is the accumulator's: f32 for bf16 and f16 operands, and otherwise the operands' own. With
    `relaxed`, a GPU may multiply f32 in TF32, and round the sums of 16-bit operands to their type.
  }];
  let arguments = (ins AnyStaticShapeTensor:$input, AnyStaticShapeTensor:$filter,
                       DenseI64ArrayAttr:$input_dims, DenseI64ArrayAttr:$filter_dims,
                       DenseI64ArrayAttr:$result_dims, DenseI64ArrayAttr:$strides,
                       DenseI64ArrayAttr:$low, DenseI64ArrayAttr:$high,
                       DenseI64ArrayAttr:$input_dilations, DenseI64ArrayAttr:$filter_dilations,
                       I64Attr:$feature_groups, I64Attr:$batch_groups, UnitAttr:$relaxed);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$input `,` $filter attr-dict `:` functional-type(operands, results)";
}

class Prim_AttentionBase<string mnemonic> : Prim_Op<mnemonic, [Pure, AttrSizedOperandSegments]> {
  dag inputs = (ins AnyStaticShapeTensor:$query, AnyStaticShapeTensor:$key,
                    AnyStaticShapeTensor:$value, Optional<AnyStaticShapeTensor>:$bias,
                    Optional<AnyStaticShapeTensor>:$seeds);
  dag options = (ins F64Attr:$scale, DefaultValuedAttr<F64Attr, "0.0">:$dropout,
                     DefaultValuedAttr<I64Attr, "0">:$window, UnitAttr:$causal, UnitAttr:$relaxed);
  string operandFormat = "$query `,` $key `,` $value (`bias` $bias^)? (`seeds` $seeds^)? ";
}

def Prim_AttentionOp : Prim_AttentionBase<"attention"> {
  let summary = "Mix values by the softmax of the products of queries and keys";
  let description = [{
    Tensors are (batch, head, token, feature), and neighbouring heads may share keys and values. The
    scores are `scale` x query . key + bias, of shape (batch, head, query, key). With `causal`, query
    i sees keys 0 to i, or with a `window` the last so many of those.
    `logarithms` has the log of each query's sum, in f32 or f64. A query that sees
    only -inf gives zeros. With `seeds`, one i64 for each row of the batch, a share `dropout` of the
    weights becomes 0 and the others are scaled up; which ones depends on the seed and the target.
    With `relaxed`, a GPU may multiply f32 in TF32.

    Constraints: no dimension is empty; all tensors but seeds and logarithms have one float type;
    the shapes agree; `dropout` is from 0 up to 1; a window is causal, and neither it nor the
    queries outnumber the keys.
  }];
  let arguments = !con(inputs, options);
  let results = (outs AnyStaticShapeTensor:$output, AnyStaticShapeTensor:$logarithms);
  let assemblyFormat = operandFormat # "attr-dict `:` functional-type(operands, results)";
}

def Prim_AttentionGradOp : Prim_AttentionBase<"attention_grad"> {
  let summary = "The gradients of attention's queries, keys and values";
  let description = [{
    It takes the operands and results of a `prim.attention`, and the gradient of its output.

    Constraints: those of `prim.attention`; each gradient has the type of its tensor.
  }];
  let arguments = !con(inputs, (ins AnyStaticShapeTensor:$output, AnyStaticShapeTensor:$logarithms,
                                    AnyStaticShapeTensor:$output_grad), options);
  let results = (outs AnyStaticShapeTensor:$query_grad, AnyStaticShapeTensor:$key_grad,
                      AnyStaticShapeTensor:$value_grad);
  let assemblyFormat = operandFormat # [{
    `gave` $output `,` $logarithms `grad` $output_grad attr-dict `:` functional-type(operands, results)
  }];
}

def Prim_ReduceWindowOp : Prim_RegionOp<"reduce_window", [SameVariadicOperandSize]> {
  let summary = "Reduce each sliding window";
  let description = [{
    `inits` have no dimensions, and also fill the padding. The body takes the accumulators and then
    the elements.
  }];
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$inputs,
                       Variadic<AnyStaticShapeTensor>:$inits,
                       DenseI64ArrayAttr:$window, DenseI64ArrayAttr:$strides,
                       DenseI64ArrayAttr:$low, DenseI64ArrayAttr:$high,
                       DenseI64ArrayAttr:$input_dilations, DenseI64ArrayAttr:$window_dilations);
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $inputs `inits` $inits attr-dict-with-keyword $body
    `:` `(` type($inputs) `)` `,` `(` type($inits) `)` `->` type($results)
  }];
}

def Prim_SelectAndScatterOp : Prim_RegionOp<"select_and_scatter"> {
  let summary = "Send each source element to the element that its window selects";
  let description = [{
    `select` takes the element chosen so far and the next one, and yields true to keep the first.
    `scatter` takes the result's current value, which starts as `init`, and the source element.
  }];
  let arguments = (ins AnyStaticShapeTensor:$input, AnyStaticShapeTensor:$source,
                       AnyStaticShapeTensor:$init, DenseI64ArrayAttr:$window,
                       DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$low, DenseI64ArrayAttr:$high);
  let results = (outs AnyStaticShapeTensor:$result);
  let regions = (region SizedRegion<1>:$select, SizedRegion<1>:$scatter);
  let assemblyFormat = [{
    $input `,` $source `,` $init attr-dict-with-keyword `select` $select `scatter` $scatter
    `:` functional-type(operands, results)
  }];
}

def Prim_SortOp : Prim_RegionOp<"sort"> {
  let summary = "Sort tensors together along one dimension, keeping equal elements in order";
  let description = [{
    The comparator takes a left and a right element of each input in turn, and yields "less than".
  }];
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$inputs, I64Attr:$dim);
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
  let regions = (region SizedRegion<1>:$comparator);
  let assemblyFormat = [{
    $inputs `dim` $dim attr-dict-with-keyword $comparator `:` functional-type(operands, results)
  }];
}

def Prim_ScanOp : Prim_RegionOp<"scan", [AllTypesMatch<["input", "result"]>]> {
  let summary = "Running reduction along one dimension";
  let description = [{
    The first result is the first element; each later one is the body applied to the result before
    it and its own element. With `reverse`, it runs from the last element.
  }];
  let arguments = (ins AnyStaticShapeTensor:$input, I64Attr:$dim, UnitAttr:$reverse);
  let results = (outs AnyStaticShapeTensor:$result);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $input `dim` $dim (`reverse` $reverse^)? attr-dict-with-keyword $body `:` type($input)
  }];
}

def Prim_BarrierOp : Prim_Op<"barrier", [Pure]> {
  let summary = "Pass values through, only once all of them exist";
  let description = [{
    No computation is merged or moved across a barrier, so what a step recomputes to save memory
    stays recomputed.
  }];
  let arguments = (ins Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat = "$inputs attr-dict `:` functional-type(operands, results)";
}

#endif // SHOAL_DIALECT_PRIM_PRIMOPS_TD
