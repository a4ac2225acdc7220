// RUN: split-file %s %t
// DEFINE: %{lower} = --shoal-import-stablehlo --shoal-normalize --shoal-simplify --shoal-lower
// RUN: shoal-opt %t/heads.mlir %{lower} | FileCheck %t/heads.mlir
// RUN: shoal-opt %t/no-fit.mlir %{lower} | FileCheck %t/no-fit.mlir
// RUN: shoal-opt %t/degenerate.mlir %{lower} | FileCheck %t/degenerate.mlir

//--- heads.mlir
// Queries and keys are read where the projection left them.
// CHECK-NOT: call
// CHECK:     kernel.matmul [2, 5, 5, 4] %arg0 at 0 [4, 16, 1], %arg0 at 8 [4, 1, 16] into [25, 5, 1]
// CHECK-NOT: call
func.func @main(%qk: tensor<5x16xf32>) -> tensor<2x5x5xf32> {
  %q = stablehlo.slice %qk [0:5, 0:8] : (tensor<5x16xf32>) -> tensor<5x8xf32>
  %k = stablehlo.slice %qk [0:5, 8:16] : (tensor<5x16xf32>) -> tensor<5x8xf32>
  %qs = stablehlo.reshape %q : (tensor<5x8xf32>) -> tensor<5x2x4xf32>
  %ks = stablehlo.reshape %k : (tensor<5x8xf32>) -> tensor<5x2x4xf32>
  %kt = stablehlo.transpose %ks, dims = [1, 2, 0] : (tensor<5x2x4xf32>) -> tensor<2x4x5xf32>
  %s = stablehlo.dot_general %qs, %kt, batching_dims = [1] x [0], contracting_dims = [2] x [1]
      : (tensor<5x2x4xf32>, tensor<2x4x5xf32>) -> tensor<2x5x5xf32>
  return %s : tensor<2x5x5xf32>
}

//--- no-fit.mlir
// The summed dimensions of the left operand lie on both sides of the kept one.
// CHECK: %[[COPY:.+]] = call @kernel0(%arg0)
// CHECK: kernel.matmul [3, 5, 8] %[[COPY]] at 0 [8, 1], %arg1 at 0 [5, 1]
func.func @main(%x: tensor<2x3x4xf32>, %w: tensor<2x4x5xf32>) -> tensor<3x5xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [0, 2] x [0, 1]
      : (tensor<2x3x4xf32>, tensor<2x4x5xf32>) -> tensor<3x5xf32>
  return %y : tensor<3x5xf32>
}

//--- degenerate.mlir
// CHECK-NOT:     kernel.matmul
// CHECK-COUNT-2: kernel.reduce
func.func @main(%x: tensor<9xf32>, %i: tensor<3x3xi32>) -> (tensor<f32>, tensor<3x3xi32>) {
  %dot = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0]
      : (tensor<9xf32>, tensor<9xf32>) -> tensor<f32>
  %square = stablehlo.dot_general %i, %i, contracting_dims = [1] x [0]
      : (tensor<3x3xi32>, tensor<3x3xi32>) -> tensor<3x3xi32>
  return %dot, %square : tensor<f32>, tensor<3x3xi32>
}
