// RUN: shoal-opt %s -split-input-file -shoal-analyze -shoal-select-strategy="mesh=2x2 strategy=fsdp" -shoal-propagate-placements -shoal-quantize="quantize=gradients=int4,weights=int8 error-feedback" | FileCheck %s
// RUN: shoal-opt %s -split-input-file -shoal-analyze -shoal-select-strategy="mesh=2x2 strategy=fsdp" -shoal-propagate-placements -shoal-quantize="quantize=gradients=int4,weights=int8 error-feedback" -shoal-partition | FileCheck %s --check-prefix=OPS
// RUN: shoal-opt %s -split-input-file -shoal-parallelize="mesh=2x2 strategy=fsdp quantize=gradients=int4,weights=int8 error-feedback" | FileCheck %s --check-prefix=EXPANDED
// RUN: shoal-opt %s -split-input-file -shoal-parallelize="mesh=2x2 strategy=fsdp secondary-shards" | FileCheck %s --check-prefix=SECONDARY

// CHECK: spmd.redistribute %arg0 {{.*}} bits 8 :
// CHECK: spmd.redistribute {{.*}} to <shard(0), shard(0)> bits 4 feedback :
// OPS: spmd.quantized_all_gather %arg0 over ["outer", "inner"] dim 0 bits 8 : tensor<16x32xf32> -> tensor<64x32xf32>
// OPS: spmd.quantized_reduce_scatter %{{.+}} over ["outer", "inner"] dim 0 bits 4 feedback : tensor<64x32xf32> -> tensor<16x32xf32>
// EXPANDED: %arg3: tensor<1x8x256xi8> {{{[^}]*}}shoal.role = "error_feedback"
// EXPANDED-SAME: %arg5: tensor<1x4x256xi8>
// EXPANDED: spmd.all_gather {{.*}} -> tensor<8x256xi8>
// EXPANDED: spmd.all_to_all {{.*}} over ["inner"] dims [0] : tensor<8x128xi8>
// EXPANDED: spmd.all_to_all {{.*}} over ["outer"] dims [0] : tensor<4x128xi8>
// SECONDARY: %arg0: tensor<32x16xf32>
// SECONDARY: spmd.all_gather %arg0 over ["outer"] dims [1]
// SECONDARY: spmd.all_gather %{{.+}} over ["inner"] dims [0]
// SECONDARY: spmd.reduce_scatter sum %{{.+}} over ["inner"] dims [0]
// SECONDARY: spmd.reduce_scatter sum %{{.+}} over ["outer"] dims [1]
func.func @main(%w: tensor<64x32xf32>, %x: tensor<8x64xf32>) -> tensor<64x32xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<8x64xf32>, tensor<64x32xf32>) -> tensor<8x32xf32>
  %dw = stablehlo.dot_general %x, %y, contracting_dims = [0] x [0] : (tensor<8x64xf32>, tensor<8x32xf32>) -> tensor<64x32xf32>
  %new = stablehlo.subtract %w, %dw : tensor<64x32xf32>
  return %new : tensor<64x32xf32>
}

// -----

// CHECK-LABEL: module @vectors_and_small_tensors_stay_exact
// CHECK-NOT: bits
module @vectors_and_small_tensors_stay_exact {
  func.func @main(%bias: tensor<4096xf32> {shoal.state = 0}, %w: tensor<4x4xf32> {shoal.state = 1}, %x: tensor<8x4096xf32> {shoal.batch = #spmd.shard<0>}, %z: tensor<8x4xf32> {shoal.batch = #spmd.shard<0>}) -> (tensor<4096xf32>, tensor<4x4xf32>, tensor<8x4096xf32>) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %wide = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<4096xf32>) -> tensor<8x4096xf32>
    %y = stablehlo.add %x, %wide : tensor<8x4096xf32>
    %db = stablehlo.reduce(%y init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<8x4096xf32>, tensor<f32>) -> tensor<4096xf32>
    %h = stablehlo.dot_general %z, %w, contracting_dims = [1] x [0] : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32>
    %dw = stablehlo.dot_general %z, %h, contracting_dims = [0] x [0] : (tensor<8x4xf32>, tensor<8x4xf32>) -> tensor<4x4xf32>
    return %db, %dw, %y : tensor<4096xf32>, tensor<4x4xf32>, tensor<8x4096xf32>
  }
}
