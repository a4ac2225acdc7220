// RUN: shoal-opt %s --shoal-import --codegen-match-attention=least-keys=4 --codegen-narrow-masks --codegen-clean-up | FileCheck %s
// RUN: shoal-opt %s --shoal-import --codegen-match-attention --codegen-clean-up | FileCheck %s --check-prefix=SHORT
// RUN: shoal-opt %s --shoal-import --codegen-match-attention=least-keys=4 --codegen-narrow-masks --codegen-clean-up --codegen-lower-attention --codegen-clean-up | FileCheck %s --check-prefix=LOWERED

// CHECK-LABEL: func.func @main(
// CHECK-NOT:     math.exp
// CHECK:         prim.attention %{{[^ ]+}}, %{{[^ ]+}}, %{{[^ ]+}} {causal, relaxed, scale = 1.0
// CHECK-NOT:     math.exp

// SHORT-NOT: prim.attention

// The heads are read and written in place, tokens first.
// LOWERED-LABEL: func.func @main(
// LOWERED-NEXT:    %[[R:.+]]:2 = kernel.attention [2, 1, 1, 6, 6, 8, 8] %arg0, %arg1, %arg2 at [array<i64: 0, 0, 8, 48, 16, 1>
// LOWERED-NEXT:    return %[[R]]#0
!t = tensor<6x2x8xf32>
!s = tensor<2x6x6xf32>
!r = tensor<2x6xf32>
func.func @main(%q: !t, %k: !t, %v: !t) -> !t {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %fill = stablehlo.constant dense<-1.0e30> : !s
  %scores = stablehlo.dot_general %q, %k, batching_dims = [1] x [1], contracting_dims = [2] x [2] : (!t, !t) -> !s
  %query = stablehlo.iota dim = 1 : tensor<2x6x6xi32>
  %key = stablehlo.iota dim = 2 : tensor<2x6x6xi32>
  %later = stablehlo.compare GT, %key, %query : (tensor<2x6x6xi32>, tensor<2x6x6xi32>) -> tensor<2x6x6xi1>
  %logits = stablehlo.select %later, %fill, %scores : tensor<2x6x6xi1>, !s
  %peak = stablehlo.reduce(%logits init: %lowest) applies stablehlo.maximum across dimensions = [2] : (!s, tensor<f32>) -> !r
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0, 1] : (!r) -> !s
  %shifted = stablehlo.subtract %logits, %peaks : !s
  %powers = stablehlo.exponential %shifted : !s
  %total = stablehlo.reduce(%powers init: %zero) applies stablehlo.add across dimensions = [2] : (!s, tensor<f32>) -> !r
  %totals = stablehlo.broadcast_in_dim %total, dims = [0, 1] : (!r) -> !s
  %weights = stablehlo.divide %powers, %totals : !s
  %mixed = stablehlo.dot_general %weights, %v, batching_dims = [0] x [1], contracting_dims = [2] x [0] : (!s, !t) -> tensor<2x6x8xf32>
  %y = stablehlo.transpose %mixed, dims = [1, 0, 2] : (tensor<2x6x8xf32>) -> !t
  return %y : !t
}
