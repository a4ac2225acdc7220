// RUN: shoal-opt %s --codegen-lower-reductions -split-input-file | FileCheck %s

// CHECK-LABEL: func.func @each_run_of_dimensions_takes_a_step(
// CHECK:         kernel.reduce addf %{{.+}} : tensor<6x16x1xf32>
// CHECK:         kernel.reduce addf %{{.+}} : tensor<1x2x3xf32>
// CHECK-NOT:     linalg.generic
func.func @each_run_of_dimensions_takes_a_step(%x: tensor<2x3x16xf32>) -> tensor<3xf32> {
  %zero = arith.constant dense<0.0> : tensor<3xf32>
  %y = linalg.generic {
      indexing_maps = [affine_map<(n, c, s) -> (n, c, s)>, affine_map<(n, c, s) -> (c)>],
      iterator_types = ["reduction", "parallel", "reduction"]}
      ins(%x : tensor<2x3x16xf32>) outs(%zero : tensor<3xf32>) {
  ^bb0(%e: f32, %sum: f32):
    %s = arith.addf %sum, %e : f32
    linalg.yield %s : f32
  } -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: func.func @a_long_sum_is_cut_and_its_start_is_added_once(
// CHECK:         arith.mulf
// CHECK:         kernel.reduce addf %{{.+}} : tensor<64x16384x1xf32>
// CHECK:         kernel.reduce addf %{{.+}} : tensor<1x64x1xf32>
// CHECK:         linalg.generic {{.*}} ins(%arg1,
func.func @a_long_sum_is_cut_and_its_start_is_added_once(%x: tensor<1048576xf32>, %start: tensor<f32>)
    -> tensor<f32> {
  %y = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<1048576xf32>) outs(%start : tensor<f32>) {
  ^bb0(%e: f32, %sum: f32):
    %square = arith.mulf %e, %e : f32
    %s = arith.addf %square, %sum : f32
    linalg.yield %s : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// CHECK-LABEL: func.func @an_ordered_reduction_stays(
// CHECK-NOT:     kernel.reduce
// CHECK:         arith.subf
func.func @an_ordered_reduction_stays(%x: tensor<16xf32>, %start: tensor<f32>) -> tensor<f32> {
  %y = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<16xf32>) outs(%start : tensor<f32>) {
  ^bb0(%e: f32, %sum: f32):
    %s = arith.subf %e, %sum : f32
    linalg.yield %s : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}
