// RUN: shoal-opt %s --shoal-import --codegen-chunk-rows="least-elements=64 least-rows=4" --codegen-clean-up -split-input-file | FileCheck %s

// The second chunk adds to the first one's sum.
// CHECK-LABEL: func.func @main(
// CHECK-NOT:     tensor<8x32xf32>
// CHECK:         tensor.extract_slice %arg0[0, 0] [4, 2]
// CHECK:         %[[FIRST:.+]] = linalg.generic {{.*}} : tensor<4x32xf32>, tensor<4x2xf32>) outs(%{{.+}} : tensor<32x2xf32>)
// CHECK:         tensor.extract_slice %arg0[4, 0] [4, 2]
// CHECK:         outs(%[[FIRST]] : tensor<32x2xf32>)
func.func @main(%x: tensor<8x2xf32>, %w: tensor<2x32xf32>) -> tensor<32x2xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<8x2xf32>, tensor<2x32xf32>) -> tensor<8x32xf32>
  %t = stablehlo.tanh %y : tensor<8x32xf32>
  %g = stablehlo.dot_general %t, %x, contracting_dims = [0] x [0] : (tensor<8x32xf32>, tensor<8x2xf32>) -> tensor<32x2xf32>
  return %g : tensor<32x2xf32>
}

// -----

// A large result has to be whole anyway.
// CHECK-LABEL: func.func @main(
// CHECK-NOT:     tensor.extract_slice
func.func @main(%x: tensor<8x2xf32>, %w: tensor<2x32xf32>) -> tensor<8x32xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<8x2xf32>, tensor<2x32xf32>) -> tensor<8x32xf32>
  return %y : tensor<8x32xf32>
}
