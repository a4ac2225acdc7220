// RUN: shoal-opt %s -shoal-import-stablehlo -split-input-file -mlir-print-local-scope | FileCheck %s

// Integers become signless, and the ops and the signature remember their sign.
// CHECK-LABEL: func.func @main(
// CHECK-SAME:    tensor<4xi8> {shoal.name = "pixels", shoal.unsigned}
// CHECK-SAME:    -> (tensor<4xf32> {shoal.name = "scaled"})
// CHECK:         arith.uitofp %{{.+}} : i8 to f32
func.func @unsigned(%x: tensor<4xui8> loc("pixels")) -> (tensor<4xf32> {jax.result_info = "scaled"}) {
  %0 = stablehlo.convert %x : (tensor<4xui8>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// A product in half precision is summed in f32 and rounded once.
// CHECK-LABEL: func.func @main(
// CHECK:         %[[ZERO:.+]] = arith.constant dense<0.000000e+00> : tensor<2x3x5xf32>
// CHECK:         %[[SUM:.+]] = linalg.generic
// CHECK-SAME:      -> (d1, d0, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d3, d2)>
// CHECK-SAME:      ["parallel", "parallel", "parallel", "reduction"]
// CHECK-SAME:      outs(%[[ZERO]]
// CHECK-COUNT-2:   arith.extf
// CHECK:         ins(%[[SUM]]
// CHECK:           arith.truncf
func.func @dot(%x: tensor<3x2x4xbf16>, %w: tensor<2x4x5xbf16>) -> tensor<2x3x5xbf16> {
  %0 = stablehlo.dot_general %x, %w, batching_dims = [1] x [0], contracting_dims = [2] x [1],
      precision = [DEFAULT, HIGHEST] : (tensor<3x2x4xbf16>, tensor<2x4x5xbf16>) -> tensor<2x3x5xbf16>
  return %0 : tensor<2x3x5xbf16>
}

// -----

// The pretty and the generic form of a convolution mean the same.
// CHECK-LABEL: func.func @main(
// CHECK:         prim.reverse %arg1 dims [0]
// CHECK:         prim.convolution %arg0, %{{.+}} [[ATTRIBUTES:.batch_groups = 1 : i64, feature_groups = 2 : i64, filter_dilations = array<i64: 1>, filter_dims = array<i64: 2, 1, 0>, high = array<i64: 2>, input_dilations = array<i64: 1>, input_dims = array<i64: 0, 2, 1>, low = array<i64: 1>, relaxed, result_dims = array<i64: 0, 1, 2>, strides = array<i64: 2>.]]
// CHECK:         prim.convolution %arg0, %arg1 [[ATTRIBUTES]]
func.func @convolution(%x: tensor<2x8x4xf32>, %w: tensor<3x2x6xf32>) {
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, f, 0],
      window = {stride = [2], pad = [[1, 2]], reverse = [true]}
      {batch_group_count = 1 : i64, feature_group_count = 2 : i64}
      : (tensor<2x8x4xf32>, tensor<3x2x6xf32>) -> tensor<2x6x5xf32>
  %1 = "stablehlo.convolution"(%x, %w) <{
      dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, f, 0]>,
      window_strides = dense<2> : tensor<1xi64>, padding = dense<[[1, 2]]> : tensor<1x2xi64>,
      batch_group_count = 1 : i64, feature_group_count = 2 : i64}>
      : (tensor<2x8x4xf32>, tensor<3x2x6xf32>) -> tensor<2x6x5xf32>
  return
}

// -----

// The accumulator is the body's first argument, and values from outside are read as scalars.
// CHECK-LABEL: func.func @main(
// CHECK:         iterator_types = ["reduction", "parallel"]
// CHECK-NEXT:    ^bb0(%[[ELEMENT:.+]]: f32, %[[SO_FAR:.+]]: f32):
// CHECK-NEXT:      %[[DECAY:.+]] = tensor.extract %arg2[]
// CHECK-NEXT:      %[[KEPT:.+]] = arith.mulf %[[SO_FAR]], %[[DECAY]]
// CHECK-NEXT:      arith.addf %[[KEPT]], %[[ELEMENT]]
func.func @reduce(%x: tensor<4x3xf32>, %z: tensor<f32>, %decay: tensor<f32>) {
  %0 = stablehlo.reduce(%x init: %z) across dimensions = [0]
      : (tensor<4x3xf32>, tensor<f32>) -> tensor<3xf32>
  reducer(%a: tensor<f32>, %b: tensor<f32>) {
    %1 = stablehlo.multiply %a, %decay : tensor<f32>
    %2 = stablehlo.add %1, %b : tensor<f32>
    stablehlo.return %2 : tensor<f32>
  }
  return
}

// -----

// CHECK-LABEL: func.func @main(
// CHECK:         %[[LAST:.+]] = arith.constant 6 : index
// CHECK:         %[[LOW:.+]] = arith.maxsi
// CHECK:         %[[START:.+]] = arith.minsi %[[LOW]], %[[LAST]]
// CHECK:         tensor.extract_slice %arg0[%[[START]], 0] [2, 3] [1, 1]
func.func @dynamic_slice(%x: tensor<8x3xf32>, %i: tensor<i32>) {
  %0 = stablehlo.dynamic_slice %x, %i, %i, sizes = [2, 3]
      : (tensor<8x3xf32>, tensor<i32>, tensor<i32>) -> tensor<2x3xf32>
  return
}

// -----

// The index vector moves to the last dimension, and the batching dimensions follow.
// CHECK-LABEL: func.func @main(
// CHECK:         prim.gather
// CHECK-SAME:      indices_batching_dims = array<i64: 0>
// CHECK-SAME:      (tensor<5x4xf32>, tensor<5x1xi32>) -> tensor<5xf32>
func.func @gather(%x: tensor<5x4xf32>, %i: tensor<1x5xi32>) {
  %0 = "stablehlo.gather"(%x, %i) <{slice_sizes = array<i64: 1, 1>,
      dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0],
          start_indices_batching_dims = [1], start_index_map = [1]>}>
      : (tensor<5x4xf32>, tensor<1x5xi32>) -> tensor<5xf32>
  return
}

// -----

// CHECK-LABEL: func.func @main(
// CHECK:         prim.scatter
// CHECK:           arith.addf %{{.+}} : f32
// CHECK:         arith.truncf %{{.+}} : f32 to f16
func.func @half_scatter_add(%x: tensor<4xf16>, %i: tensor<9xi32>, %u: tensor<9xf16>) {
  %0 = "stablehlo.scatter"(%x, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: tensor<f16>, %b: tensor<f16>):
    %1 = stablehlo.add %a, %b : tensor<f16>
    stablehlo.return %1 : tensor<f16>
  }) : (tensor<4xf16>, tensor<9xi32>, tensor<9xf16>) -> tensor<4xf16>
  return
}

// -----

// An index out of range selects the last branch.
// CHECK-LABEL: func.func @main(
// CHECK:         scf.index_switch
// CHECK-NEXT:    case 0 {
// CHECK-NEXT:      scf.yield %arg1
// CHECK:         case 1 {
// CHECK-NEXT:      scf.yield %arg2
// CHECK:         default {
// CHECK-NEXT:      scf.yield %arg0
func.func @case(%i: tensor<i32>, %x: tensor<i32>, %y: tensor<i32>) {
  %0 = "stablehlo.case"(%i) ({
    stablehlo.return %x : tensor<i32>
  }, {
    stablehlo.return %y : tensor<i32>
  }, {
    stablehlo.return %i : tensor<i32>
  }) : (tensor<i32>) -> tensor<i32>
  return
}

// -----

// Tuples are flattened and tokens dropped, so a donated argument's result gets a new number.
// CHECK-LABEL: func.func @main(
// CHECK-SAME:    %arg0: tensor<f32>, %arg1: tensor<i32>, %arg2: tensor<2xf32> {tf.aliasing_output = 0 : i32})
// CHECK-NEXT:    return %arg2, %arg1 :
func.func @tuples(%token: !stablehlo.token, %pair: tuple<tensor<f32>, tensor<i32>>,
                  %w: tensor<2xf32> {tf.aliasing_output = 1 : i32})
    -> (!stablehlo.token, tensor<2xf32>, tuple<tensor<i32>>) {
  %0 = stablehlo.get_tuple_element %pair[1] : (tuple<tensor<f32>, tensor<i32>>) -> tensor<i32>
  %1 = stablehlo.tuple %0 : tuple<tensor<i32>>
  %2 = stablehlo.after_all %token : !stablehlo.token
  return %2, %w, %1 : !stablehlo.token, tensor<2xf32>, tuple<tensor<i32>>
}

// -----

// CHECK-NOT:   {{sdy|mhlo}}
// CHECK-LABEL: func.func @main(%arg0: tensor<4x2xf32>) -> tensor<4x2xf32> {
// CHECK-NEXT:    return %arg0
module attributes {mhlo.num_partitions = 2 : i32} {
  sdy.mesh @mesh = <["data"=2]>
  func.func @annotations(%x: tensor<4x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}]>})
      -> tensor<4x2xf32> {
    %0 = sdy.sharding_constraint %x <@mesh, [{"data", ?}, {}]> : tensor<4x2xf32>
    %1 = stablehlo.custom_call @Sharding(%0) {mhlo.sharding = "{replicated}"}
        : (tensor<4x2xf32>) -> tensor<4x2xf32>
    return %1 : tensor<4x2xf32>
  }
}

// -----

// A composite is its decomposition, and a function that nothing calls may hold anything.
// CHECK-LABEL: func.func @main(
// CHECK:         math.tanh
// CHECK-NOT:   func.func
func.func @main(%x: tensor<4xf32>) {
  %0 = stablehlo.composite "my.activation" %x {decomposition = @activation}
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}
func.func private @activation(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.tanh %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}
func.func private @unused(%x: tensor<?xcomplex<f32>>) { return }

// -----

// CHECK-LABEL: func.func @main(
// CHECK:         %{{.+}}, %[[HIGH:.+]] = arith.mului_extended
// CHECK-NEXT:    linalg.yield %[[HIGH]]
func.func @high_half(%x: tensor<4xui32>) {
  %0 = chlo.mulhi %x, %x : tensor<4xui32>, tensor<4xui32> -> tensor<4xui32>
  return
}

// -----

// StableHLO's own conversion to linalg leaves sorts and scatters with converted regions.
// CHECK-LABEL: func.func @main(
// CHECK:         prim.sort
// CHECK-NEXT:    ^bb0(%[[LEFT:.+]]: f32, %[[RIGHT:.+]]: f32):
// CHECK:           %[[LESS:.+]] = arith.cmpf olt, %[[LEFT]], %[[RIGHT]] : f32
// CHECK-NEXT:      prim.yield %[[LESS]]
#scalar = affine_map<() -> ()>
func.func @converted_region(%x: tensor<4xf32>) {
  %0 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %1 = tensor.empty() : tensor<i1>
    %2 = linalg.generic {indexing_maps = [#scalar, #scalar, #scalar], iterator_types = []}
        ins(%a, %b : tensor<f32>, tensor<f32>) outs(%1 : tensor<i1>) {
    ^bb0(%left: f32, %right: f32, %out: i1):
      %3 = arith.cmpf olt, %left, %right : f32
      linalg.yield %3 : i1
    } -> tensor<i1>
    stablehlo.return %2 : tensor<i1>
  }) : (tensor<4xf32>) -> tensor<4xf32>
  return
}
