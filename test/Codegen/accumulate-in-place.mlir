// RUN: shoal-opt %s --codegen-accumulate-in-place --codegen-clean-up -split-input-file | FileCheck %s

#same = affine_map<(i) -> (i)>

// CHECK-LABEL: func.func @the_later_matmul_adds_to_the_earlier(
// CHECK-NEXT:    %[[A:.+]] = kernel.matmul [2, 2, 2] %arg0
// CHECK-NEXT:    %[[B:.+]] = kernel.matmul [2, 2, 2] %arg1 {{.*}} plus %[[A]]
// CHECK-NEXT:    return %[[B]]
func.func @the_later_matmul_adds_to_the_earlier(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %a = kernel.matmul [2, 2, 2] %x at 0 [2, 1], %y at 0 [2, 1] into [2, 1]
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %b = kernel.matmul [2, 2, 2] %y at 0 [2, 1], %x at 0 [2, 1] into [2, 1]
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %empty = tensor.empty() : tensor<4xf32>
  %sum = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel"]}
      ins(%b, %a : tensor<4xf32>, tensor<4xf32>) outs(%empty : tensor<4xf32>) {
  ^bb0(%l: f32, %r: f32, %old: f32):
    %s = arith.addf %l, %r : f32
    linalg.yield %s : f32
  } -> tensor<4xf32>
  return %sum : tensor<4xf32>
}

// -----

#same = affine_map<(i) -> (i)>

// CHECK-LABEL: func.func @a_term_that_is_needed_again_stays(
// CHECK-NOT:     plus
// CHECK:         arith.addf
func.func @a_term_that_is_needed_again_stays(%x: tensor<4xf32>, %y: tensor<4xf32>)
    -> (tensor<4xf32>, tensor<4xf32>) {
  %a = kernel.matmul [2, 2, 2] %x at 0 [2, 1], %y at 0 [2, 1] into [2, 1]
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %b = kernel.matmul [2, 2, 2] %y at 0 [2, 1], %x at 0 [2, 1] into [2, 1]
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %empty = tensor.empty() : tensor<4xf32>
  %sum = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel"]}
      ins(%b, %a : tensor<4xf32>, tensor<4xf32>) outs(%empty : tensor<4xf32>) {
  ^bb0(%l: f32, %r: f32, %old: f32):
    %s = arith.addf %l, %r : f32
    linalg.yield %s : f32
  } -> tensor<4xf32>
  return %sum, %a : tensor<4xf32>, tensor<4xf32>
}

// -----

#same = affine_map<(i) -> (i)>

// CHECK-LABEL: func.func @a_scatter_adds_to_the_other_term(
// CHECK-NEXT:    %[[Y:.+]] = prim.scatter %arg0[%arg1] updates %arg2
// CHECK:         return %[[Y]]
func.func @a_scatter_adds_to_the_other_term(%x: tensor<9xf32>, %at: tensor<2x1xi32>, %u: tensor<2xf32>)
    -> tensor<9xf32> {
  %zero = arith.constant dense<0.0> : tensor<9xf32>
  %sparse = prim.scatter %zero[%at] updates %u attributes {
      window_dims = array<i64>, inserted_dims = array<i64: 0>, indexed_dims = array<i64: 0>,
      input_batching_dims = array<i64>, indices_batching_dims = array<i64>} {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    prim.yield %c : f32
  } : (tensor<9xf32>), tensor<2x1xi32>, (tensor<2xf32>) -> tensor<9xf32>
  %sum = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel"]}
      ins(%x, %sparse : tensor<9xf32>, tensor<9xf32>) outs(%zero : tensor<9xf32>) {
  ^bb0(%l: f32, %r: f32, %old: f32):
    %s = arith.addf %l, %r : f32
    linalg.yield %s : f32
  } -> tensor<9xf32>
  return %sum : tensor<9xf32>
}
