// RUN: shoal-opt %s -split-input-file | shoal-opt -split-input-file | FileCheck %s
// RUN: shoal-opt %s -split-input-file -mlir-print-op-generic | shoal-opt -split-input-file | FileCheck %s

// CHECK: spmd.mesh = #spmd.mesh<data = 2, "tensor parallel" = 3, stage = 1>
// CHECK-LABEL: func.func @layouts(
// CHECK-SAME: spmd.placement = #spmd.layout<shard(0, outer 3, inner 2), ?, replicate>
// CHECK: spmd.pin %{{.+}} <?, shard(1), ?> : tensor<24x4xf32>
// CHECK: spmd.redistribute %{{.+}} from <partial(avg), shard(1), replicate> to <shard(0), shard(0), partial(max)>
module attributes {spmd.mesh = #spmd.mesh<data = 2, "tensor parallel" = 3, stage = 1>} {
  func.func @layouts(%x: tensor<24x4xf32> {spmd.placement = #spmd.layout<shard(0, outer 3, inner 2), ?, replicate>}) {
    %y = spmd.pin %x <?, shard(1), ?> : tensor<24x4xf32>
    %z = spmd.redistribute %y from <partial(avg), shard(1), replicate> to <shard(0), shard(0), partial(max)> : tensor<24x4xf32>
    return
  }
}

// -----

// CHECK-LABEL: func.func @collectives(
// CHECK: spmd.rank_index over ["a", "b"]
// CHECK: spmd.local_slice %{{.+}} over ["b"] dim 0 : tensor<6x2xf32> -> tensor<2x2xf32>
// CHECK: spmd.all_reduce sum %{{.+}}, %{{.+}} over ["a"]
// CHECK: spmd.all_gather %{{.+}} over ["a", "b"] dims [1] : tensor<6x2xf32> -> tensor<6x12xf32>
// CHECK: spmd.reduce_scatter max %{{.+}} over ["b"] dims [0]
// CHECK: spmd.all_to_all %{{.+}} over ["a"] dims [1]
// CHECK: spmd.broadcast %{{.+}} over ["b"] root 2
// CHECK: spmd.reduce umin %{{.+}} over ["b"] root 1
// CHECK: spmd.scatter %{{.+}} over ["a"] dims [0] root 0
// CHECK: spmd.gather %{{.+}} over ["a"] dims [0] root 1
// CHECK: %[[PENDING:.+]] = spmd.permute start %{{.+}} over ["b"] sources [2, 0, -1]
// CHECK: spmd.wait %[[PENDING]]
module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @collectives(%x: tensor<6x2xf32>, %n: tensor<i32>) {
    %i = spmd.rank_index over ["a", "b"]
    %0 = spmd.local_slice %x over ["b"] dim 0 : tensor<6x2xf32> -> tensor<2x2xf32>
    %1:2 = spmd.all_reduce sum %x, %n over ["a"] : tensor<6x2xf32>, tensor<i32> -> tensor<6x2xf32>, tensor<i32>
    %2 = spmd.all_gather %x over ["a", "b"] dims [1] : tensor<6x2xf32> -> tensor<6x12xf32>
    %3 = spmd.reduce_scatter max %x over ["b"] dims [0] : tensor<6x2xf32> -> tensor<2x2xf32>
    %4 = spmd.all_to_all %x over ["a"] dims [1] : tensor<6x2xf32> -> tensor<6x2xf32>
    %5 = spmd.broadcast %x over ["b"] root 2 : tensor<6x2xf32> -> tensor<6x2xf32>
    %6 = spmd.reduce umin %n over ["b"] root 1 : tensor<i32> -> tensor<i32>
    %7 = spmd.scatter %x over ["a"] dims [0] root 0 : tensor<6x2xf32> -> tensor<3x2xf32>
    %8 = spmd.gather %x over ["a"] dims [0] root 1 : tensor<6x2xf32> -> tensor<12x2xf32>
    %9 = spmd.permute start %x over ["b"] sources [2, 0, -1] : tensor<6x2xf32> -> tensor<6x2xf32>
    %10 = spmd.wait %9 : tensor<6x2xf32> -> tensor<6x2xf32>
    return
  }
}
