// RUN: shoal-opt %s --codegen-clean-up -split-input-file | FileCheck %s

// CHECK-LABEL: func.func @equal_ops_merge_and_unused_ones_go(
// CHECK-NEXT:    %[[R:.+]] = prim.reverse %arg0 dims [0]
// CHECK-NEXT:    return %[[R]], %[[R]]
func.func @equal_ops_merge_and_unused_ones_go(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %a = prim.reverse %x dims [0] : tensor<4xf32>
  %b = prim.reverse %x dims [0] : tensor<4xf32>
  %unused = prim.reshape %b : tensor<4xf32> -> tensor<2x2xf32>
  return %a, %b : tensor<4xf32>, tensor<4xf32>
}

// -----

// CHECK-LABEL: func.func @collectives_never_merge_but_unused_ones_go(
// CHECK-COUNT-2: spmd.all_gather
// CHECK-NEXT:    return
module attributes {spmd.mesh = #spmd.mesh<data = 2>} {
  func.func @collectives_never_merge_but_unused_ones_go(%x: tensor<2xf32>)
      -> (tensor<4xf32>, tensor<4xf32>) {
    %a = spmd.all_gather %x over ["data"] dims [0] : tensor<2xf32> -> tensor<4xf32>
    %b = spmd.all_gather %x over ["data"] dims [0] : tensor<2xf32> -> tensor<4xf32>
    %started = spmd.all_reduce start sum %x over ["data"] : tensor<2xf32> -> tensor<2xf32>
    %unused = spmd.wait %started : tensor<2xf32> -> tensor<2xf32>
    return %a, %b : tensor<4xf32>, tensor<4xf32>
  }
}

// -----

// CHECK-LABEL: func.func @nothing_merges_across_a_barrier(
// CHECK:         prim.reverse
// CHECK:         prim.barrier
// CHECK:         prim.reverse
func.func @nothing_merges_across_a_barrier(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %a = prim.reverse %x dims [0] : tensor<4xf32>
  %held = prim.barrier %x : (tensor<4xf32>) -> tensor<4xf32>
  %b = prim.reverse %held dims [0] : tensor<4xf32>
  return %a, %b : tensor<4xf32>, tensor<4xf32>
}

// -----

// CHECK-LABEL: func.func @no_elements_need_no_work(
// CHECK-NEXT:    %[[E:.+]] = tensor.empty() : tensor<0x4xf32>
// CHECK-NEXT:    return %[[E]]
func.func @no_elements_need_no_work(%x: tensor<0x4xf32>) -> tensor<0x4xf32> {
  %a = prim.reverse %x dims [1] : tensor<0x4xf32>
  return %a : tensor<0x4xf32>
}
