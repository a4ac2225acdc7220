// RUN: shoal-opt %s --codegen-gpu-spread -split-input-file | FileCheck %s

// CHECK-LABEL: func.func @a_full_sum_is_cut(
// CHECK-NOT:     prim.pad
// CHECK:         kernel.reduce addf %{{.+}} : tensor<128x8192x1xf32>
// CHECK:         kernel.reduce addf %{{.+}} : tensor<1x128x1xf32>
func.func @a_full_sum_is_cut(%x: tensor<1x1048576x1xf32>) -> tensor<1x1xf32> {
  %y = kernel.reduce addf %x : tensor<1x1048576x1xf32> -> tensor<1x1xf32>
  return %y : tensor<1x1xf32>
}

// -----

// CHECK-LABEL: func.func @a_prime_length_is_padded_with_the_identity(
// CHECK:         %[[LEAST:.+]] = arith.constant dense<0xFF800000>
// CHECK:         prim.pad %arg0, %[[LEAST]]
// CHECK-COUNT-2: kernel.reduce maximumf
func.func @a_prime_length_is_padded_with_the_identity(%x: tensor<1x70001x8xf32>) -> tensor<1x8xf32> {
  %y = kernel.reduce maximumf %x : tensor<1x70001x8xf32> -> tensor<1x8xf32>
  return %y : tensor<1x8xf32>
}

// -----

// CHECK-LABEL: func.func @many_rows_stay_whole(
// CHECK-NEXT:    kernel.reduce addf %arg0
// CHECK-NEXT:    return
func.func @many_rows_stay_whole(%x: tensor<512x50257x1xf32>) -> tensor<512x1xf32> {
  %y = kernel.reduce addf %x : tensor<512x50257x1xf32> -> tensor<512x1xf32>
  return %y : tensor<512x1xf32>
}

// -----

// CHECK-LABEL: func.func @only_an_associative_scan_is_cut(
// CHECK:         prim.scan %{{.+}} dim 1
// CHECK:         } : tensor<16x512x1xi32>
// CHECK:         prim.scan %{{.+}} dim 1
// CHECK:         } : tensor<1x16x1xi32>
// CHECK:         prim.scan %arg0 dim 0
// CHECK-NEXT:    ^bb0
// CHECK-NEXT:    arith.subi
func.func @only_an_associative_scan_is_cut(%x: tensor<8192xi32>) -> (tensor<8192xi32>, tensor<8192xi32>) {
  %sums = prim.scan %x dim 0 {
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    prim.yield %c : i32
  } : tensor<8192xi32>
  %differences = prim.scan %x dim 0 {
  ^bb0(%a: i32, %b: i32):
    %c = arith.subi %a, %b : i32
    prim.yield %c : i32
  } : tensor<8192xi32>
  return %sums, %differences : tensor<8192xi32>, tensor<8192xi32>
}

// -----

#all = affine_map<(i) -> (i)>
#none = affine_map<(i) -> ()>

// The two differ only in what they make of a NaN.
// CHECK-LABEL: func.func @only_an_associative_selection_is_cut(
// CHECK:         linalg.generic {{.*}} ins(%{{.+}} : tensor<64x63x1xf32>)
// CHECK:         linalg.generic {{.*}} ins(%{{.+}} : tensor<1x64x1xf32>)
// CHECK:         linalg.generic {{.*}} ins(%arg0 : tensor<4096xf32>)
func.func @only_an_associative_selection_is_cut(%x: tensor<4096xf32>, %start: tensor<f32>)
    -> (tensor<f32>, tensor<f32>) {
  %keeps = linalg.generic {indexing_maps = [#all, #none], iterator_types = ["reduction"]}
      ins(%x : tensor<4096xf32>) outs(%start : tensor<f32>) {
  ^bb0(%next: f32, %best: f32):
    %above = arith.cmpf ogt, %best, %next : f32
    %nan = arith.cmpf uno, %best, %best : f32
    %stays = arith.ori %above, %nan : i1
    %chosen = arith.select %stays, %best, %next : f32
    linalg.yield %chosen : f32
  } -> tensor<f32>
  %restarts = linalg.generic {indexing_maps = [#all, #none], iterator_types = ["reduction"]}
      ins(%x : tensor<4096xf32>) outs(%start : tensor<f32>) {
  ^bb0(%next: f32, %best: f32):
    %above = arith.cmpf ogt, %best, %next : f32
    %chosen = arith.select %above, %best, %next : f32
    linalg.yield %chosen : f32
  } -> tensor<f32>
  return %keeps, %restarts : tensor<f32>, tensor<f32>
}

// -----

// CHECK-LABEL: func.func @a_long_sort_merges_runs(
// CHECK:         prim.sort
// CHECK:         -> tensor<2x2048x1xi32>
// CHECK:         prim.sort
// CHECK:         -> tensor<1x904x1xi32>
// CHECK-COUNT-2: outs(%{{.+}} : tensor<1x5000x1xindex>)
// CHECK-NOT:     xindex>) {
func.func @a_long_sort_merges_runs(%x: tensor<5000xi32>) -> tensor<5000xi32> {
  %y = prim.sort %x dim 0 {
  ^bb0(%a: i32, %b: i32):
    %less = arith.cmpi slt, %a, %b : i32
    prim.yield %less : i1
  } : (tensor<5000xi32>) -> tensor<5000xi32>
  return %y : tensor<5000xi32>
}

// -----

// CHECK-LABEL: func.func @only_many_windows_are_sorted(
// CHECK:         prim.sort
// CHECK:         prim.scatter {{.*}} kernel.sorted
// CHECK-NOT:     {{prim.sort|kernel.sorted}}
func.func @only_many_windows_are_sorted(%table: tensor<50x8xf32>, %many: tensor<100x1xi32>,
    %rows: tensor<100x8xf32>, %few: tensor<4x1xi32>, %more: tensor<4x8xf32>) -> tensor<50x8xf32> {
  %first = prim.scatter %table[%many] updates %rows attributes {
      window_dims = array<i64: 1>, inserted_dims = array<i64: 0>, indexed_dims = array<i64: 0>,
      input_batching_dims = array<i64>, indices_batching_dims = array<i64>} {
  ^bb0(%old: f32, %new: f32):
    prim.yield %new : f32
  } : (tensor<50x8xf32>), tensor<100x1xi32>, (tensor<100x8xf32>) -> tensor<50x8xf32>
  %second = prim.scatter %first[%few] updates %more attributes {
      window_dims = array<i64: 1>, inserted_dims = array<i64: 0>, indexed_dims = array<i64: 0>,
      input_batching_dims = array<i64>, indices_batching_dims = array<i64>} {
  ^bb0(%old: f32, %new: f32):
    prim.yield %new : f32
  } : (tensor<50x8xf32>), tensor<4x1xi32>, (tensor<4x8xf32>) -> tensor<50x8xf32>
  return %second : tensor<50x8xf32>
}
