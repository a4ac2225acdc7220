// RUN: shoal-opt %s --codegen-decompose -split-input-file | FileCheck %s

// CHECK-LABEL: func.func @a_local_slice_starts_at_the_rank(
// CHECK:         %[[RANK:.+]] = spmd.rank_index over ["data"]
// CHECK:         %[[START:.+]] = arith.muli %[[RANK]], %c3
// CHECK:         tensor.extract_slice %arg0[0, %[[START]]] [4, 3] [1, 1]
module attributes {spmd.mesh = #spmd.mesh<data = 2>} {
  func.func @a_local_slice_starts_at_the_rank(%x: tensor<4x6xf32>) -> tensor<4x3xf32> {
    %y = spmd.local_slice %x over ["data"] dim 1 : tensor<4x6xf32> -> tensor<4x3xf32>
    return %y : tensor<4x3xf32>
  }
}

// -----

// CHECK-LABEL: func.func @only_a_long_concatenation_is_written_by_pieces(
// CHECK:         tensor.concat
// CHECK-COUNT-4: tensor.insert_slice
// CHECK-NEXT:    tensor.insert_slice %{{.+}} into %{{.+}}[8000] [4000] [1]
func.func @only_a_long_concatenation_is_written_by_pieces(%x: tensor<2000xf32>) -> tensor<12000xf32> {
  %y = tensor.concat dim(0) %x, %x : (tensor<2000xf32>, tensor<2000xf32>) -> tensor<4000xf32>
  %z = tensor.concat dim(0) %x, %x, %x, %x, %y : (tensor<2000xf32>, tensor<2000xf32>,
      tensor<2000xf32>, tensor<2000xf32>, tensor<4000xf32>) -> tensor<12000xf32>
  return %z : tensor<12000xf32>
}

// -----

// CHECK-LABEL: func.func @many_small_pieces_are_joined_in_groups(
// CHECK:         %[[GROUPS:.+]]:2 = prim.barrier
// CHECK-NEXT:    tensor.concat dim(0) %[[GROUPS]]#0, %[[GROUPS]]#1
func.func @many_small_pieces_are_joined_in_groups(%x: tensor<1xf32>) -> tensor<5xf32> {
  %y = tensor.concat dim(0) %x, %x, %x, %x, %x
      : (tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<5xf32>
  return %y : tensor<5xf32>
}

// -----

// CHECK-LABEL: func.func @an_if_becomes_a_switch(
// CHECK:         %[[WHICH:.+]] = arith.index_castui
// CHECK:         scf.index_switch %[[WHICH]]
// CHECK-NEXT:    case 0
// CHECK-NEXT:      scf.yield %arg2
// CHECK:         default
// CHECK-NEXT:      scf.yield %arg1
func.func @an_if_becomes_a_switch(%p: tensor<i1>, %a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
  %holds = tensor.extract %p[] : tensor<i1>
  %y = scf.if %holds -> tensor<f32> {
    scf.yield %a : tensor<f32>
  } else {
    scf.yield %b : tensor<f32>
  }
  return %y : tensor<f32>
}

// -----

// CHECK:       #[[WINDOW:.+]] = affine_map<(d0, d1) -> (d0 * 2 + d1)>
// CHECK-LABEL: func.func @a_window_slides_over_a_padded_input(
// CHECK:         prim.pad %arg0, %arg1 low [1] high [0] interior [0]
// CHECK:         linalg.generic {{.*}}#[[WINDOW]]{{.*}}["parallel", "reduction"]
func.func @a_window_slides_over_a_padded_input(%x: tensor<8xf32>, %init: tensor<f32>) -> tensor<4xf32> {
  %y = prim.reduce_window %x inits %init attributes {
      window = array<i64: 3>, strides = array<i64: 2>, low = array<i64: 1>, high = array<i64: 0>,
      input_dilations = array<i64: 1>, window_dilations = array<i64: 1>} {
  ^bb0(%a: f32, %b: f32):
    %c = arith.maximumf %a, %b : f32
    prim.yield %c : f32
  } : (tensor<8xf32>), (tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK-LABEL: func.func @independent_reductions_part(
// CHECK:         %[[ROWS:.+]] = linalg.generic {{.*}}["parallel", "reduction"]
// CHECK:         %[[COLUMNS:.+]] = linalg.generic {{.*}}["reduction", "parallel"]
// CHECK:         return %[[ROWS]], %[[COLUMNS]]
func.func @independent_reductions_part(%x: tensor<2x3xf32>, %r: tensor<2xf32>, %c: tensor<3xf32>)
    -> (tensor<2xf32>, tensor<3xf32>) {
  %y:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>],
      iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<2x3xf32>) outs(%r, %c : tensor<2xf32>, tensor<3xf32>) {
  ^bb0(%e: f32, %a: f32, %b: f32):
    %s = arith.addf %a, %e : f32
    %t = arith.addf %b, %e : f32
    linalg.yield %s, %t : f32, f32
  } -> (tensor<2xf32>, tensor<3xf32>)
  return %y#0, %y#1 : tensor<2xf32>, tensor<3xf32>
}
