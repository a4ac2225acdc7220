// RUN: shoal-opt %s -canonicalize -cse | FileCheck %s

!whole = tensor<8xf32>
!piece = tensor<2xf32>
module attributes {spmd.mesh = #spmd.mesh<data = 4, one = 1>} {
  // CHECK-LABEL: func.func @no_change(
  // CHECK-NEXT: return %arg0
  func.func @no_change(%x: !whole) -> !whole {
    %0 = spmd.redistribute %x from <shard(0), replicate> to <shard(0), replicate> : !whole
    return %0 : !whole
  }

  // CHECK-LABEL: func.func @two_in_a_row(
  // CHECK-NEXT: %[[Y:.+]] = spmd.redistribute %arg0 from <partial(sum), replicate> to <shard(0), replicate>
  // CHECK-NEXT: return %[[Y]]
  func.func @two_in_a_row(%x: !whole) -> !whole {
    %0 = spmd.redistribute %x from <partial(sum), replicate> to <replicate, replicate> : !whole
    %1 = spmd.redistribute %0 from <replicate, replicate> to <shard(0), replicate> : !whole
    return %1 : !whole
  }

  // CHECK-LABEL: func.func @there_and_back(
  // CHECK-NEXT: return %arg0
  func.func @there_and_back(%x: !whole) -> !whole {
    %0 = spmd.redistribute %x from <shard(0), replicate> to <replicate, replicate> : !whole
    %1 = spmd.redistribute %0 from <replicate, replicate> to <shard(0), replicate> : !whole
    return %1 : !whole
  }

  // CHECK-LABEL: func.func @shared_sum_is_reduced_once(
  // CHECK-NEXT: %[[SUM:.+]] = spmd.redistribute %arg0
  // CHECK-NEXT: spmd.redistribute %[[SUM]]
  func.func @shared_sum_is_reduced_once(%x: !whole) -> (!whole, !whole) {
    %0 = spmd.redistribute %x from <partial(sum), replicate> to <replicate, replicate> : !whole
    %1 = spmd.redistribute %0 from <replicate, replicate> to <shard(0), replicate> : !whole
    return %0, %1 : !whole, !whole
  }

  // CHECK-LABEL: func.func @all_reduce_then_slice(
  // CHECK-NEXT: %[[Y:.+]] = spmd.reduce_scatter max %arg0 over ["data"] dims [0] : tensor<8xf32> -> tensor<2xf32>
  // CHECK-NEXT: return %[[Y]]
  func.func @all_reduce_then_slice(%x: !whole) -> !piece {
    %0 = spmd.all_reduce max %x over ["data"] : !whole -> !whole
    %1 = spmd.local_slice %0 over ["data"] dim 0 : !whole -> !piece
    return %1 : !piece
  }

  // CHECK-LABEL: func.func @whole_sum_is_needed_too(
  // CHECK-NEXT: spmd.all_reduce
  // CHECK-NEXT: spmd.local_slice
  func.func @whole_sum_is_needed_too(%x: !whole) -> (!whole, !piece) {
    %0 = spmd.all_reduce sum %x over ["data"] : !whole -> !whole
    %1 = spmd.local_slice %0 over ["data"] dim 0 : !whole -> !piece
    return %0, %1 : !whole, !piece
  }

  // CHECK-LABEL: func.func @all_gather_then_slice(
  // CHECK-NEXT: return %arg0
  func.func @all_gather_then_slice(%x: !piece) -> !piece {
    %0 = spmd.all_gather %x over ["data"] dims [0] : !piece -> !whole
    %1 = spmd.local_slice %0 over ["data"] dim 0 : !whole -> !piece
    return %1 : !piece
  }

  // CHECK-LABEL: func.func @group_of_one(
  // CHECK-NEXT: return %arg0
  func.func @group_of_one(%x: !whole) -> !whole {
    %0 = spmd.all_reduce sum %x over ["one"] : !whole -> !whole
    return %0 : !whole
  }

  // CHECK-LABEL: func.func @gathers_stay_apart(
  // CHECK-COUNT-2: spmd.all_gather
  func.func @gathers_stay_apart(%x: !piece) -> (!whole, !whole) {
    %0 = spmd.all_gather %x over ["data"] dims [0] : !piece -> !whole
    %1 = spmd.all_gather %x over ["data"] dims [0] : !piece -> !whole
    return %0, %1 : !whole, !whole
  }
}
