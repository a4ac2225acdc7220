// RUN: shoal-opt %s -split-input-file -shoal-analyze | FileCheck %s

// CHECK-LABEL: func.func @main(
// CHECK-SAME: %arg0: tensor<2x2xf32> {shoal.role = "parameter"
// CHECK-SAME: %arg1: tensor<2x2xf32> {shoal.role = "optimizer_state"
// CHECK-SAME: %arg2: tensor<8x2xf32> {{{.*}}shoal.role = "batch"}
// CHECK: shoal.role = "activation"
// CHECK: shoal.role = "gradient"
// CHECK-COUNT-2: shoal.role = "optimizer_state"
func.func @main(%w: tensor<2x2xf32>, %momentum: tensor<2x2xf32>, %x: tensor<8x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<8x2xf32>, tensor<2x2xf32>) -> tensor<8x2xf32>
  %dw = stablehlo.dot_general %x, %y, contracting_dims = [0] x [0] : (tensor<8x2xf32>, tensor<8x2xf32>) -> tensor<2x2xf32>
  %m = stablehlo.add %momentum, %dw : tensor<2x2xf32>
  %new = stablehlo.subtract %w, %m : tensor<2x2xf32>
  return %new, %m : tensor<2x2xf32>, tensor<2x2xf32>
}

// -----

// A mean over the batch that the batch goes on to use is no gradient.
// CHECK-LABEL: module @statistics
// CHECK: %arg0: tensor<2xf32> {shoal.role = "optimizer_state"
// CHECK-SAME: %arg1: tensor<2x2xf32> {shoal.role = "frozen_weight"}
// CHECK-SAME: %arg2: tensor<f32> {shoal.role = "other"}
// CHECK: shoal.role = "parameter"
// CHECK: shoal.batch_reduction, shoal.role = "activation"
module @statistics {
  func.func @main(%running: tensor<2xf32> {shoal.state = 0}, %frozen: tensor<2x2xf32>, %rate: tensor<f32>, %x: tensor<8x2xf32>) -> (tensor<2xf32>, tensor<8x2xf32>, tensor<f32>) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %w = stablehlo.tanh %frozen : tensor<2x2xf32>
    %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<8x2xf32>, tensor<2x2xf32>) -> tensor<8x2xf32>
    %mean = stablehlo.reduce(%y init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<8x2xf32>, tensor<f32>) -> tensor<2xf32>
    %wide = stablehlo.broadcast_in_dim %mean, dims = [1] : (tensor<2xf32>) -> tensor<8x2xf32>
    %centred = stablehlo.subtract %y, %wide : tensor<8x2xf32>
    %new = stablehlo.add %running, %mean : tensor<2xf32>
    return %new, %centred, %rate : tensor<2xf32>, tensor<8x2xf32>, tensor<f32>
  }
}

// -----

// CHECK-LABEL: module @index_limit_and_given_role
// CHECK: %arg0: tensor<50x2xf32> {shoal.role = "other"}
// CHECK-SAME: shoal.index_limit = 50
module @index_limit_and_given_role {
  func.func @main(%table: tensor<50x2xf32> {shoal.role = "other"}, %ids: tensor<8x1xi32> {shoal.batch = #spmd.shard<0>}) -> tensor<8x2xf32> {
    %rows = "stablehlo.gather"(%table, %ids) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 2>}> : (tensor<50x2xf32>, tensor<8x1xi32>) -> tensor<8x2xf32>
    return %rows : tensor<8x2xf32>
  }
}
