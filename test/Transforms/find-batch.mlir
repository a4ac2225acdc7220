// RUN: shoal-opt %s -split-input-file -shoal-normalize -shoal-find-batch | FileCheck %s

// Every length is 8, so only the ops can tell the batch from the features.
// CHECK-LABEL: func.func @main(
// CHECK-SAME: %arg0: tensor<8x8xf32> {shoal.state = 0 : i64},
// CHECK-SAME: %arg1: tensor<8x8xf32> {shoal.batch = #spmd.shard<1>})
// CHECK: linalg.generic {{.*}}shoal.batch = {{\[\[}}#spmd.shard<1>]]
// CHECK: linalg.generic {{.*}}shoal.batch_reduction
!t = tensor<8x8xf32>
func.func @main(%w: !t {shoal.state = 0}, %x: !t) -> !t {
  %zero = arith.constant dense<0.0> : !t
  %y = linalg.matmul ins(%w, %x : !t, !t) outs(%zero : !t) -> !t
  %dw = linalg.contract
      indexing_maps = [affine_map<(i, j, b) -> (i, b)>, affine_map<(i, j, b) -> (j, b)>, affine_map<(i, j, b) -> (i, j)>]
      ins(%y, %x : !t, !t) outs(%zero : !t) -> !t
  %new = arith.subf %w, %dw : !t
  return %new : !t
}
