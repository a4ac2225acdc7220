// RUN: shoal-opt %s -shoal-import-stablehlo -shoal-normalize -shoal-simplify -split-input-file | FileCheck %s

// The counter becomes the induction variable, and only the sum is still carried.
// CHECK-LABEL: func.func @main(
// CHECK:         %[[TRIPS:.+]] = arith.constant 12 : index
// CHECK:         scf.for %[[I:.+]] = %{{.+}} to %[[TRIPS]] step %{{.+}} iter_args(%{{[^,]+}} = %arg1) ->
// CHECK-NEXT:      tensor.extract_slice %arg0[%[[I]]] [1] [1]
func.func @scan(%rows: tensor<12xf32>, %z: tensor<1xf32>) -> tensor<1xf32> {
  %c0 = stablehlo.constant dense<0> : tensor<i32>
  %c1 = stablehlo.constant dense<1> : tensor<i32>
  %c12 = stablehlo.constant dense<12> : tensor<i32>
  %0:5 = stablehlo.while(%i = %c0, %end = %c12, %same = %rows, %sum = %z, %unused = %z)
      : tensor<i32>, tensor<i32>, tensor<12xf32>, tensor<1xf32>, tensor<1xf32> cond {
    %1 = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  } do {
    %1 = stablehlo.dynamic_slice %same, %i, sizes = [1] : (tensor<12xf32>, tensor<i32>) -> tensor<1xf32>
    %2 = stablehlo.add %sum, %1 : tensor<1xf32>
    %3 = stablehlo.multiply %unused, %1 : tensor<1xf32>
    %4 = stablehlo.add %i, %c1 : tensor<i32>
    stablehlo.return %4, %end, %same, %2, %3
        : tensor<i32>, tensor<i32>, tensor<12xf32>, tensor<1xf32>, tensor<1xf32>
  }
  return %0#3 : tensor<1xf32>
}

// -----

// Counting 7, 4, 1 takes three trips, which are unrolled, and ends at -2.
// CHECK-LABEL: func.func @main(
// CHECK-NOT:     scf.
// CHECK:         arith.constant dense<-2> : tensor<i32>
// CHECK-COUNT-3: math.tanh
// CHECK-NOT:     math.tanh
func.func @count_down(%x: tensor<4xf32>) -> (tensor<i32>, tensor<4xf32>) {
  %c1 = stablehlo.constant dense<1> : tensor<i32>
  %c3 = stablehlo.constant dense<3> : tensor<i32>
  %c7 = stablehlo.constant dense<7> : tensor<i32>
  %0:2 = stablehlo.while(%i = %c7, %y = %x) : tensor<i32>, tensor<4xf32> cond {
    %1 = stablehlo.compare LE, %c1, %i : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  } do {
    %1 = stablehlo.subtract %i, %c3 : tensor<i32>
    %2 = stablehlo.tanh %y : tensor<4xf32>
    stablehlo.return %1, %2 : tensor<i32>, tensor<4xf32>
  }
  return %0#0, %0#1 : tensor<i32>, tensor<4xf32>
}

// -----

// A counter that wraps around before it reaches its bound is not counted.
// CHECK-LABEL: func.func @main(
// CHECK:         scf.while
func.func @wraps() -> tensor<ui8> {
  %c0 = stablehlo.constant dense<0> : tensor<ui8>
  %c100 = stablehlo.constant dense<100> : tensor<ui8>
  %c250 = stablehlo.constant dense<250> : tensor<ui8>
  %0 = stablehlo.while(%i = %c0) : tensor<ui8> cond {
    %1 = stablehlo.compare LT, %i, %c250 : (tensor<ui8>, tensor<ui8>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  } do {
    %1 = stablehlo.add %i, %c100 : tensor<ui8>
    stablehlo.return %1 : tensor<ui8>
  }
  return %0 : tensor<ui8>
}

// -----

// A carry that only the condition reads stays.
// CHECK-LABEL: func.func @main(
// CHECK:         scf.while {{.+}} : (tensor<f32>, tensor<2xf32>) -> (tensor<f32>, tensor<2xf32>)
func.func @until_large(%x: tensor<f32>, %y: tensor<2xf32>, %limit: tensor<f32>) -> tensor<2xf32> {
  %0:3 = stablehlo.while(%a = %x, %b = %y, %c = %limit) : tensor<f32>, tensor<2xf32>, tensor<f32> cond {
    %1 = stablehlo.compare LT, %a, %c : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  } do {
    %1 = stablehlo.add %a, %a : tensor<f32>
    %2 = stablehlo.negate %b : tensor<2xf32>
    stablehlo.return %1, %2, %c : tensor<f32>, tensor<2xf32>, tensor<f32>
  }
  return %0#1 : tensor<2xf32>
}

// -----

// Micro-batches of 8 rows: the loop indexes the 3 chunks, and leaves the rows free to be split.
// CHECK-LABEL: func.func @main(
// CHECK:         %[[CHUNKS:.+]] = prim.reshape %arg0 : tensor<24xf32> -> tensor<3x8xf32>
// CHECK:         scf.for
// CHECK:           tensor.extract_slice %[[CHUNKS]][%{{.+}}, 0] [1, 8]
// CHECK:           tensor.extract_slice %arg0[%{{.+}}] [6]
func.func @micro_batches(%x: tensor<24xf32>, %y: tensor<8xf32>, %z: tensor<6xf32>)
    -> (tensor<8xf32>, tensor<6xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %0:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %y, %b = %z) -> (tensor<8xf32>, tensor<6xf32>) {
    %start = arith.muli %i, %c8 : index
    %chunk = tensor.extract_slice %x[%start] [8] [1] : tensor<24xf32> to tensor<8xf32>
    %unaligned = tensor.extract_slice %x[%start] [6] [1] : tensor<24xf32> to tensor<6xf32>
    scf.yield %chunk, %unaligned : tensor<8xf32>, tensor<6xf32>
  }
  return %0#0, %0#1 : tensor<8xf32>, tensor<6xf32>
}

// -----

// A loop over an arange computes its elements.
// CHECK-LABEL: func.func @main(
// CHECK-NOT:     linalg.generic
// CHECK:         scf.for %[[I:.+]] = %{{.+}} to
// CHECK:           %[[NARROW:.+]] = arith.index_cast %[[I]] : index to i32
// CHECK:           arith.muli %[[NARROW]], %c8_i32
func.func @scan_over_arange(%z: tensor<1xi32>) -> tensor<1xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %eights = stablehlo.constant dense<8> : tensor<20xi32>
  %0 = stablehlo.iota dim = 0 : tensor<20xi32>
  %1 = stablehlo.multiply %0, %eights : tensor<20xi32>
  %2 = scf.for %i = %c0 to %c20 step %c1 iter_args(%last = %z) -> tensor<1xi32> {
    %3 = tensor.extract_slice %1[%i] [1] [1] : tensor<20xi32> to tensor<1xi32>
    scf.yield %3 : tensor<1xi32>
  }
  return %2 : tensor<1xi32>
}
