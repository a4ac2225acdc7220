// RUN: shoal-opt %s -shoal-parallelize="ranks=2 strategy=fsdp bucket-bytes=64" | FileCheck %s
// RUN: shoal-opt %s -shoal-parallelize="ranks=2 strategy=fsdp bucket-bytes=64 overlap=false" | FileCheck %s --check-prefix=PLAIN
// RUN: shoal-opt %s -shoal-parallelize="ranks=2 strategy=fsdp" | FileCheck %s --check-prefix=ONE

// Each layer's gather runs during the layer before it, and no earlier.
// CHECK: spmd.all_gather %arg0
// CHECK: %[[B:.+]] = spmd.all_gather start %arg1
// CHECK-NOT: spmd.all_gather
// CHECK: arith.mulf
// CHECK: spmd.wait %[[B]]
// CHECK: %[[C:.+]] = spmd.all_gather start %arg2
// CHECK: arith.mulf
// CHECK: spmd.wait %[[C]]

// PLAIN-COUNT-3: spmd.all_gather %arg
// ONE: spmd.all_gather %arg0, %arg1, %arg2
func.func @main(%a: tensor<4x4xf32>, %b: tensor<4x4xf32>, %c: tensor<4x4xf32>, %x: tensor<8x4xf32> {shoal.batch = #spmd.shard<0>}) -> tensor<8x4xf32> {
  %0 = stablehlo.dot_general %x, %a, contracting_dims = [1] x [0] : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32>
  %1 = stablehlo.dot_general %0, %b, contracting_dims = [1] x [0] : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32>
  %2 = stablehlo.dot_general %1, %c, contracting_dims = [1] x [0] : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32>
  return %2 : tensor<8x4xf32>
}
