// RUN: shoal-opt %s -shoal-serialize-chunks | FileCheck %s

// CHECK: spmd.mesh = #spmd.mesh<data = 2>
// CHECK: shoal.micro_batches = 4
// CHECK: %[[TOTAL:.*]] = scf.for
// CHECK:   tensor.extract_slice
// CHECK:   arith.addf
// CHECK:   scf.yield
// CHECK-NOT: shoal.chunk
// CHECK: spmd.all_reduce sum %[[TOTAL]] over ["data"]

#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
module attributes {spmd.mesh = #spmd.mesh<data = 2, shoal.chunk = 4>} {
  func.func @main(%arg0: tensor<4x3xf32> {spmd.global_type = tensor<8x3xf32>, spmd.placement = #spmd.layout<shard(0), replicate>}) -> (tensor<3xf32> {spmd.global_type = tensor<3xf32>, spmd.placement = #spmd.layout<replicate, replicate>}) attributes {spmd.partitioned} {
    %cst = arith.constant dense<0.000000e+00> : tensor<3xf32>
    %0 = spmd.local_slice %arg0 over ["shoal.chunk"] dim 0 : tensor<4x3xf32> -> tensor<1x3xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["reduction", "parallel"]} ins(%0 : tensor<1x3xf32>) outs(%cst : tensor<3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %4 = arith.addf %out, %in : f32
      linalg.yield %4 : f32
    } -> tensor<3xf32>
    %2 = spmd.all_reduce sum %1 over ["shoal.chunk"] : tensor<3xf32> -> tensor<3xf32>
    %3 = spmd.all_reduce sum %2 over ["data"] : tensor<3xf32> -> tensor<3xf32>
    return %3 : tensor<3xf32>
  }
}
