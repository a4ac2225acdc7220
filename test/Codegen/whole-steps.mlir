// RUN: split-file %s %t
// DEFINE: %{lower} = --shoal-import-stablehlo --shoal-normalize --shoal-simplify --shoal-lower -o /dev/null
// DEFINE: %{plan} = %{lower} --codegen-print-schedule
// RUN: shoal-opt %t/softmax.mlir %{plan} | FileCheck %t/softmax.mlir
// RUN: shoal-opt %t/optimizer.mlir %{plan} | FileCheck %t/optimizer.mlir
// RUN: shoal-opt %t/softmax.mlir %{lower} --codegen-print-cpu-code=target=x86-64-v4 \
// RUN:   | FileCheck %t/softmax.mlir --check-prefix=WIDE --implicit-check-not=gather --implicit-check-not=@exp
// RUN: shoal-opt %t/softmax.mlir %{lower} --codegen-print-cpu-code=target=x86-64-v3 \
// RUN:   | FileCheck %t/softmax.mlir --check-prefix=NARROW
// RUN: shoal-opt %t/pieces.mlir %{lower} --codegen-print-cpu-code=target=x86-64-v4 \
// RUN:   | FileCheck %t/pieces.mlir --implicit-check-not=masked
// RUN: shoal-opt %t/pairs.mlir %{lower} --codegen-print-cpu-code=target=x86-64-v4 \
// RUN:   | FileCheck %t/pairs.mlir --implicit-check-not=gather

//--- softmax.mlir
// One kernel, which stores nothing but its result, and that over its argument.
// CHECK:      arena 1024 bytes, 1 kernels
// CHECK:      launch kernel0 @0 -> @0
// CHECK-NEXT: results @0
// WIDE:       @llvm.maximum.v16f32
// WIDE:       fadd <16 x double>
// WIDE:       store <16 x float>
// NARROW:     store <8 x float>
func.func @main(%x: tensor<4x64xf32> {shoal.state = 0}) -> tensor<4x64xf32> {
  %least = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %max = stablehlo.reduce(%x init: %least) applies stablehlo.maximum across dimensions = [1]
      : (tensor<4x64xf32>, tensor<f32>) -> tensor<4xf32>
  %maxes = stablehlo.broadcast_in_dim %max, dims = [0] : (tensor<4xf32>) -> tensor<4x64xf32>
  %shifted = stablehlo.subtract %x, %maxes : tensor<4x64xf32>
  %e = stablehlo.exponential %shifted : tensor<4x64xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<4x64xf32>, tensor<f32>) -> tensor<4xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<4xf32>) -> tensor<4x64xf32>
  %y = stablehlo.divide %e, %sums : tensor<4x64xf32>
  return %y : tensor<4x64xf32>
}

//--- optimizer.mlir
// The updates of two parameters are interleaved, and a scalar is computed between their halves.
// CHECK:      arguments @[[W:[0-9]+]] @[[V:[0-9]+]] @[[MW:[0-9]+]] @[[MV:[0-9]+]]
// CHECK-NEXT: launch kernel0 @{{[0-9]+}} -> @[[RATE:[0-9]+]]
// CHECK-NEXT: launch [[UPDATE:kernel.]] @[[MW]] @{{[0-9]+}} @[[W]] @[[RATE]] -> @[[MW]] @[[W]]
// CHECK-NEXT: launch [[UPDATE]] @[[MV]] @{{[0-9]+}} @[[V]] @[[RATE]] -> @[[MV]] @[[V]]
// CHECK-NEXT: results @[[W]] @[[V]] @[[MW]] @[[MV]]
func.func @main(%w: tensor<64xf32> {shoal.state = 0}, %v: tensor<64xf32> {shoal.state = 1},
                %mw: tensor<64xf32> {shoal.state = 2}, %mv: tensor<64xf32> {shoal.state = 3},
                %gw: tensor<64xf32>, %gv: tensor<64xf32>, %t: tensor<f32>)
    -> (tensor<64xf32>, tensor<64xf32>, tensor<64xf32>, tensor<64xf32>) {
  %mw1 = stablehlo.add %mw, %gw : tensor<64xf32>
  %mv1 = stablehlo.add %mv, %gv : tensor<64xf32>
  %rate = stablehlo.power %t, %t : tensor<f32>
  %rates = stablehlo.broadcast_in_dim %rate, dims = [] : (tensor<f32>) -> tensor<64xf32>
  %dw = stablehlo.multiply %mw1, %rates : tensor<64xf32>
  %dv = stablehlo.multiply %mv1, %rates : tensor<64xf32>
  %w1 = stablehlo.subtract %w, %dw : tensor<64xf32>
  %v1 = stablehlo.subtract %v, %dv : tensor<64xf32>
  return %w1, %v1, %mw1, %mv1 : tensor<64xf32>, tensor<64xf32>, tensor<64xf32>, tensor<64xf32>
}

//--- pieces.mlir
// Heads that are transposed and joined are still read by whole vectors.
// CHECK-COUNT-2: load <16 x float>
// CHECK:         store <16 x float>
func.func @main(%heads: tensor<3x5x16xf32>, %rest: tensor<5x32xf32>) -> tensor<5x80xf32> {
  %t = stablehlo.transpose %heads, dims = [1, 0, 2] : (tensor<3x5x16xf32>) -> tensor<5x3x16xf32>
  %flat = stablehlo.reshape %t : (tensor<5x3x16xf32>) -> tensor<5x48xf32>
  %y = stablehlo.concatenate %flat, %rest, dim = 1 : (tensor<5x48xf32>, tensor<5x32xf32>) -> tensor<5x80xf32>
  return %y : tensor<5x80xf32>
}

//--- pairs.mlir
// Every other element is picked from two whole vectors.
// CHECK-COUNT-2: load <16 x float>
// CHECK:         store <16 x float>
func.func @main(%x: tensor<4x64xf32>) -> tensor<4x32xf32> {
  %y = stablehlo.slice %x [0:4, 1:64:2] : (tensor<4x64xf32>) -> tensor<4x32xf32>
  return %y : tensor<4x32xf32>
}
