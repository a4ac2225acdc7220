// RUN: shoal-opt %s -split-input-file -shoal-import -shoal-find-batch -shoal-widen-partial-sums | FileCheck %s

// CHECK-LABEL: func.func @main(
// CHECK-NOT: arith.truncf
// CHECK-COUNT-3: arith.addf {{.*}} : f32
// CHECK: arith.truncf
// CHECK-NOT: arith.addf
func.func @main(%x: tensor<8x2xbf16> {shoal.batch = #spmd.shard<0>}, %y: tensor<8x2xbf16> {shoal.batch = #spmd.shard<0>}) -> tensor<2x2xbf16> {
  %first = stablehlo.dot_general %x, %y, contracting_dims = [0] x [0] : (tensor<8x2xbf16>, tensor<8x2xbf16>) -> tensor<2x2xbf16>
  %second = stablehlo.dot_general %y, %x, contracting_dims = [0] x [0] : (tensor<8x2xbf16>, tensor<8x2xbf16>) -> tensor<2x2xbf16>
  %tied = stablehlo.add %first, %second : tensor<2x2xbf16>
  return %tied : tensor<2x2xbf16>
}

// -----

// CHECK-LABEL: module @accumulator
// CHECK: %[[SUM:.+]] = scf.for {{.*}} -> (tensor<2x2xf32>)
// CHECK-NOT: arith.truncf
// CHECK: scf.yield
// CHECK: linalg.generic {{.*}} ins(%[[SUM]] :
// CHECK: arith.truncf
module @accumulator {
  func.func @main(%x: tensor<30x8x2xbf16> {shoal.batch = #spmd.shard<1>}, %start: tensor<2x2xbf16>) -> tensor<2x2xbf16> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %end = arith.constant 30 : index
    %total = scf.for %i = %c0 to %end step %c1 iter_args(%sum = %start) -> tensor<2x2xbf16> {
      %rows = tensor.extract_slice %x[%i, 0, 0] [1, 8, 2] [1, 1, 1] : tensor<30x8x2xbf16> to tensor<8x2xbf16>
      %g = stablehlo.dot_general %rows, %rows, contracting_dims = [0] x [0] : (tensor<8x2xbf16>, tensor<8x2xbf16>) -> tensor<2x2xbf16>
      %next = stablehlo.add %sum, %g : tensor<2x2xbf16>
      scf.yield %next : tensor<2x2xbf16>
    }
    return %total : tensor<2x2xbf16>
  }
}

// -----

// CHECK-LABEL: module @one_sum_keeps_its_rounding
// CHECK: arith.truncf
// CHECK: arith.addf {{.*}} : bf16
module @one_sum_keeps_its_rounding {
  func.func @main(%x: tensor<8x2xbf16> {shoal.batch = #spmd.shard<0>}, %w: tensor<2x2xbf16>) -> tensor<2x2xbf16> {
    %g = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0] : (tensor<8x2xbf16>, tensor<8x2xbf16>) -> tensor<2x2xbf16>
    %new = stablehlo.add %w, %g : tensor<2x2xbf16>
    return %new : tensor<2x2xbf16>
  }
}
