// RUN: shoal-opt %s -shoal-infer-state -split-input-file | FileCheck %s

// CHECK-LABEL: func.func @leading_types_match(
// CHECK-SAME: %arg0: tensor<4xf32> {shoal.state = 0 : i64}, %arg1: tensor<8x4xf32>, %arg2: tensor<f32>)
func.func @leading_types_match(%w: tensor<4xf32>, %x: tensor<8x4xf32>, %s: tensor<f32>)
    -> (tensor<4xf32>, tensor<f32>, tensor<f32>) {
  return %w, %s, %s : tensor<4xf32>, tensor<f32>, tensor<f32>
}

// -----

// CHECK-LABEL: func.func @no_other_argument_remains(
// CHECK-NOT: shoal.state
func.func @no_other_argument_remains(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}

// -----

// CHECK-LABEL: func.func @aliases_then_donors(
// CHECK-SAME: %arg0: tensor<4xf32>,
// CHECK-SAME: %arg1: tensor<4xf32> {jax.buffer_donor = true, shoal.state = 1 : i64}
// CHECK-SAME: %arg2: tensor<4xf32> {shoal.state = 0 : i64, tf.aliasing_output = 0 : i32}
// CHECK-SAME: %arg3: tensor<4xi32> {jax.buffer_donor = true})
func.func @aliases_then_donors(%a: tensor<4xf32>, %b: tensor<4xf32> {jax.buffer_donor = true},
    %c: tensor<4xf32> {tf.aliasing_output = 0 : i32}, %d: tensor<4xi32> {jax.buffer_donor = true})
    -> (tensor<4xf32>, tensor<4xf32>) {
  return %c, %b : tensor<4xf32>, tensor<4xf32>
}

// -----

// CHECK-LABEL: func.func @a_batch_is_never_state(
// CHECK-NOT: shoal.state
func.func @a_batch_is_never_state(
    %x: tensor<4xf32> {shoal.batch = #spmd.shard<0>, tf.aliasing_output = 0 : i32}) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}
