// RUN: shoal-opt %s -shoal-import-stablehlo -shoal-simplify -split-input-file -mlir-print-local-scope | FileCheck %s

// A broadcast becomes an indexing map, and a splat a scalar.
// CHECK-LABEL: func.func @main(
// CHECK-NEXT:    tensor.empty
// CHECK-NEXT:    linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>]
// CHECK-SAME:      ins(%arg0 : tensor<3xf32>)
// CHECK:           arith.constant 2.000000e+00 : f32
// CHECK-NOT:     linalg.generic
func.func @broadcast(%bias: tensor<3xf32>) -> tensor<4x3xf32> {
  %two = stablehlo.constant dense<2.0> : tensor<4x3xf32>
  %0 = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<3xf32>) -> tensor<4x3xf32>
  %1 = stablehlo.multiply %0, %two : tensor<4x3xf32>
  return %1 : tensor<4x3xf32>
}

// -----

// Transposes before and after a contraction fold into it, also through its rounding.
// CHECK-LABEL: func.func @main(
// CHECK:         -> (d2, d0)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d1, d0)>]
// CHECK-SAME:      ins(%arg0, %arg1 :
// CHECK:         %[[ROUNDED:.+]] = linalg.generic
// CHECK:           arith.truncf
// CHECK:         return %[[ROUNDED]]
func.func @transposes(%x: tensor<4x2xf16>, %y: tensor<4x3xf16>) -> tensor<3x2xf16> {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<4x2xf16>) -> tensor<2x4xf16>
  %1 = stablehlo.dot %0, %y : (tensor<2x4xf16>, tensor<4x3xf16>) -> tensor<2x3xf16>
  %2 = stablehlo.transpose %1, dims = [1, 0] : (tensor<2x3xf16>) -> tensor<3x2xf16>
  return %2 : tensor<3x2xf16>
}

// -----

// A broadcast stays if a contraction reads it, or if only it gives a loop its size.
// CHECK-LABEL: func.func @main(
// CHECK:         %[[WIDE:.+]] = linalg.generic
// CHECK:         ins(%[[WIDE]], %arg1 :
// CHECK:         ins(%[[WIDE]] :
func.func @kept_broadcast(%x: tensor<3xf32>, %w: tensor<3x2xf32>) -> (tensor<4x2xf32>, tensor<3xf32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.broadcast_in_dim %x, dims = [1] : (tensor<3xf32>) -> tensor<4x3xf32>
  %1 = stablehlo.dot %0, %w : (tensor<4x3xf32>, tensor<3x2xf32>) -> tensor<4x2xf32>
  %2 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<4x3xf32>, tensor<f32>) -> tensor<3xf32>
  return %1, %2 : tensor<4x2xf32>, tensor<3xf32>
}

// -----

// CHECK-LABEL: func.func @main(
// CHECK-NEXT:    %[[FLAT:.+]] = prim.reshape %arg0 : tensor<2x3xf32> -> tensor<6xf32>
// CHECK-NEXT:    return %[[FLAT]]
func.func @no_ops(%x: tensor<2x3xf32>) -> tensor<6xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %ones = stablehlo.constant dense<1.0> : tensor<2x3xf32>
  %0 = stablehlo.multiply %ones, %x : tensor<2x3xf32>
  %1 = stablehlo.pad %0, %zero, low = [0, 0], high = [0, 0], interior = [0, 0]
      : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %2 = stablehlo.reshape %1 : (tensor<2x3xf32>) -> tensor<1x6xf32>
  %3 = stablehlo.reduce(%2 init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<1x6xf32>, tensor<f32>) -> tensor<6xf32>
  return %3 : tensor<6xf32>
}

// -----

// Adding 0.0 turns -0.0 into 0.0, so it stays. Equal iotas stay apart.
// CHECK-LABEL: func.func @main(
// CHECK:         arith.addf
// CHECK-COUNT-2: linalg.index
func.func @kept(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xi32>, tensor<4xi32>) {
  %zeros = stablehlo.constant dense<0.0> : tensor<4xf32>
  %0 = stablehlo.add %x, %zeros : tensor<4xf32>
  %1 = stablehlo.iota dim = 0 : tensor<4xi32>
  %2 = stablehlo.iota dim = 0 : tensor<4xi32>
  return %0, %1, %2 : tensor<4xf32>, tensor<4xi32>, tensor<4xi32>
}

// -----

// A gather at one index clamps it. A scatter there becomes an update only if it lies inside.
// CHECK-LABEL: func.func @main(
// CHECK:         tensor.extract_slice %arg0[3, 0] [1, 3] [1, 1]
// CHECK:         tensor.insert_slice %{{.+}} into %arg0[2, 0] [1, 3] [1, 1]
// CHECK:         prim.scatter
func.func @one_index(%x: tensor<4x3xf32>) -> (tensor<4x3xf32>, tensor<4x3xf32>) {
  %inside = stablehlo.constant dense<2> : tensor<1xi32>
  %outside = stablehlo.constant dense<9> : tensor<1xi32>
  %0 = "stablehlo.gather"(%x, %outside) <{slice_sizes = array<i64: 1, 3>, dimension_numbers =
      #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0]>}>
      : (tensor<4x3xf32>, tensor<1xi32>) -> tensor<3xf32>
  %1 = call @set(%x, %inside, %0) : (tensor<4x3xf32>, tensor<1xi32>, tensor<3xf32>) -> tensor<4x3xf32>
  %2 = call @set(%x, %outside, %0) : (tensor<4x3xf32>, tensor<1xi32>, tensor<3xf32>) -> tensor<4x3xf32>
  return %1, %2 : tensor<4x3xf32>, tensor<4x3xf32>
}
func.func private @set(%x: tensor<4x3xf32>, %i: tensor<1xi32>, %row: tensor<3xf32>) -> tensor<4x3xf32> {
  %0 = "stablehlo.scatter"(%x, %i, %row) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    stablehlo.return %new : tensor<f32>
  }) : (tensor<4x3xf32>, tensor<1xi32>, tensor<3xf32>) -> tensor<4x3xf32>
  return %0 : tensor<4x3xf32>
}

// -----

// logits[arange(5), labels] pairs rows with labels, so the rows can be split.
// CHECK-LABEL: func.func @main(
// CHECK-NEXT:    prim.gather %arg0[%arg1] {collapsed_dims = array<i64: 1>, indexed_dims = array<i64: 1>,
// CHECK-SAME:      indices_batching_dims = array<i64: 0>, input_batching_dims = array<i64: 0>
func.func @iota_index(%logits: tensor<5x3xf32>, %labels: tensor<5x1xi32>) -> tensor<5xf32> {
  %zeros = stablehlo.constant dense<0> : tensor<5xi32>
  %size = stablehlo.constant dense<5> : tensor<5xi32>
  %0 = stablehlo.iota dim = 0 : tensor<5xi32>
  %1 = stablehlo.compare LT, %0, %zeros : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi1>
  %2 = stablehlo.add %0, %size : tensor<5xi32>
  %3 = stablehlo.select %1, %2, %0 : tensor<5xi1>, tensor<5xi32>
  %4 = stablehlo.reshape %3 : (tensor<5xi32>) -> tensor<5x1xi32>
  %5 = stablehlo.concatenate %4, %labels, dim = 1 : (tensor<5x1xi32>, tensor<5x1xi32>) -> tensor<5x2xi32>
  %6 = "stablehlo.gather"(%logits, %5) <{slice_sizes = array<i64: 1, 1>, dimension_numbers =
      #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 1>}>
      : (tensor<5x3xf32>, tensor<5x2xi32>) -> tensor<5xf32>
  return %6 : tensor<5xf32>
}

// -----

// A window over every suffix is a scan, unless its padding adds to the sum.
// CHECK-LABEL: func.func @main(
// CHECK:         prim.scan %arg0 dim 1 reverse
// CHECK:         prim.reduce_window
func.func @running_sum(%x: tensor<2x4xf32>) -> (tensor<2x4xf32>, tensor<2x4xf32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %0 = call @suffixes(%x, %zero) : (tensor<2x4xf32>, tensor<f32>) -> tensor<2x4xf32>
  %1 = call @suffixes(%x, %one) : (tensor<2x4xf32>, tensor<f32>) -> tensor<2x4xf32>
  return %0, %1 : tensor<2x4xf32>, tensor<2x4xf32>
}
func.func private @suffixes(%x: tensor<2x4xf32>, %z: tensor<f32>) -> tensor<2x4xf32> {
  %0 = "stablehlo.reduce_window"(%x, %z) <{window_dimensions = array<i64: 1, 4>,
      padding = dense<[[0, 0], [0, 3]]> : tensor<2x2xi64>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %1 = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %1 : tensor<f32>
  }) : (tensor<2x4xf32>, tensor<f32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// -----

// Constants fold with the semantics that kernels have.
// CHECK-LABEL: func.func @main(
// CHECK-NEXT:    arith.constant dense<-1> : tensor<2xi32>
// CHECK-NEXT:    arith.constant dense<0> : tensor<2xi32>
// CHECK-NEXT:    arith.constant dense<127> : tensor<2xi8>
// CHECK-NEXT:    return
func.func @constants() -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi8>) {
  %zero = stablehlo.constant dense<0> : tensor<2xi32>
  %forty = stablehlo.constant dense<40> : tensor<2xi32>
  %large = stablehlo.constant dense<1.0e9> : tensor<2xf32>
  %0 = stablehlo.divide %forty, %zero : tensor<2xi32>
  %1 = stablehlo.shift_left %forty, %forty : tensor<2xi32>
  %2 = stablehlo.convert %large : (tensor<2xf32>) -> tensor<2xi8>
  return %0, %1, %2 : tensor<2xi32>, tensor<2xi32>, tensor<2xi8>
}

// -----

// CHECK-LABEL: func.func @main(
// CHECK-NEXT:    %[[KEPT:.+]] = prim.barrier %arg0 : (tensor<2xf32>) -> tensor<2xf32>
// CHECK-NEXT:    return %[[KEPT]]
func.func @dead_values(%x: tensor<2xf32>, %none: tensor<0xf32>) -> tensor<2xf32> {
  %0 = stablehlo.tanh %x : tensor<2xf32>
  %1 = stablehlo.concatenate %none, %x, dim = 0 : (tensor<0xf32>, tensor<2xf32>) -> tensor<2xf32>
  %2:2 = stablehlo.optimization_barrier %0, %1 : tensor<2xf32>, tensor<2xf32>
  return %2#1 : tensor<2xf32>
}
