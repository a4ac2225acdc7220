// RUN: shoal-opt %s -shoal-normalize -split-input-file -mlir-print-local-scope | FileCheck %s

// Arithmetic on tensors becomes a generic, and a scalar argument a tensor.
// CHECK-LABEL: func.func @main(%arg0: tensor<4xf32>, %arg1: tensor<i1>)
// CHECK:         %[[FLAG:.+]] = tensor.extract %arg1[]
// CHECK:         linalg.generic
// CHECK:           math.exp %{{.+}} : f32
// CHECK:         linalg.generic
// CHECK:           arith.select %[[FLAG]], %{{.+}} : f32
func.func @step(%x: tensor<4xf32>, %flag: i1) -> tensor<4xf32> {
  %0 = math.exp %x : tensor<4xf32>
  %1 = arith.select %flag, %0, %x : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// -----

// CHECK-LABEL: func.func @main(
// CHECK:         iterator_types = ["parallel", "parallel", "reduction"]
// CHECK-SAME:      outs(%{{.+}} : tensor<2x4xf32>)
// CHECK:           arith.mulf %{{.+}} : f32
// CHECK:         arith.truncf %{{.+}} : f32 to bf16
func.func @half_matmul(%x: tensor<2x3xbf16>, %w: tensor<3x4xbf16>, %z: tensor<2x4xbf16>)
    -> tensor<2x4xbf16> {
  %0 = linalg.matmul ins(%x, %w : tensor<2x3xbf16>, tensor<3x4xbf16>)
      outs(%z : tensor<2x4xbf16>) -> tensor<2x4xbf16>
  return %0 : tensor<2x4xbf16>
}

// -----

// CHECK-LABEL: func.func @main(
// CHECK:         %[[PRODUCT:.+]] = prim.convolution %arg0, %arg1
// CHECK-SAME:      filter_dims = array<i64: 3, 2, 0, 1>
// CHECK-SAME:      input_dims = array<i64: 0, 3, 1, 2>
// CHECK-SAME:      strides = array<i64: 2, 1>
// CHECK:         ins(%[[PRODUCT]], %arg2 :
func.func @convolution(%x: tensor<2x7x6x3xf32>, %w: tensor<3x2x3x5xf32>, %z: tensor<2x3x5x5xf32>)
    -> tensor<2x3x5x5xf32> {
  %0 = linalg.conv_2d_nhwc_hwcf {strides = dense<[2, 1]> : tensor<2xi64>}
      ins(%x, %w : tensor<2x7x6x3xf32>, tensor<3x2x3x5xf32>)
      outs(%z : tensor<2x3x5x5xf32>) -> tensor<2x3x5x5xf32>
  return %0 : tensor<2x3x5x5xf32>
}

// -----

// CHECK-LABEL: func.func @main(
// CHECK:         arith.maxnumf
// CHECK:         math.exp
// CHECK:         arith.divf
// CHECK-NOT:     linalg.softmax
func.func @softmax(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tensor.empty() : tensor<2x3xf32>
  %1 = linalg.softmax dimension(1) ins(%x : tensor<2x3xf32>) outs(%0 : tensor<2x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// -----

// A slice keeps its dimensions and clamps its offset.
// CHECK-LABEL: func.func @main(
// CHECK:         %[[ROW:.+]] = arith.minsi
// CHECK:         %[[SLICE:.+]] = tensor.extract_slice %arg0[%[[ROW]], 0] [1, 6] [1, 1] : tensor<4x6xf32> to tensor<1x6xf32>
// CHECK:         prim.reshape %[[SLICE]] : tensor<1x6xf32> -> tensor<6xf32>
// CHECK:         prim.reshape %{{.+}} : tensor<6xf32> -> tensor<2x3xf32>
// CHECK:         prim.pad %{{.+}} low [1, 0] high [0, 2] interior [0, 0]
func.func @shapes(%x: tensor<4x6xf32>, %row: index, %fill: f32) -> tensor<3x5xf32> {
  %0 = tensor.extract_slice %x[%row, 0] [1, 6] [1, 1] : tensor<4x6xf32> to tensor<6xf32>
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
  %2 = tensor.pad %1 low[1, 0] high[0, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %fill : f32
  } : tensor<2x3xf32> to tensor<3x5xf32>
  return %2 : tensor<3x5xf32>
}

// -----

// CHECK-LABEL: func.func @main(
// CHECK:         linalg.index 0
// CHECK:         arith.muli
// CHECK:         tensor.insert_slice %{{.+}} : tensor<1xi32> into tensor<4xi32>
func.func @elements(%x: i32, %at: index) -> tensor<4xi32> {
  %0 = tensor.generate {
  ^bb0(%i: index):
    %twice = affine.apply affine_map<(i) -> (2 * i)>(%i)
    %value = arith.index_cast %twice : index to i32
    tensor.yield %value : i32
  } : tensor<4xi32>
  %1 = tensor.insert %x into %0[%at] : tensor<4xi32>
  return %1 : tensor<4xi32>
}

// -----

// A bound known only at run time makes a while, which carries tensors.
// CHECK-LABEL: func.func @main(%arg0: tensor<i64>, %arg1: tensor<f32>) -> tensor<f32>
// CHECK:         scf.while {{.+}} : (tensor<i64>, tensor<f32>) -> (tensor<i64>, tensor<f32>)
func.func @dynamic_bound(%n: index, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> f32 {
    %1 = arith.mulf %a, %a : f32
    scf.yield %1 : f32
  }
  return %0 : f32
}

// -----

// CHECK-LABEL: func.func @per_rank()
// CHECK-NEXT:    tensor.empty
module attributes {spmd.mesh = #spmd.mesh<data = 2>} {
  func.func @per_rank() attributes {spmd.partitioned} {
    %unused = tensor.empty() : tensor<4xf32>
    return
  }
}

// -----

// A body loses its boxes and its branches.
// CHECK-LABEL: func.func @main(
// CHECK:         ^bb0(%[[X:.+]]: f32, %[[FLAG:.+]]: i1, %{{.+}}: f32):
// CHECK-NEXT:      %[[NEGATED:.+]] = arith.negf %[[X]]
// CHECK-NEXT:      arith.select %[[FLAG]], %[[NEGATED]], %[[X]]
func.func @body(%x: tensor<4xf32>, %flags: tensor<4xi1>) -> tensor<4xf32> {
  %0 = linalg.map ins(%x, %flags : tensor<4xf32>, tensor<4xi1>) outs(%x : tensor<4xf32>)
      (%a: f32, %flag: i1, %out: f32) {
    %box = tensor.from_elements %a : tensor<f32>
    %b = tensor.extract %box[] : tensor<f32>
    %1 = scf.if %flag -> f32 {
      %2 = arith.negf %b : f32
      scf.yield %2 : f32
    } else {
      scf.yield %b : f32
    }
    linalg.yield %1 : f32
  }
  return %0 : tensor<4xf32>
}
