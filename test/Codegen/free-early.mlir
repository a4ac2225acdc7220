// RUN: shoal-opt %s --codegen-free-early | FileCheck %s

// The weight's gradient frees the activation before the activation's own gradient is made.
// CHECK-LABEL: func.func @main(
// CHECK-NEXT:    kernel.matmul [64, 8, 2] %arg0
// CHECK-NEXT:    kernel.matmul [8, 2, 64]
// CHECK-NEXT:    kernel.matmul [64, 8, 2] %arg1
func.func @main(%x: tensor<128xf32>, %dy: tensor<128xf32>, %w: tensor<16xf32>) -> (tensor<512xf32>, tensor<16xf32>) {
  %h = kernel.matmul [64, 8, 2] %x at 0 [2, 1], %w at 0 [8, 1] into [8, 1]
      : (tensor<128xf32>, tensor<16xf32>) -> tensor<512xf32>
  %dh = kernel.matmul [64, 8, 2] %dy at 0 [2, 1], %w at 0 [8, 1] into [8, 1]
      : (tensor<128xf32>, tensor<16xf32>) -> tensor<512xf32>
  %dw = kernel.matmul [8, 2, 64] %h at 0 [1, 8], %dy at 0 [2, 1] into [2, 1]
      : (tensor<512xf32>, tensor<128xf32>) -> tensor<16xf32>
  return %dh, %dw : tensor<512xf32>, tensor<16xf32>
}
