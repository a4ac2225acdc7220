// RUN: shoal-opt %s -split-input-file -shoal-analyze -shoal-select-strategy="ranks=3 strategy=ddp" -shoal-propagate-placements -shoal-partition | FileCheck %s

// Each rank holds 3 of the 8 rows, and keeps the padding out of its maximum.
// CHECK-LABEL: func.func @main(
// CHECK-SAME: %arg0: tensor<3xf32> {{{.*}}spmd.global_type = tensor<8xf32>
// CHECK: spmd.rank_index over ["data"]
// CHECK: %[[IS_ROW:.+]] = arith.cmpi slt, %{{.+}}, %c8
// CHECK: %[[LOWEST:.+]] = arith.constant 0xFF800000 : f32
// CHECK: arith.select %[[IS_ROW]], %in, %[[LOWEST]]
// CHECK: spmd.all_reduce max
func.func @main(%x: tensor<8xf32>, %floor: tensor<f32>) -> tensor<f32> {
  %max = stablehlo.reduce(%x init: %floor) applies stablehlo.maximum across dimensions = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<f32>
  return %max : tensor<f32>
}

// -----

// CHECK-LABEL: module @initial_value_counts_once
// CHECK: %[[RANK:.+]] = spmd.rank_index
// CHECK: %[[IS_FIRST:.+]] = arith.cmpi eq, %[[RANK]], %c0
// CHECK: arith.select %[[IS_FIRST]]
// CHECK-NOT: arith.select
// CHECK: spmd.all_reduce sum
module @initial_value_counts_once {
  func.func @main(%x: tensor<6xf32>, %start: tensor<f32>) -> tensor<f32> {
    %sum = stablehlo.reduce(%x init: %start) applies stablehlo.add across dimensions = [0] : (tensor<6xf32>, tensor<f32>) -> tensor<f32>
    return %sum : tensor<f32>
  }
}

// -----

// CHECK-LABEL: module @both_sides_of_a_contraction_are_masked
// CHECK-COUNT-2: arith.select
// CHECK: arith.mulf
// CHECK-NEXT: arith.addf
module @both_sides_of_a_contraction_are_masked {
  func.func @main(%x: tensor<7x2xf32> {shoal.batch = #spmd.shard<0>}, %y: tensor<7x2xf32> {shoal.batch = #spmd.shard<0>}) -> tensor<2x2xf32> {
    %g = stablehlo.dot_general %x, %y, contracting_dims = [0] x [0] : (tensor<7x2xf32>, tensor<7x2xf32>) -> tensor<2x2xf32>
    return %g : tensor<2x2xf32>
  }
}

// -----

// CHECK-LABEL: module @index_gets_the_offset
// CHECK: %[[RANK:.+]] = spmd.rank_index
// CHECK: %[[LOCAL:.+]] = linalg.index 0
// CHECK: %[[OFFSET:.+]] = arith.muli %[[RANK]], %c2
// CHECK: arith.addi %[[LOCAL]], %[[OFFSET]]
module @index_gets_the_offset {
  func.func @main(%x: tensor<6xi32> {shoal.batch = #spmd.shard<0>}) -> tensor<6xi32> {
    %rows = stablehlo.iota dim = 0 : tensor<6xi32>
    %y = stablehlo.add %x, %rows : tensor<6xi32>
    return %y : tensor<6xi32>
  }
}

// -----

// CHECK-LABEL: module @padding_follows_a_reshape
// CHECK: prim.reshape %arg0 : tensor<3x20xf32> -> tensor<60xf32>
module @padding_follows_a_reshape {
  func.func @main(%x: tensor<8x20xf32> {shoal.batch = #spmd.shard<0>}) -> tensor<160xf32> {
    %y = stablehlo.reshape %x : (tensor<8x20xf32>) -> tensor<160xf32>
    return %y : tensor<160xf32>
  }
}

// -----

// CHECK-LABEL: module @joined_and_cut_batches
// CHECK-NOT: spmd.all_
// CHECK: tensor.concat {{.*}} -> tensor<4xf32>
// CHECK: tensor.extract_slice %{{.+}}[2] [2] [1]
// CHECK: prim.pad {{.*}} low [4] high [0]
// CHECK-NOT: spmd.all_
module @joined_and_cut_batches {
  func.func @main(%a: tensor<5xf32> {shoal.batch = #spmd.shard<0>}, %b: tensor<5xf32> {shoal.batch = #spmd.shard<0>}) -> tensor<15xf32> {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %both = stablehlo.concatenate %a, %b, dim = 0 : (tensor<5xf32>, tensor<5xf32>) -> tensor<10xf32>
    %y = stablehlo.tanh %both : tensor<10xf32>
    %second = stablehlo.slice %y [5:10] : (tensor<10xf32>) -> tensor<5xf32>
    %padded = stablehlo.pad %second, %zero, low = [10], high = [0], interior = [0] : (tensor<5xf32>, tensor<f32>) -> tensor<15xf32>
    return %padded : tensor<15xf32>
  }
}

// -----

// CHECK-LABEL: module @rows_sort_alone
// CHECK-NOT: spmd.all_
// CHECK: prim.sort
// CHECK: (tensor<2x4xf32>) -> tensor<2x4xf32>
module @rows_sort_alone {
  func.func @main(%x: tensor<6x4xf32> {shoal.batch = #spmd.shard<0>}) -> tensor<6x4xf32> {
    %y = prim.sort %x dim 1 {
    ^bb0(%a: f32, %b: f32):
      %less = arith.cmpf olt, %a, %b : f32
      prim.yield %less : i1
    } : (tensor<6x4xf32>) -> tensor<6x4xf32>
    return %y : tensor<6x4xf32>
  }
}
