// RUN: shoal-opt %s --shoal-import --shoal-lower-for-gpu -split-input-file | FileCheck %s

// CHECK-LABEL: func.func @main(
// CHECK-NEXT:    %[[BOTH:.+]]:2 = call @kernel0x2(%arg0, %arg1)
// CHECK-NEXT:    return %[[BOTH]]#0, %[[BOTH]]#1
func.func @main(%a: tensor<64xf32>, %b: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) {
  %x = stablehlo.tanh %a : tensor<64xf32>
  %y = stablehlo.tanh %b : tensor<64xf32>
  return %x, %y : tensor<64xf32>, tensor<64xf32>
}

// -----

// A product that is rounded late stays where it was, and so lets go of its operands.
// CHECK-LABEL: func.func @main(
// CHECK-NEXT:    kernel.matmul {{.*}} -> tensor<8x8xbf16>
// CHECK-NEXT:    kernel.matmul {{.*}} -> tensor<8x8xf32>
func.func @main(%a: tensor<8x8xbf16>, %b: tensor<8x8xf32>) -> (tensor<8x8xbf16>, tensor<8x8xf32>) {
  %x = stablehlo.dot_general %a, %a, contracting_dims = [1] x [0] : (tensor<8x8xbf16>, tensor<8x8xbf16>) -> tensor<8x8xf32>
  %y = stablehlo.dot_general %b, %b, contracting_dims = [1] x [0] : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  %z = stablehlo.convert %x : (tensor<8x8xf32>) -> tensor<8x8xbf16>
  return %z, %y : tensor<8x8xbf16>, tensor<8x8xf32>
}
