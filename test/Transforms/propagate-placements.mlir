// RUN: shoal-opt %s -split-input-file -verify-diagnostics -shoal-analyze -shoal-select-strategy="ranks=2 strategy=fsdp" -shoal-propagate-placements | FileCheck %s

// The weight is gathered, and its gradient scattered to the shard that is updated.
// CHECK-LABEL: func.func @main(
// CHECK: spmd.redistribute %arg0 from <shard(0)> to <replicate>
// CHECK: spmd.redistribute %{{.+}} from <partial(sum)> to <shard(0)>
// CHECK-NOT: spmd.redistribute
func.func @main(%w: tensor<2x2xf32>, %x: tensor<8x2xf32>) -> tensor<2x2xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<8x2xf32>, tensor<2x2xf32>) -> tensor<8x2xf32>
  %dw = stablehlo.dot_general %x, %y, contracting_dims = [0] x [0] : (tensor<8x2xf32>, tensor<8x2xf32>) -> tensor<2x2xf32>
  %new = stablehlo.subtract %w, %dw : tensor<2x2xf32>
  return %new : tensor<2x2xf32>
}

// -----

// CHECK-LABEL: module @cast_before_gathering
// CHECK: spmd.redistribute %{{.+}} from <shard(0)> to <replicate> : tensor<4x4xbf16>
module @cast_before_gathering {
  func.func @main(%w: tensor<4x4xf32>, %x: tensor<8x4xbf16> {shoal.batch = #spmd.shard<0>}) -> tensor<8x4xbf16> {
    %half = stablehlo.convert %w : (tensor<4x4xf32>) -> tensor<4x4xbf16>
    %y = stablehlo.dot_general %x, %half, contracting_dims = [1] x [0] : (tensor<8x4xbf16>, tensor<4x4xbf16>) -> tensor<8x4xbf16>
    return %y : tensor<8x4xbf16>
  }
}

// -----

// CHECK-LABEL: module @shards_cross_a_barrier
// CHECK-NOT: spmd.redistribute
// CHECK: %[[PAST:.+]]:2 = prim.barrier
// CHECK: spmd.redistribute %[[PAST]]#0 from <shard(0)> to <replicate>
module @shards_cross_a_barrier {
  func.func @main(%w: tensor<4x4xf32>, %x: tensor<8x4xf32> {shoal.batch = #spmd.shard<0>}) -> tensor<8x4xf32> {
    %late, %rows = stablehlo.optimization_barrier %w, %x : tensor<4x4xf32>, tensor<8x4xf32>
    %y = stablehlo.dot_general %rows, %late, contracting_dims = [1] x [0] : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32>
    return %y : tensor<8x4xf32>
  }
}

// -----

// A weight that other layers come between is gathered again; one whose uses are close is not.
// CHECK-LABEL: module @gathered_again_for_backward
// CHECK: spmd.redistribute %arg0
// CHECK: spmd.redistribute %arg1
// CHECK-NOT: spmd.redistribute %arg1
// CHECK: spmd.redistribute %arg0
module @gathered_again_for_backward {
  func.func @main(%a: tensor<4x4xf32>, %b: tensor<4x4xf32>, %x: tensor<8x4xf32> {shoal.batch = #spmd.shard<0>}) -> tensor<8x4xf32> {
    %0 = stablehlo.dot_general %x, %a, contracting_dims = [1] x [0] : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32>
    %1 = stablehlo.dot_general %0, %b, contracting_dims = [1] x [0] : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32>
    %2 = stablehlo.dot_general %1, %b, contracting_dims = [1] x [1] : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32>
    %3 = stablehlo.dot_general %2, %a, contracting_dims = [1] x [1] : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32>
    return %3 : tensor<8x4xf32>
  }
}

// -----

// CHECK-LABEL: module @tied_gradient_is_reduced_once
// CHECK-NOT: from <partial
// CHECK-COUNT-3: arith.addf
// CHECK: spmd.redistribute %{{.+}} from <partial(sum)> to <shard(0)>
// CHECK-NOT: from <partial
module @tied_gradient_is_reduced_once {
  func.func @main(%w: tensor<4x4xf32> {shoal.state = 0}, %x: tensor<8x4xf32> {shoal.batch = #spmd.shard<0>}, %y: tensor<8x4xf32> {shoal.batch = #spmd.shard<0>}) -> tensor<4x4xf32> {
    %first = stablehlo.dot_general %x, %y, contracting_dims = [0] x [0] : (tensor<8x4xf32>, tensor<8x4xf32>) -> tensor<4x4xf32>
    %second = stablehlo.dot_general %y, %x, contracting_dims = [0] x [0] : (tensor<8x4xf32>, tensor<8x4xf32>) -> tensor<4x4xf32>
    %dw = stablehlo.add %first, %second : tensor<4x4xf32>
    %new = stablehlo.subtract %w, %dw : tensor<4x4xf32>
    return %new : tensor<4x4xf32>
  }
}

// -----

// CHECK-LABEL: module @product_of_sums_is_not_linear
// CHECK-COUNT-2: spmd.redistribute %{{.+}} from <partial(sum)> to <replicate>
// CHECK: arith.mulf
module @product_of_sums_is_not_linear {
  func.func @main(%x: tensor<8xf32> {shoal.batch = #spmd.shard<0>}, %y: tensor<8xf32> {shoal.batch = #spmd.shard<0>}) -> tensor<f32> {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %a = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<f32>
    %b = stablehlo.reduce(%y init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<f32>
    %product = stablehlo.multiply %a, %b : tensor<f32>
    return %product : tensor<f32>
  }
}

// -----

// The gather leaves the loop with the op before it, and the sum is reduced after the loop.
// CHECK-LABEL: module @micro_batches
// CHECK: math.tanh
// CHECK: from <shard(0)> to <replicate>
// CHECK: %[[SUM:.+]] = scf.for
// CHECK-NOT: from <{{shard|partial}}
// CHECK: scf.yield
// CHECK: spmd.redistribute %[[SUM]] from <partial(sum)> to <shard(0)>
module @micro_batches {
  func.func @main(%w: tensor<4x4xf32> {shoal.state = 0}, %x: tensor<3x8x4xf32>) -> tensor<4x4xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %end = arith.constant 3 : index
    %zeros = arith.constant dense<0.0> : tensor<4x4xf32>
    %dw = scf.for %i = %c0 to %end step %c1 iter_args(%sum = %zeros) -> tensor<4x4xf32> {
      %rows = tensor.extract_slice %x[%i, 0, 0] [1, 8, 4] [1, 1, 1] : tensor<3x8x4xf32> to tensor<8x4xf32>
      %bounded = stablehlo.tanh %w : tensor<4x4xf32>
      %y = stablehlo.dot_general %rows, %bounded, contracting_dims = [1] x [0] : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32>
      %g = stablehlo.dot_general %rows, %y, contracting_dims = [0] x [0] : (tensor<8x4xf32>, tensor<8x4xf32>) -> tensor<4x4xf32>
      %next = stablehlo.add %sum, %g : tensor<4x4xf32>
      scf.yield %next : tensor<4x4xf32>
    }
    %new = stablehlo.subtract %w, %dw : tensor<4x4xf32>
    return %new : tensor<4x4xf32>
  }
}

// -----

// CHECK-LABEL: module @one_layer_at_a_time
// CHECK-NOT: from <shard
// CHECK: scf.for
// CHECK: from <shard({{.}})> to <replicate> : tensor<{{(1x)?}}4x4xf32>
// CHECK: from <partial(sum)> to <shard({{.}})> : tensor<{{(1x)?}}4x4xf32>
// CHECK: scf.yield
// CHECK-NOT: spmd.redistribute
module @one_layer_at_a_time {
  func.func @main(%stack: tensor<6x4x4xf32> {shoal.state = 0}, %x: tensor<8x4xf32>) -> tensor<6x4x4xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %end = arith.constant 6 : index
    %zeros = arith.constant dense<0.0> : tensor<6x4x4xf32>
    %dw = scf.for %i = %c0 to %end step %c1 iter_args(%all = %zeros) -> tensor<6x4x4xf32> {
      %w = tensor.extract_slice %stack[%i, 0, 0] [1, 4, 4] [1, 1, 1] : tensor<6x4x4xf32> to tensor<4x4xf32>
      %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32>
      %g = stablehlo.dot_general %x, %y, contracting_dims = [0] x [0] : (tensor<8x4xf32>, tensor<8x4xf32>) -> tensor<4x4xf32>
      %next = tensor.insert_slice %g into %all[%i, 0, 0] [1, 4, 4] [1, 1, 1] : tensor<4x4xf32> into tensor<6x4x4xf32>
      scf.yield %next : tensor<6x4x4xf32>
    }
    %new = stablehlo.subtract %stack, %dw : tensor<6x4x4xf32>
    return %new : tensor<6x4x4xf32>
  }
}

// -----

// CHECK-LABEL: module @no_rule_along_the_batch
// CHECK: %[[WHOLE:.+]] = spmd.redistribute %arg0 from <shard(0)> to <replicate>
// CHECK: prim.reverse %[[WHOLE]]
module @no_rule_along_the_batch {
  func.func @main(%x: tensor<8x4xf32> {shoal.batch = #spmd.shard<0>}) -> tensor<8x4xf32> {
    // expected-remark @+1 {{so every rank gathers it (128 bytes)}}
    %y = stablehlo.reverse %x, dims = [0] : tensor<8x4xf32>
    return %y : tensor<8x4xf32>
  }
}

// -----

// CHECK-LABEL: module @pinned_value
// CHECK: %[[MOVED:.+]] = spmd.redistribute %arg0 from <shard(0)> to <shard(1)>
// CHECK: spmd.pin %[[MOVED]] <shard(1)> {{.*}}spmd.placements = [#spmd.layout<shard(1)>]
module @pinned_value {
  func.func @main(%x: tensor<8x4xf32> {shoal.batch = #spmd.shard<0>}) -> tensor<8x4xf32> {
    %y = spmd.pin %x <shard(1)> : tensor<8x4xf32>
    return %y : tensor<8x4xf32>
  }
}
