// RUN: shoal-opt %s -split-input-file -verify-diagnostics -shoal-analyze -shoal-select-strategy="mesh=2x2 strategy=fsdp" | FileCheck %s

// The pinned axis splits the model, so the batch stays off it, and the momentum follows the weight.
// CHECK-LABEL: module @tensor_parallel
// CHECK: %arg0: {{[^#]*}}#spmd.layout<shard(1), shard(0)>}
// CHECK-SAME: %arg1: {{[^#]*}}#spmd.layout<shard(1), shard(0)>}
// CHECK-SAME: %arg2: {{.*}}#spmd.layout<shard(0), replicate>})
module @tensor_parallel {
  func.func @main(%w: tensor<4x4xf32> {spmd.placement = #spmd.layout<?, shard(0)>}, %momentum: tensor<4x4xf32>, %x: tensor<8x4xf32>) -> (tensor<4x4xf32>, tensor<4x4xf32>) {
    %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32>
    %dw = stablehlo.dot_general %x, %y, contracting_dims = [0] x [0] : (tensor<8x4xf32>, tensor<8x4xf32>) -> tensor<4x4xf32>
    %m = stablehlo.add %momentum, %dw : tensor<4x4xf32>
    %new = stablehlo.subtract %w, %m : tensor<4x4xf32>
    return %new, %m : tensor<4x4xf32>, tensor<4x4xf32>
  }
}

// -----

// CHECK-LABEL: module @layers_stay_whole
// CHECK: %arg0: {{[^#]*}}#spmd.layout<shard(1), shard(1)>}
module @layers_stay_whole {
  func.func @main(%stack: tensor<4x4x4xf32>, %x: tensor<8x4xf32>) -> tensor<8x4xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %end = arith.constant 4 : index
    %y = scf.for %i = %c0 to %end step %c1 iter_args(%h = %x) -> tensor<8x4xf32> {
      %w = tensor.extract_slice %stack[%i, 0, 0] [1, 4, 4] [1, 1, 1] : tensor<4x4x4xf32> to tensor<4x4xf32>
      %next = stablehlo.dot_general %h, %w, contracting_dims = [1] x [0] : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32>
      scf.yield %next : tensor<8x4xf32>
    }
    return %y : tensor<8x4xf32>
  }
}

// -----

// CHECK-LABEL: module @strategy_of_one_argument
// CHECK: %arg0: {{[^#]*}}#spmd.layout<replicate, replicate>}
module @strategy_of_one_argument {
  func.func @main(%w: tensor<4x4xf32> {shoal.strategy = "ddp"}, %x: tensor<8x4xf32>) -> tensor<8x4xf32> {
    %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32>
    return %y : tensor<8x4xf32>
  }
}

// -----

// expected-error @+1 {{but the result that replaces it}}
func.func @main(%w: tensor<4xf32> {shoal.state = 0, spmd.placement = #spmd.layout<shard(0), ?>})
    -> (tensor<4xf32> {spmd.placement = #spmd.layout<replicate, ?>}) {
  return %w : tensor<4xf32>
}

// -----

// expected-error @+1 {{needs one placement for each axis}}
func.func @main(%w: tensor<4xf32> {spmd.placement = #spmd.layout<shard(0)>}) -> tensor<4xf32> {
  return %w : tensor<4xf32>
}
