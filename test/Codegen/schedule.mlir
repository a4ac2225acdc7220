// RUN: shoal-opt %s --shoal-lower --codegen-print-schedule -split-input-file -o /dev/null | FileCheck %s

// A kernel that reads other positions cannot write over its argument.
// CHECK-LABEL: step state_that_is_still_read_is_copied
// CHECK:       launch kernel0 @0 -> @[[NEW:[0-9]+]]
// CHECK-NEXT:  copy 64 bytes @[[NEW]] -> @0
// CHECK-NEXT:  results @0
func.func @state_that_is_still_read_is_copied(%x: tensor<16xf32> {shoal.state = 0}) -> tensor<16xf32> {
  %y = prim.reverse %x dims [0] : tensor<16xf32>
  return %y : tensor<16xf32>
}

// -----

// CHECK-LABEL: step states_trade_places
// CHECK:       copy 64 bytes @64 -> @[[B:[0-9]+]]
// CHECK-NEXT:  copy 64 bytes @0 -> @[[A:[0-9]+]]
// CHECK-NEXT:  copy 64 bytes @[[B]] -> @0
// CHECK-NEXT:  copy 64 bytes @[[A]] -> @64
func.func @states_trade_places(%a: tensor<16xf32> {shoal.state = 0}, %b: tensor<16xf32> {shoal.state = 1})
    -> (tensor<16xf32>, tensor<16xf32>) {
  return %b, %a : tensor<16xf32>, tensor<16xf32>
}

// -----

// CHECK-LABEL: step an_argument_that_is_no_state_is_left_alone
// CHECK:       copy 64 bytes @0 -> @[[Y:[0-9]+]]
// CHECK-NEXT:  launch kernel0 {{.*}} -> @[[Y]]
// CHECK-NEXT:  results @[[Y]] @0
func.func @an_argument_that_is_no_state_is_left_alone(%x: tensor<16xf32>, %part: tensor<2xf32>)
    -> (tensor<16xf32>, tensor<16xf32>) {
  %y = tensor.insert_slice %part into %x[3] [2] [1] : tensor<2xf32> into tensor<16xf32>
  return %y, %x : tensor<16xf32>, tensor<16xf32>
}

// -----

// A layer's weight is a view, and the stack is filled in the state's own buffer.
// CHECK-LABEL: step a_loop_copies_nothing
// CHECK:       arguments @0 @[[WEIGHTS:[0-9]+]]
// CHECK-NEXT:  for @[[I:[0-9]+]] = 0 to 3 step 1 {
// CHECK-NEXT:    matmul 4x4xf32 @[[WEIGHTS]]+64*@[[I]] 4x4xf32 @[[WEIGHTS]]+64*@[[I]] -> 4x4xf32 @[[Y:[0-9]+]]
// CHECK-NEXT:    launch kernel0 @[[Y]] @0 @[[I]] -> @0
// CHECK-NEXT:  }
// CHECK-NEXT:  results @0
func.func @a_loop_copies_nothing(%stack: tensor<3x16xf32> {shoal.state = 0}, %weights: tensor<3x16xf32>)
    -> tensor<3x16xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %full = scf.for %i = %c0 to %c3 step %c1 iter_args(%so_far = %stack) -> tensor<3x16xf32> {
    %w = tensor.extract_slice %weights[%i, 0] [1, 16] [1, 1] : tensor<3x16xf32> to tensor<1x16xf32>
    %y = kernel.matmul [4, 4, 4] %w at 0 [4, 1], %w at 0 [4, 1] into [4, 1]
        : (tensor<1x16xf32>, tensor<1x16xf32>) -> tensor<1x16xf32>
    %next = tensor.insert_slice %y into %so_far[%i, 0] [1, 16] [1, 1] : tensor<1x16xf32> into tensor<3x16xf32>
    scf.yield %next : tensor<3x16xf32>
  }
  return %full : tensor<3x16xf32>
}

// -----

// CHECK-LABEL: step a_skipped_update_copies_nothing
// CHECK:       case @{{[0-9]+}} {
// CHECK-NEXT:  } {
// CHECK-NEXT:    launch kernel1 @{{[0-9]+}} @0 -> @0
// CHECK-NEXT:  }
// CHECK-NEXT:  results @0
func.func @a_skipped_update_copies_nothing(%x: tensor<16xf32> {shoal.state = 0}, %part: tensor<2xf32>,
                                           %p: tensor<i1>) -> tensor<16xf32> {
  %holds = tensor.extract %p[] : tensor<i1>
  %y = scf.if %holds -> tensor<16xf32> {
    %new = tensor.insert_slice %part into %x[3] [2] [1] : tensor<2xf32> into tensor<16xf32>
    scf.yield %new : tensor<16xf32>
  } else {
    scf.yield %x : tensor<16xf32>
  }
  return %y : tensor<16xf32>
}

// -----

// The source of a started collective keeps its memory until the wait, and no longer.
// CHECK-LABEL: step a_source_outlives_the_start
// CHECK:       launch kernel0 @0 -> @[[SOURCE:[0-9]+]]
// CHECK-NEXT:  start 0 reduce_scatter 4x2xf32 @[[SOURCE]] -> @{{[0-9]+}}
// CHECK-NOT:   -> @[[SOURCE]]
// CHECK:       wait 0
// CHECK-NEXT:  launch kernel2 @{{[0-9]+}} -> @[[SOURCE]]
// CHECK-NEXT:  all_reduce 1x16xu32 @[[SOURCE]] -> @[[SOURCE]]
module attributes {spmd.mesh = #spmd.mesh<data = 2>} {
  func.func @a_source_outlives_the_start(%x: tensor<4x4xf32>, %i: tensor<4x4xi32>)
      -> (tensor<4x2xf32>, tensor<4x4xi32>, tensor<4x4xi32>) {
    %a = prim.reverse %x dims [0] : tensor<4x4xf32>
    %started = spmd.reduce_scatter start sum %a over ["data"] dims [1] : tensor<4x4xf32> -> tensor<4x2xf32>
    %b = prim.reverse %i dims [0] : tensor<4x4xi32>
    %piece = spmd.wait %started : tensor<4x2xf32> -> tensor<4x2xf32>
    %c = prim.reverse %b dims [1] : tensor<4x4xi32>
    %most = spmd.all_reduce umax %c over ["data"] : tensor<4x4xi32> -> tensor<4x4xi32>
    return %piece, %b, %most : tensor<4x2xf32>, tensor<4x4xi32>, tensor<4x4xi32>
  }
}
