// RUN: shoal-opt %s --codegen-fuse -split-input-file | FileCheck %s

// CHECK-LABEL: func.func @equal_kernels_are_outlined_once(
// CHECK-NEXT:    call @kernel0(%arg0)
// CHECK-NEXT:    call @kernel0(%arg1)
// CHECK:       func.func private @kernel0(
// CHECK-NEXT:    prim.reverse
// CHECK-NEXT:    kernel.reduce addf %{{.+}} {kernel.root}
// CHECK-NOT:   func.func
func.func @equal_kernels_are_outlined_once(%x: tensor<4x8x1xf32>, %y: tensor<4x8x1xf32>)
    -> (tensor<4x1xf32>, tensor<4x1xf32>) {
  %a = prim.reverse %x dims [0] : tensor<4x8x1xf32>
  %b = prim.reverse %y dims [0] : tensor<4x8x1xf32>
  %c = kernel.reduce addf %a : tensor<4x8x1xf32> -> tensor<4x1xf32>
  %d = kernel.reduce addf %b : tensor<4x8x1xf32> -> tensor<4x1xf32>
  return %c, %d : tensor<4x1xf32>, tensor<4x1xf32>
}

// -----

// CHECK-LABEL: func.func @sibling_reductions_share_a_pass(
// CHECK-NEXT:    %{{.+}}:2 = call @kernel0(%arg0)
// CHECK-NEXT:    return
func.func @sibling_reductions_share_a_pass(%x: tensor<1x8x32xf32>) -> (tensor<1x32xf32>, tensor<1x32xf32>) {
  %sum = kernel.reduce addf %x : tensor<1x8x32xf32> -> tensor<1x32xf32>
  %max = kernel.reduce maximumf %x : tensor<1x8x32xf32> -> tensor<1x32xf32>
  return %sum, %max : tensor<1x32xf32>, tensor<1x32xf32>
}

// -----

// CHECK-LABEL: func.func @nothing_moves_across_a_barrier(
// CHECK-NEXT:    call @kernel0(%arg0)
// CHECK-NEXT:    prim.barrier
// CHECK-NEXT:    call @kernel1(%arg0)
func.func @nothing_moves_across_a_barrier(%x: tensor<1x8x32xf32>, %y: tensor<f32>)
    -> (tensor<1x32xf32>, tensor<1x32xf32>, tensor<f32>) {
  %sum = kernel.reduce addf %x : tensor<1x8x32xf32> -> tensor<1x32xf32>
  %held = prim.barrier %y : (tensor<f32>) -> tensor<f32>
  %max = kernel.reduce maximumf %x : tensor<1x8x32xf32> -> tensor<1x32xf32>
  return %sum, %max, %held : tensor<1x32xf32>, tensor<1x32xf32>, tensor<f32>
}

// -----

// CHECK-LABEL: func.func @only_a_contiguous_slice_is_a_view(
// CHECK-DAG:     tensor.extract_slice %arg0[1, 0] [2, 8]
// CHECK-DAG:     call @kernel0(%arg0) : (tensor<4x8xf32>) -> tensor<4x2xf32>
// CHECK:         return
func.func @only_a_contiguous_slice_is_a_view(%x: tensor<4x8xf32>) -> (tensor<2x8xf32>, tensor<4x2xf32>) {
  %rows = tensor.extract_slice %x[1, 0] [2, 8] [1, 1] : tensor<4x8xf32> to tensor<2x8xf32>
  %columns = tensor.extract_slice %x[0, 1] [4, 2] [1, 1] : tensor<4x8xf32> to tensor<4x2xf32>
  return %rows, %columns : tensor<2x8xf32>, tensor<4x2xf32>
}

// -----

// CHECK-LABEL: func.func @a_lookup_does_not_keep_its_table_alive(
// CHECK:         %[[TABLE:.+]] = spmd.all_gather
// CHECK-NEXT:    call @kernel{{.}}({{.*}}%[[TABLE]]
// CHECK-NEXT:    prim.barrier
// CHECK-NOT:     %[[TABLE]]{{[,)]}}
// CHECK:         return
module attributes {spmd.mesh = #spmd.mesh<data = 2>} {
  func.func @a_lookup_does_not_keep_its_table_alive(%shard: tensor<512x8xf32>, %ids: tensor<4x1xi32>)
      -> (tensor<4x8xf32>, tensor<4x1xi32>) {
    %table = spmd.all_gather %shard over ["data"] dims [0] : tensor<512x8xf32> -> tensor<1024x8xf32>
    %rows = prim.gather %table[%ids] {collapsed_dims = array<i64: 0>, indexed_dims = array<i64: 0>, indices_batching_dims = array<i64>, input_batching_dims = array<i64>, offset_dims = array<i64: 1>, slice_sizes = array<i64: 1, 8>} : (tensor<1024x8xf32>, tensor<4x1xi32>) -> tensor<4x8xf32>
    %later = prim.barrier %ids : (tensor<4x1xi32>) -> tensor<4x1xi32>
    %used = prim.reverse %rows dims [0] : tensor<4x8xf32>
    return %used, %later : tensor<4x8xf32>, tensor<4x1xi32>
  }
}
