// RUN: shoal-opt %s --codegen-lower-contractions -split-input-file | FileCheck %s

// CHECK-LABEL: func.func @a_transposed_operand_and_result_become_strides(
// CHECK:         %[[Y:.+]] = kernel.matmul [4, 6, 8] %arg0 at 0 [8, 1], %arg1 at 0 [1, 8] into [1, 4]
// CHECK-NEXT:    return %[[Y]]
func.func @a_transposed_operand_and_result_become_strides(%x: tensor<4x8xf32>, %w: tensor<6x8xf32>)
    -> tensor<6x4xf32> {
  %zero = arith.constant dense<0.0> : tensor<6x4xf32>
  %y = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                       affine_map<(m, n, k) -> (n, m)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %w : tensor<4x8xf32>, tensor<6x8xf32>) outs(%zero : tensor<6x4xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %sum, %p : f32
    linalg.yield %s : f32
  } -> tensor<6x4xf32>
  %flat = prim.reshape %y : tensor<6x4xf32> -> tensor<24xf32>
  %back = prim.reshape %flat : tensor<24xf32> -> tensor<6x4xf32>
  return %back : tensor<6x4xf32>
}
