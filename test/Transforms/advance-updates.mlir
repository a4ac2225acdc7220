// RUN: shoal-opt %s -split-input-file -shoal-analyze -shoal-select-strategy -shoal-propagate-placements -shoal-advance-updates | FileCheck %s

// The update waits for the last op that reads the old weight, but not for the one after that.
// CHECK-LABEL: func.func @main(
// CHECK: "reduction"
// CHECK: arith.mulf
// CHECK: arith.maximumf
// CHECK: arith.subf
// CHECK: math.exp
func.func @main(%w: tensor<2xf32> {shoal.state = 0}, %x: tensor<8x2xf32>) -> (tensor<2xf32>, tensor<8x2xf32>) {
  %dw = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0] : (tensor<8x2xf32>, tensor<8x2xf32>) -> tensor<2x2xf32>
  %row = stablehlo.slice %dw [0:1, 0:2] : (tensor<2x2xf32>) -> tensor<1x2xf32>
  %g = stablehlo.reshape %row : (tensor<1x2xf32>) -> tensor<2xf32>
  %wide = stablehlo.broadcast_in_dim %w, dims = [1] : (tensor<2xf32>) -> tensor<8x2xf32>
  %y = stablehlo.maximum %x, %wide : tensor<8x2xf32>
  %z = stablehlo.exponential %y : tensor<8x2xf32>
  %new = stablehlo.subtract %w, %g : tensor<2xf32>
  return %new, %z : tensor<2xf32>, tensor<8x2xf32>
}

// -----

// CHECK-LABEL: module @clipping_needs_every_gradient
// CHECK: math.exp
// CHECK: arith.divf
module @clipping_needs_every_gradient {
  func.func @main(%w: tensor<f32> {shoal.state = 0}, %x: tensor<8xf32>) -> tensor<f32> {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %g = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<f32>
    %y = stablehlo.exponential %x : tensor<8xf32>
    %norm = stablehlo.reduce(%y init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<f32>
    %new = stablehlo.divide %g, %norm : tensor<f32>
    return %new : tensor<f32>
  }
}
