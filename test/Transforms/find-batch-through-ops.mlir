// RUN: shoal-opt %s -split-input-file -shoal-import -shoal-find-batch | FileCheck %s

// CHECK-LABEL: module @flattened_time_major
// CHECK: prim.reshape {{.*}}shoal.batch = {{\[\[}}#spmd.shard<0, outer 5, inner 3>]]
module @flattened_time_major {
  func.func @main(%x: tensor<5x4x3xf32> {shoal.batch = #spmd.shard<1>}) -> tensor<60xf32> {
    %0 = stablehlo.reshape %x : (tensor<5x4x3xf32>) -> tensor<60xf32>
    return %0 : tensor<60xf32>
  }
}

// -----

// The loop indexes the 3, so the batch is the 8 of 3 x 8.
// CHECK-LABEL: module @micro_batches
// CHECK: %arg1: tensor<24x2xf32> {shoal.batch = #spmd.shard<0, outer 3>}
module @micro_batches {
  func.func @main(%w: tensor<2x2xf32> {shoal.state = 0}, %x: tensor<24x2xf32>) -> tensor<2x2xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %micro = stablehlo.reshape %x : (tensor<24x2xf32>) -> tensor<3x8x2xf32>
    %new = scf.for %i = %c0 to %c3 step %c1 iter_args(%sum = %w) -> tensor<2x2xf32> {
      %rows = tensor.extract_slice %micro[%i, 0, 0] [1, 8, 2] [1, 1, 1] : tensor<3x8x2xf32> to tensor<8x2xf32>
      %g = stablehlo.dot_general %rows, %rows, contracting_dims = [0] x [0] : (tensor<8x2xf32>, tensor<8x2xf32>) -> tensor<2x2xf32>
      %next = stablehlo.add %sum, %g : tensor<2x2xf32>
      scf.yield %next : tensor<2x2xf32>
    }
    return %new : tensor<2x2xf32>
  }
}

// -----

// CHECK-LABEL: module @joined_batches
// CHECK: %arg1: tensor<4x2xf32> {shoal.batch = #spmd.shard<0>}, %arg2: tensor<4x2xf32> {shoal.batch = #spmd.shard<0>}
// CHECK: tensor.concat {{.*}}shoal.batch = {{\[\[}}#spmd.shard<0, outer 2>]]
module @joined_batches {
  func.func @main(%w: tensor<2x2xf32> {shoal.state = 0}, %a: tensor<4x2xf32>, %b: tensor<4x2xf32>) -> (tensor<2x2xf32>, tensor<8x2xf32>) {
    %x = stablehlo.concatenate %a, %b, dim = 0 : (tensor<4x2xf32>, tensor<4x2xf32>) -> tensor<8x2xf32>
    %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<8x2xf32>, tensor<2x2xf32>) -> tensor<8x2xf32>
    return %w, %y : tensor<2x2xf32>, tensor<8x2xf32>
  }
}

// -----

// CHECK-LABEL: module @towers_that_never_meet
// CHECK: %arg1: tensor<4x2xf32> {shoal.batch = #spmd.shard<0>}, %arg2: tensor<2x6xf32> {shoal.batch = #spmd.shard<1>}
module @towers_that_never_meet {
  func.func @main(%w: tensor<2x2xf32> {shoal.state = 0}, %a: tensor<4x2xf32>, %b: tensor<2x6xf32>) -> (tensor<2x2xf32>, tensor<4x2xf32>, tensor<2x6xf32>) {
    %y = stablehlo.dot_general %a, %w, contracting_dims = [1] x [0] : (tensor<4x2xf32>, tensor<2x2xf32>) -> tensor<4x2xf32>
    %z = stablehlo.dot_general %w, %b, contracting_dims = [1] x [0] : (tensor<2x2xf32>, tensor<2x6xf32>) -> tensor<2x6xf32>
    %u = stablehlo.add %w, %w : tensor<2x2xf32>
    return %u, %y, %z : tensor<2x2xf32>, tensor<4x2xf32>, tensor<2x6xf32>
  }
}

// -----

// Batch and sequence cover the same work, but splitting the sequence would need a gather.
// CHECK-LABEL: module @tie_goes_to_the_least_sent
// CHECK: %arg0: tensor<4x4x4xf32> {shoal.batch = #spmd.shard<1>}
module @tie_goes_to_the_least_sent {
  func.func @main(%x: tensor<4x4x4xf32>) -> tensor<4x4x4xf32> {
    %scores = stablehlo.dot_general %x, %x, batching_dims = [1] x [1], contracting_dims = [2] x [2] : (tensor<4x4x4xf32>, tensor<4x4x4xf32>) -> tensor<4x4x4xf32>
    return %scores : tensor<4x4x4xf32>
  }
}

// -----

// CHECK-LABEL: module @lookup_and_its_gradient
// CHECK: %arg1: tensor<6x1xi32> {shoal.batch = #spmd.shard<0>}
// CHECK: prim.gather {{.*}}shoal.batch = {{\[\[}}#spmd.shard<0>]]
// CHECK: prim.scatter {{.*}}shoal.batch_reduction
module @lookup_and_its_gradient {
  func.func @main(%table: tensor<6x6xf32> {shoal.state = 0}, %ids: tensor<6x1xi32>) -> tensor<6x6xf32> {
    %rows = "stablehlo.gather"(%table, %ids) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 6>}> : (tensor<6x6xf32>, tensor<6x1xi32>) -> tensor<6x6xf32>
    %new = "stablehlo.scatter"(%table, %ids, %rows) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      %sum = stablehlo.add %a, %b : tensor<f32>
      stablehlo.return %sum : tensor<f32>
    }) : (tensor<6x6xf32>, tensor<6x1xi32>, tensor<6x6xf32>) -> tensor<6x6xf32>
    return %new : tensor<6x6xf32>
  }
}

// -----

// CHECK-LABEL: module @convolution_and_its_gradient
// CHECK: %arg1: tensor<3x3x3xf32> {shoal.batch = #spmd.shard<2>}
// CHECK: prim.convolution {{.*}}shoal.batch = {{\[\[}}#spmd.shard<0>]]
// CHECK: prim.convolution {{.*}}shoal.batch_reduction
module @convolution_and_its_gradient {
  func.func @main(%k: tensor<1x3x3xf32> {shoal.state = 0}, %x: tensor<3x3x3xf32>) -> tensor<1x3x3xf32> {
    %y = stablehlo.convolution(%x, %k) dim_numbers = [0, f, b]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<3x3x3xf32>, tensor<1x3x3xf32>) -> tensor<3x3x3xf32>
    %dk = stablehlo.convolution(%x, %y) dim_numbers = [0, b, f]x[i, 0, o]->[0, b, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<3x3x3xf32>, tensor<3x3x3xf32>) -> tensor<1x3x3xf32>
    return %dk : tensor<1x3x3xf32>
  }
}

// -----

// CHECK-LABEL: module @all_is_state
// CHECK-NOT: shoal.batch
module @all_is_state {
  func.func @main(%w: tensor<4x4xf32> {shoal.state = 0}) -> tensor<4x4xf32> {
    %new = stablehlo.dot_general %w, %w, contracting_dims = [1] x [0] : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    return %new : tensor<4x4xf32>
  }
}

// -----

// The 32 slots have more work than the 4 rows, but only the rows are in an argument.
// CHECK-LABEL: module @rows_dispatched_to_slots
// CHECK: %arg1: tensor<4x2xf32> {shoal.batch = #spmd.shard<0>}
module @rows_dispatched_to_slots {
  func.func @main(%w: tensor<2x2xf32> {shoal.state = 0}, %x: tensor<4x2xf32>) -> tensor<2x2xf32> {
    %rows = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<4x2xf32>, tensor<2x2xf32>) -> tensor<4x2xf32>
    %routes = stablehlo.iota dim = 1 : tensor<4x32xf32>
    %slots = stablehlo.dot_general %routes, %rows, contracting_dims = [0] x [0] : (tensor<4x32xf32>, tensor<4x2xf32>) -> tensor<32x2xf32>
    %dw = stablehlo.dot_general %slots, %slots, contracting_dims = [0] x [0] : (tensor<32x2xf32>, tensor<32x2xf32>) -> tensor<2x2xf32>
    %new = stablehlo.subtract %w, %dw : tensor<2x2xf32>
    return %new : tensor<2x2xf32>
  }
}
