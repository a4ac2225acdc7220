// RUN: shoal-opt %s -shoal-partition | FileCheck %s --implicit-check-not="spmd.all_"

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  // CHECK-LABEL: func.func @gather_drops_padding(
  // CHECK: spmd.all_gather %arg0 over ["b"] dims [1] : tensor<6x2xf32> -> tensor<6x6xf32>
  // CHECK: tensor.extract_slice %{{.+}}[0, 0] [6, 5]
  func.func @gather_drops_padding(%x: tensor<6x5xf32> {spmd.placement = #spmd.layout<replicate, shard(1)>})
      -> (tensor<6x5xf32> {spmd.placement = #spmd.layout<replicate, replicate>}) {
    %y = spmd.redistribute %x from <replicate, shard(1)> to <replicate, replicate> : tensor<6x5xf32>
    return %y : tensor<6x5xf32>
  }

  // CHECK-LABEL: func.func @slice_pads(
  // CHECK: prim.pad {{.*}} high [0, 1]
  // CHECK: spmd.local_slice %{{.+}} over ["a"] dim 1 : tensor<6x6xf32> -> tensor<6x3xf32>
  func.func @slice_pads(%x: tensor<6x5xf32> {spmd.placement = #spmd.layout<replicate, replicate>})
      -> (tensor<6x5xf32> {spmd.placement = #spmd.layout<shard(1), replicate>}) {
    %y = spmd.redistribute %x from <replicate, replicate> to <shard(1), replicate> : tensor<6x5xf32>
    return %y : tensor<6x5xf32>
  }

  // CHECK-LABEL: func.func @outer_factor(
  // CHECK: prim.reshape %arg0 : tensor<3x5xf32> -> tensor<3x1x5xf32>
  // CHECK: spmd.all_gather %{{.+}} over ["a"] dims [1]
  // CHECK: prim.reshape
  func.func @outer_factor(%x: tensor<6x5xf32> {spmd.placement = #spmd.layout<shard(0, outer 3), replicate>})
      -> (tensor<6x5xf32> {spmd.placement = #spmd.layout<replicate, replicate>}) {
    %y = spmd.redistribute %x from <shard(0, outer 3), replicate> to <replicate, replicate> : tensor<6x5xf32>
    return %y : tensor<6x5xf32>
  }

  // CHECK-LABEL: func.func @both_axes_at_once(
  // CHECK: spmd.reduce_scatter sum %arg0 over ["a", "b"] dims [0] : tensor<6x5xf32> -> tensor<1x5xf32>
  func.func @both_axes_at_once(%x: tensor<6x5xf32> {spmd.placement = #spmd.layout<partial(sum), partial(sum)>})
      -> (tensor<6x5xf32> {spmd.placement = #spmd.layout<shard(0), shard(0)>}) {
    %y = spmd.redistribute %x from <partial(sum), partial(sum)> to <shard(0), shard(0)> : tensor<6x5xf32>
    return %y : tensor<6x5xf32>
  }

  // CHECK-LABEL: func.func @scatter_before_reducing(
  // CHECK: spmd.reduce_scatter sum %arg0 over ["b"]
  // CHECK: spmd.all_reduce sum %{{.+}} over ["a"] : tensor<2x5xf32>
  func.func @scatter_before_reducing(%x: tensor<6x5xf32> {spmd.placement = #spmd.layout<partial(sum), partial(sum)>})
      -> (tensor<6x5xf32> {spmd.placement = #spmd.layout<replicate, shard(0)>}) {
    %y = spmd.redistribute %x from <partial(sum), partial(sum)> to <replicate, shard(0)> : tensor<6x5xf32>
    return %y : tensor<6x5xf32>
  }

  // CHECK-LABEL: func.func @another_dimension(
  // CHECK: spmd.all_to_all %{{.+}} over ["a"] dims [1] : tensor<3x6xf32>
  // CHECK: prim.reshape {{.*}} -> tensor<6x3xf32>
  func.func @another_dimension(%x: tensor<6x5xf32> {spmd.placement = #spmd.layout<shard(0), replicate>})
      -> (tensor<6x5xf32> {spmd.placement = #spmd.layout<shard(1), replicate>}) {
    %y = spmd.redistribute %x from <shard(0), replicate> to <shard(1), replicate> : tensor<6x5xf32>
    return %y : tensor<6x5xf32>
  }

  // CHECK-LABEL: func.func @to_a_partial_product(
  // CHECK: spmd.rank_index over ["a"]
  // CHECK: arith.constant 1.0
  // CHECK: arith.select
  func.func @to_a_partial_product(%x: tensor<6x5xf32> {spmd.placement = #spmd.layout<replicate, replicate>})
      -> (tensor<6x5xf32> {spmd.placement = #spmd.layout<partial(prod), replicate>}) {
    %y = spmd.redistribute %x from <replicate, replicate> to <partial(prod), replicate> : tensor<6x5xf32>
    return %y : tensor<6x5xf32>
  }

  // CHECK-LABEL: func.func @copies_are_a_partial_maximum(
  // CHECK-NEXT: return %arg0
  func.func @copies_are_a_partial_maximum(%x: tensor<6x5xf32> {spmd.placement = #spmd.layout<replicate, replicate>})
      -> (tensor<6x5xf32> {spmd.placement = #spmd.layout<partial(max), replicate>}) {
    %y = spmd.redistribute %x from <replicate, replicate> to <partial(max), replicate> : tensor<6x5xf32>
    return %y : tensor<6x5xf32>
  }

  // CHECK-LABEL: func.func @another_reduction(
  // CHECK: spmd.all_reduce max
  // CHECK: arith.select
  func.func @another_reduction(%x: tensor<6x5xf32> {spmd.placement = #spmd.layout<partial(max), replicate>})
      -> (tensor<6x5xf32> {spmd.placement = #spmd.layout<partial(sum), replicate>}) {
    %y = spmd.redistribute %x from <partial(max), replicate> to <partial(sum), replicate> : tensor<6x5xf32>
    return %y : tensor<6x5xf32>
  }
}
